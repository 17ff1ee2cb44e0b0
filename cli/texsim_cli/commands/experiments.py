"""texsim experiment ..."""

import typer

from texsim_cli import output
from texsim_cli.commands.truths import ExportFile, Overwrite, write_export
from texsim_cli.target import Target, with_target

app = typer.Typer()
group = typer.Typer(help="Get at the answers that the console collects.", no_args_is_help=True)
app.add_typer(group, name="experiment")


@group.command("list")
@with_target
def list_experiments(target: Target) -> None:
    """List the experiments, and how many have finished each."""
    with target.connect() as client:
        experiments = client.list_experiments()
    if target.json:
        output.print_json({"experiments": experiments})
        return
    rows = (
        (
            experiment.name,
            experiment.kind,
            len(experiment.participants),
            sum(participant.finished for participant in experiment.participants),
            " ".join(truth.name for truth in experiment.truths if truth.outdated),
        )
        for experiment in experiments
    )
    output.print_table(["experiment", "kind", ">joined", ">finished", "truths out of date"], rows)


@group.command()
@with_target
def export(target: Target, name: str, file: ExportFile, replace: Overwrite = False) -> None:
    """Write each participant's answers as a file that `texsim truth add` reads."""
    write_export(
        target, name, file, replace, lambda client, kind: client.export_answers(name, kind)
    )
