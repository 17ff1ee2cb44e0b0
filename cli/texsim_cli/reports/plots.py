"""The report's plots, as SVG."""

import io
from collections.abc import Sequence
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from texsim.v1.quality import Evaluation, Result
from texsim_cli.reports.summary import ranked

LINES = 8  # more cannot be told apart
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7b5ea7", "#333333"]
_GREY = "#888888"
_STYLE: dict[Any, Any] = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.size": 9,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "texsim",
    "text.parse_math": False,
}


def plots(evaluation: Evaluation) -> dict[str, bytes]:
    """By caption."""
    results, measure = ranked(evaluation), evaluation.measure
    with rc_context(_STYLE):
        figures = {f"{measure}, with its 95% interval": _leaderboard(results, measure)}
        if len(results[0].g) > 1:
            figures["G and M by the length of the lists"] = _by_depth(results[:LINES])
        if any(result.levels for result in results[:LINES]):
            figures[f"{measure} by pyramid level"] = _by_level(results[:LINES], measure)
        return {caption: _svg(figure) for caption, figure in figures.items()}


def _figure(height: float, columns: int = 1) -> tuple[Figure, list[Axes]]:
    figure = Figure((9, height), layout="constrained")
    return figure, [figure.add_subplot(1, columns, column + 1) for column in range(columns)]


def _label(result: Result) -> str:
    return result.feature[:40] + " (cross-validated)" * result.cross_validated


def _leaderboard(results: Sequence[Result], measure: str) -> Figure:
    figure, (axes,) = _figure(0.8 + 0.28 * len(results))
    for place, result in enumerate(results):
        score, colour = result.scores[measure], _COLOURS[place] if place < LINES else _GREY
        axes.plot([score.low, score.high], [place, place], color=colour, linewidth=2)
        axes.plot(score.value, place, "o", color=colour)
    chance = results[0].scores[measure].chance
    axes.axvline(chance, color=_GREY, linestyle=":")
    axes.annotate("chance", (chance, -0.5), (4, -10), textcoords="offset points", color=_GREY)
    axes.set_yticks(range(len(results)), [_label(result) for result in results])
    axes.set_ylim(len(results) - 0.5, -0.5)
    return figure


def _by_depth(results: Sequence[Result]) -> Figure:
    figure, panels = _figure(3, columns=2)
    depths = list(results[0].g)
    for axes, kind in zip(panels, "gm", strict=True):
        for result, colour in zip(results, _COLOURS, strict=False):
            scores = [result.scores[f"{kind}@{n}"] for n in depths]
            axes.plot(depths, [score.value for score in scores], "o-", color=colour, markersize=4)
            bounds = [score.low for score in scores], [score.high for score in scores]
            axes.fill_between(depths, *bounds, color=colour, alpha=0.12, linewidth=0)
        chance = [results[0].scores[f"{kind}@{n}"].chance for n in depths]
        axes.plot(depths, chance, ":", color=_GREY)
        axes.set(xlabel="N", ylabel=kind.upper(), xticks=depths, ylim=0)
    labels = [*map(_label, results), "chance"]
    figure.legend(list(panels[0].lines), labels, loc="outside right upper")
    return figure


def _by_level(results: Sequence[Result], measure: str) -> Figure:
    figure, (axes,) = _figure(2.8)
    for result, colour in zip(results, _COLOURS, strict=False):
        if result.levels:
            axes.plot([level.scores[measure] for level in result.levels], "o-", color=colour)
    labels = [_label(result) for result in results if result.levels]
    figure.legend(list(axes.lines), labels, loc="outside right upper")
    count = max(len(result.levels) for result in results)
    for result, colour in zip(results, _COLOURS, strict=False):
        if result.levels:
            axes.plot(count, result.scores[measure].value, "D", color=colour)
    axes.set_xticks(range(count + 1), ["0 (finest)", *map(str, range(1, count)), "all"])
    return figure


def _svg(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
    return file.getvalue()
