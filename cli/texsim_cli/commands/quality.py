"""texsim evaluate and texsim history"""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from texsim_cli import judgement_files, output
from texsim_cli.commands import truths, vectors
from texsim_cli.target import Target, with_target

app = typer.Typer()
app.add_typer(truths.group, name="truth")
app.add_typer(vectors.group, name="vectors")

DEPTHS = (10, 20, 40, 60)


def limits_in(settings: Sequence[str] | None, example: str = "g@10=0.3") -> dict[str, float]:
    """`g@10=0.3` as {"g@10": 0.3}."""
    limits = {}
    for setting in settings or ():
        measure, _, text = setting.lower().partition("=")
        try:
            limit = float(text)
        except ValueError:
            limit = math.nan
        if not math.isfinite(limit):
            raise typer.BadParameter(f"write a limit as in {example}, not {setting!r}")
        limits[measure.strip()] = limit
    return limits


@app.command()
@with_target
def evaluate(
    target: Target,
    truth: Annotated[str, typer.Option(metavar="NAME", help="The ground truth.")],
    feature: Annotated[
        list[str] | None,
        typer.Option(
            metavar="F", help="A feature, or 'look@3 colour@1'. Repeatable. [default: all]"
        ),
    ] = None,
    n: Annotated[
        list[int] | None,
        typer.Option("-n", metavar="N", help="List length. Repeatable. [default: 10 20 40 60]"),
    ] = None,
    outside: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Ranked lists or a matrix made elsewhere. Repeatable."),
    ] = None,
    form: judgement_files.Form = "",
    values: judgement_files.Values = "",
    part: judgement_files.Part = "",
    ids: judgement_files.Ids = None,
    first_number: judgement_files.FirstNumber = None,
    column: judgement_files.Columns = None,
    levels: Annotated[bool, typer.Option("--levels", help="Score each pyramid level too.")] = False,
    report: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", help="Write .html, .md, .csv, .json or JUnit .xml. Repeatable."
        ),
    ] = None,
    fail_under: Annotated[
        list[str] | None,
        typer.Option(metavar="MEASURE=X", help="Exit 1 under this, as in g@10=0.3. Repeatable."),
    ] = None,
    against: Annotated[
        str,
        typer.Option(
            metavar="EARLIER",
            help="Exit 1 on a real drop from: last, a name in `texsim history`, or a .json report.",
        ),
    ] = "",
) -> None:
    """Score rankers against a ground truth. --form to --column describe --outside."""
    from texsim_cli import reports
    from texsim_cli.reports.checks import checks_of
    from texsim_cli.reports.summary import print_summary, summary

    minimums = limits_in(fail_under)
    depths = [int(depth) for name in minimums if (depth := name.partition("@")[2]).isdecimal()]
    paths = [reports.checked(path) for path in report or ()]
    earlier = reports.read(Path(against)) if against.lower().endswith(".json") else against
    files = judgement_files.load(outside, form, values, part, ids, first_number, column)
    with (
        target.connect() as client,
        output.progress_bar() as show,
        judgement_files.naming_the_option(),
    ):
        show("evaluating", 0, 0)
        evaluation = client.evaluate(
            truth,
            feature or (),
            n=list(dict.fromkeys([*(n or DEPTHS), *depths])),
            outside=files,
            levels=levels or any(path.suffix.lower() == ".html" for path in paths),
            against=earlier,
        )
        checks = checks_of(evaluation, minimums)
        for path in paths:
            show(f"writing {path}", 0, 0)
            reports.write(path, evaluation, checks, client)
    if target.json:
        output.print_json(summary(evaluation))
    else:
        print_summary(evaluation)
    if failures := [f"error: {check.failure}" for check in checks if check.failure]:
        output.complain("\n".join(failures))
        raise SystemExit(1)


@app.command()
@with_target
def history(target: Target) -> None:
    """List past evaluations, oldest first."""
    with target.connect() as client:
        evaluations = list(client.list_evaluations())
    if target.json:
        output.print_json({"evaluations": evaluations})
        return
    rows = (
        (
            f"{evaluation.created:%Y-%m-%d %H:%M:%S}",
            evaluation.truth,
            result.feature + " (cross-validated)" * result.cross_validated,
            evaluation.measure,
            f"{result.scores[evaluation.measure].value:.3f}",
            evaluation.name,
        )
        for evaluation in evaluations
        for result in evaluation.results
    )
    output.print_table(["time (UTC)", "truth", "feature", "measure", ">score", "name"], rows)
