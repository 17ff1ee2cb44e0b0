"""An evaluation on standard output."""

from collections.abc import Iterator

from texsim.v1.quality import Evaluation, Result
from texsim_cli import output

EXTREMES = 5  # best and worst queries
_LONG = ("queries", "trial_outcomes")


def ranked(evaluation: Evaluation) -> list[Result]:
    return sorted(evaluation.results, key=lambda result: result.rank)


def main_measures(evaluation: Evaluation) -> list[str]:
    """G and M at each N, or agreement with trials."""
    depths = list(evaluation.results[0].g)
    return [f"{kind}@{n}" for kind in "gm" for n in depths] or [evaluation.measure]


def summary(evaluation: Evaluation) -> dict[str, object]:
    """For JSON: everything, but only the best and worst queries and the clearest disagreements."""
    results = [
        {key: value for key, value in vars(result).items() if key not in _LONG}
        | {"worst": result.queries[:EXTREMES], "best": result.queries[::-1][:EXTREMES]}
        | {"disagreements": result.disagreements[:EXTREMES]}
        for result in evaluation.results
    ]
    return {**vars(evaluation), "results": results}


def print_summary(evaluation: Evaluation) -> None:
    output.print_table(*leaderboard(evaluation))
    output.say()
    for remark in remarks(evaluation):
        output.say(remark)


def leaderboard(evaluation: Evaluation) -> tuple[list[str], list[list[str]]]:
    """Headings, as `print_table` takes them, and rows."""
    measures, headline = main_measures(evaluation), evaluation.measure
    headings = ["feature", *(f">{name}" for name in measures), f">{headline} 95%", ">p"]
    if evaluation.against:
        headings += [">change", ">p of change"]
    rows = []
    for result in ranked(evaluation):
        score = result.scores[headline]
        row = [
            result.feature + " (cross-validated)" * result.cross_validated,
            *(_figure(result.scores[name].value) for name in measures),
            f"{score.low:.3f} to {score.high:.3f}",
            _figure(result.p_value),
        ]
        if result.change:
            row += [f"{result.change.difference:+.3f}", _figure(result.change.p_value)]
        rows.append(row)
        for level in result.levels:
            rows.append([f"  level {level.level}", *(_figure(level.scores[m]) for m in measures)])
    scores = [evaluation.results[0].scores[name] for name in measures]
    rows.append(["chance", *(_figure(score.chance) for score in scores)])
    if any(score.ceiling is not None for score in scores):
        rows.append(["noise ceiling", *(_figure(score.ceiling) for score in scores)])
    return headings, [row + [""] * (len(headings) - len(row)) for row in rows]


def remarks(evaluation: Evaluation) -> Iterator[str]:
    headline = evaluation.measure
    yield f"{output.counted(evaluation.texture_count, 'texture')} judged in {evaluation.truth!r}."
    if len(evaluation.results) > 1:
        yield f"p: paired test of {headline} against the leader."
    if evaluation.against:
        yield f"change: in {headline} since evaluation {evaluation.against}, with a paired test."
    yield from evaluation.notes
    for result in ranked(evaluation):
        if result.change and result.change.feature != result.feature:
            yield f"The change of {result.feature} is from {result.change.feature}."
        if result.fitted:
            yield f"Fitted {headline} of {result.feature}: {result.fitted[headline]:.3f}."


def _figure(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"
