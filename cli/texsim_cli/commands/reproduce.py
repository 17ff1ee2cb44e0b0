"""texsim reproduce"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from texsim_cli import output
from texsim_cli.target import Dask, Json, server_settings

if TYPE_CHECKING:
    from texsim_evaluation.reproduction.experiment import Result
    from texsim_features import Feature, Vector

app = typer.Typer()


@app.command()
def reproduce(
    dataset: Annotated[
        Path, typer.Option(metavar="DIR", help="Holds images/ and similarity.csv, as Pertex does.")
    ],
    feature: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Only this set; repeatable. [default: all]"),
    ] = None,
    to: Annotated[
        Path, typer.Option(metavar="DIR", help="For the table, the plot and the cache of vectors.")
    ] = Path("texsim-reproduction"),
    check: Annotated[
        bool, typer.Option("--check", help="Exit 1 if a published figure is missed, either way.")
    ] = False,
    dask: Dask = None,
    json: Json = False,
) -> None:
    """Score the thesis's feature sets at six resolutions, beside the published figures.

    Run it again to resume after an interruption.
    """
    from texsim_evaluation.reproduction import experiment, report
    from texsim_evaluation.reproduction.cache import VectorCache
    from texsim_evaluation.reproduction.dataset import Dataset
    from texsim_evaluation.reproduction.plot import write_plot
    from texsim_features import DEFAULT_SIZE
    from texsim_server.backends import open_executor
    from texsim_server.extraction.executors import extract_all, in_order

    features = experiment.choose_features(feature or [])
    textures = Dataset.open(dataset)
    settings = server_settings({"dask": dask})
    to.mkdir(parents=True, exist_ok=True)
    with (
        closing(VectorCache(to / "vectors.sqlite")) as cache,
        closing(open_executor(settings.dask, settings.workers)) as executor,
        output.progress_bar() as show,
    ):

        def extract(
            wanted: Sequence["Feature"], images: Iterable[bytes]
        ) -> Iterator[list["Vector"]]:
            arguments = ((image, DEFAULT_SIZE) for image in images)
            return in_order(executor, extract_all, wanted, arguments)

        results = experiment.reproduce(textures, features, cache, extract, show)

    table, plot = to / "reproduction.csv", to / "reproduction.png"
    report.write_table(results, table)
    write_plot(results, plot)
    comparisons = report.agreements(results) + report.best_scores(results)
    misses = [comparison for comparison in comparisons if not comparison.matches]
    if json:
        output.print_json({"results": results, "misses": misses})
    else:
        _print_scores(results)
        _print_comparisons(results)
        output.say(f"\nAll six resolutions: {table} and {plot}")
    if check and (misses or not comparisons):
        cause = f"{len(misses)} missed" if misses else "none applies to these textures and sets"
        output.complain(f"error: of the published figures, {cause}")
        raise SystemExit(1)


def _print_scores(results: Sequence["Result"]) -> None:
    from texsim_evaluation.reproduction.experiment import RANK_MEASURES

    def cell(scores: dict[str, float], measure: str, style: str) -> str:
        return format(scores[measure], style) if measure in scores else ""

    output.say("Multi-resolution. Agreement is with derived pair-of-pairs trials.\n")
    output.print_table(
        ["feature", *(f">{name.upper()}" for name in RANK_MEASURES), ">agreement", ">published"],
        (
            [
                result.feature,
                *(cell(result.measured, name, ".3f") for name in RANK_MEASURES),
                *(cell(side, "agreement", ".1%") for side in (result.measured, result.published)),
            ]
            for result in results
            if result.resolution == "multi"
        ),
    )


def _print_comparisons(results: Sequence["Result"]) -> None:
    from texsim_evaluation.reproduction import report

    claims = {
        "sets agree within 3 points of the published rate": report.agreements(results),
        "figures in the thesis's table 6.1 are matched within 0.02": report.best_scores(results),
    }
    for claim, comparisons in claims.items():
        misses = [comparison for comparison in comparisons if not comparison.matches]
        if comparisons:
            output.say(f"\n{len(comparisons) - len(misses)} of {len(comparisons)} {claim}.")
        for miss in misses:
            figures = f"{miss.measured:.3f}, published {miss.published:.3f}"
            side = "higher" if miss.measured > miss.published else "lower"
            output.say(f"  {miss.feature} at {miss.resolution} is {side}: {miss.measure} {figures}")
