"""One figure: agreement at each resolution, then multi-resolution G and M, a row for each set."""

import math
from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from texsim_evaluation.reproduction.experiment import DEPTHS, Result
from texsim_evaluation.reproduction.published import RESOLUTIONS

_BLUES = ("#9ecae1", "#4292c6", "#08519c", "#041f45")
_AGREEMENT, _PUBLISHED = "#1b9e77", "#d95f02"


def write_plot(results: Sequence[Result], path: Path) -> None:
    by_key = {(result.feature, result.resolution): result for result in results}
    joined = [result for result in results if result.resolution == "multi"]
    joined.sort(key=lambda result: result.measured.get("agreement", 0))
    features = [result.feature for result in joined]

    figure = Figure(figsize=(18, 1.6 + 0.2 * len(features)), layout="constrained")
    panels = figure.subplots(1, len(RESOLUTIONS) + 2, sharey=True)
    for panel, resolution in zip(panels, RESOLUTIONS, strict=False):
        column = [by_key[feature, resolution] for feature in features]
        _draw(panel, column, "agreement", _AGREEMENT)
        panel.set_title(f"Derived agreement, {resolution}", fontsize=10)
        panel.sharex(panels[0])
    for panel, measure in zip(panels[-2:], "gm", strict=True):
        for depth, colour in zip(DEPTHS, _BLUES, strict=True):
            _draw(panel, joined, f"{measure}@{depth}", colour)
        panel.set_title(f"{measure.upper()}, multi", fontsize=10)
    panels[0].set_yticks(range(len(features)), features, fontsize=8)
    panels[0].set_ylim(-1, len(features))

    marks = [panels[0].lines[0], *panels[-1].lines[::2], panels[-1].lines[1]]
    labels = ["agreement", *(f"top {depth}" for depth in DEPTHS), "published"]
    figure.legend(marks, labels, loc="outside lower right", ncols=len(labels))
    figure.savefig(path, dpi=100)


def _draw(panel: Axes, results: Sequence[Result], measure: str, colour: str) -> None:
    rows = range(len(results))
    panel.plot([r.measured.get(measure, math.nan) for r in results], rows, "o", color=colour, ms=5)
    panel.plot([r.published.get(measure, math.nan) for r in results], rows, "x", color=_PUBLISHED)
    panel.grid(color="#e5e5e5")
