"""texsim experiment ..."""

from pathlib import Path
from typing import Annotated

import typer

from texsim_cli import output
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
def export(
    target: Target,
    name: str,
    file: Annotated[Path, typer.Argument(metavar="FILE", dir_okay=False, help="A new CSV file.")],
) -> None:
    """Save each participant's answers in a form that `texsim truth add` reads."""
    with target.connect() as client:
        content = client.export_answers(name)
    with file.open("xb") as new:
        new.write(content)
    if target.json:
        output.print_json({"file": file})
    else:
        output.say(f"saved {file}")
