"""Every feature set, with what it declares and what has been measured of it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from texsim_features import registry
from texsim_features.definition import Parameter
from texsim_features.feature import parameters_of
from texsim_numerics.vectors import Metric

# Written by `python -m benchmarks.catalogue`.
MEASUREMENTS = Path(__file__).with_name("catalogue.json")


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A feature set at its defaults. A figure that has not been measured is None.

    length: of the vector of a square image at the default working size.
    cost: processor time for such an image, in calls of scikit-image's LBP on the same image.
    g, m: mean G and M on Pertex, by the number of textures retrieved.
    agreement: with pair-of-pairs trials derived from Pertex, from 0 to 1.

    A ranker that was fitted to Pertex's judgements has no g, m or agreement: docs/ranking.md
    gives its scores on held-out textures.
    """

    name: str
    summary: str
    source: str
    metric: Metric
    length: int | None
    parameters: Mapping[str, Parameter]
    cost: float | None
    g: Mapping[int, float] | None
    m: Mapping[int, float] | None
    agreement: float | None
    departures: str


def entries() -> list[Entry]:
    """Every feature set, family by family. This imports them all, but compiles nothing."""
    measurements = json.loads(MEASUREMENTS.read_text(encoding="utf-8"))["sets"]
    return [_entry(name, measurements.get(name, {})) for name in registry.names()]


def _entry(name: str, measured: Mapping[str, Any]) -> Entry:
    definition = registry.find(name)
    return Entry(
        name=name,
        summary=definition.summary,
        source=definition.source,
        metric=definition.metric,
        length=measured.get("length"),
        parameters=parameters_of(definition),
        cost=measured.get("cost"),
        g=_by_depth(measured.get("g")),
        m=_by_depth(measured.get("m")),
        agreement=measured.get("agreement"),
        departures=definition.departures,
    )


def _by_depth(scores: Mapping[str, float] | None) -> dict[int, float] | None:
    return {int(depth): score for depth, score in scores.items()} if scores else None
