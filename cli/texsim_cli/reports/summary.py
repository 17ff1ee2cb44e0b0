"""An evaluation on standard output."""

from collections.abc import Sequence

from texsim.v1.quality import Evaluation, Result
from texsim_cli import output

EXTREMES = 5  # best and worst queries


def ranked(evaluation: Evaluation) -> list[Result]:
    return sorted(evaluation.results, key=lambda result: result.rank)


def main_measures(evaluation: Evaluation) -> list[str]:
    """G and M at each N, or agreement with trials."""
    depths = list(evaluation.results[0].g)
    return [f"{kind}@{n}" for kind in "gm" for n in depths] or [evaluation.measure]


def summary(evaluation: Evaluation) -> dict[str, object]:
    """For JSON: everything, but only the best and worst of the queries."""
    results = [
        {key: value for key, value in vars(result).items() if key != "queries"}
        | {"worst": result.queries[:EXTREMES], "best": result.queries[::-1][:EXTREMES]}
        for result in evaluation.results
    ]
    return {**vars(evaluation), "results": results}


def print_summary(evaluation: Evaluation) -> None:
    measures, headline = main_measures(evaluation), evaluation.measure
    results = ranked(evaluation)
    rows: list[Sequence[str]] = []
    for result in results:
        score = result.scores[headline]
        rows.append(
            [
                result.feature + " (cross-validated)" * result.cross_validated,
                *(f"{result.scores[name].value:.3f}" for name in measures),
                f"{score.low:.3f} to {score.high:.3f}",
                "" if result.p_value is None else f"{result.p_value:.3f}",
            ]
        )
        for level in result.levels:
            rows.append([f"  level {level.level}", *(f"{level.scores[m]:.3f}" for m in measures)])
    rows.append(["chance", *(f"{results[0].scores[name].chance:.3f}" for name in measures)])
    headings = ["feature", *(f">{name}" for name in measures), f">{headline} 95%", ">p"]
    output.print_table(headings, rows)
    output.say(
        f"\n{output.counted(evaluation.texture_count, 'texture')} judged in {evaluation.truth!r}."
    )
    if len(results) > 1:
        output.say(f"p: paired test of {headline} against the leader.")
    for note in evaluation.notes:
        output.say(note)
    for result in results:
        if result.fitted:
            output.say(f"Fitted {headline} of {result.feature}: {result.fitted[headline]:.3f}.")
