"""How far results lie from the published figures, and the table that holds them."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from texsim_evaluation.reproduction import published
from texsim_evaluation.reproduction.experiment import MEASURES, RANK_MEASURES, Result

# The published agreements rest on 1,000 trials, so this is about two standard errors.
AGREEMENT_MARGIN = 0.03
BEST_MARGIN = 0.02


@dataclass(frozen=True)
class Comparison:
    feature: str
    resolution: str
    measure: str
    measured: float
    published: float

    @property
    def matches(self) -> bool:
        """Near on either side: a score that is too high may be an inflated one."""
        margin = AGREEMENT_MARGIN if self.measure == "agreement" else BEST_MARGIN
        return abs(self.measured - self.published) <= margin


def agreements(results: Sequence[Result]) -> list[Comparison]:
    """With the multi-resolution column of the thesis's table B.2."""
    return _compare([result for result in results if result.resolution == "multi"], ["agreement"])


def best_scores(results: Sequence[Result]) -> list[Comparison]:
    """With the cells of the thesis's table 6.1."""
    return _compare([r for r in results if r.feature in published.AGREEMENT], RANK_MEASURES)


def _compare(results: Sequence[Result], measures: Sequence[str]) -> list[Comparison]:
    return [
        Comparison(r.feature, r.resolution, measure, r.measured[measure], r.published[measure])
        for r in results
        for measure in measures
        if measure in r.measured and measure in r.published
    ]


def write_table(results: Sequence[Result], path: Path) -> None:
    """A CSV row for each feature and resolution, with each published figure beside ours."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        headings = [heading for name in MEASURES for heading in (name, f"published {name}")]
        writer.writerow(["feature", "resolution", *headings])
        for result in results:
            sides = result.measured, result.published
            cells = [f"{side[n]:.4f}" if n in side else "" for n in MEASURES for side in sides]
            writer.writerow([result.feature, result.resolution, *cells])
