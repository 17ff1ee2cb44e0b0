"""One check of a monitor: what it reads, and what counts as a problem."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from texsim.errors import InvalidArgument
from texsim.v1.quality import Watch
from texsim_server.collections.collection import Collection
from texsim_server.quality.judged import Judged
from texsim_server.quality.sources import blaming_the_request

PRESENT, INDEX_RECALL = "present", "index-recall"
DEFAULT_MINIMUMS = {PRESENT: 0.95, INDEX_RECALL: 0.9}
DEFAULT_DROP = 0.05
DEFAULT_INTERVAL_SECONDS = 3600.0
DEPTH = 10


def with_defaults(watch: Watch) -> Watch:
    drop = DEFAULT_DROP if watch.max_drop is None else watch.max_drop
    interval = (
        DEFAULT_INTERVAL_SECONDS if watch.interval_seconds is None else watch.interval_seconds
    )
    minimums = {name.lower(): least for name, least in watch.minimums.items()}
    if not 0 <= drop <= 1:
        raise InvalidArgument("the greatest drop is a share of the baseline, from 0 to 1")
    if not 1 <= interval < math.inf:
        raise InvalidArgument("the interval must be at least a second")
    if not all(-1 <= least <= 1 for least in minimums.values()):
        raise InvalidArgument("no measure is above 1 or below -1, so no minimum can be")
    if not watch.truth and minimums.keys() - {INDEX_RECALL}:
        raise InvalidArgument(f"without a ground truth, only {INDEX_RECALL} can be watched")
    defaults = DEFAULT_MINIMUMS if watch.truth else {INDEX_RECALL: DEFAULT_MINIMUMS[INDEX_RECALL]}
    return replace(watch, minimums=defaults | minimums, max_drop=drop, interval_seconds=interval)


def take_readings(collection: Collection, watch: Watch) -> tuple[str, dict[str, float]]:
    """The feature that was read, and its readings, all from the index that serves searches."""
    feature = collection.feature(watch.feature)
    collection.snapshot([feature])
    with collection.analysis_slot(), blaming_the_request():
        readings = {INDEX_RECALL: float(feature.index.measure_recall(DEPTH))}
        if not watch.truth:
            return feature.name, readings
        named = sorted(watch.minimums.keys() - DEFAULT_MINIMUMS)
        depths = [int(found[1]) for name in named if (found := re.search(r"@(\d{1,9})$", name))]
        judged = Judged.of(collection, watch.truth, [feature])
        scorer = judged.scorer(list(dict.fromkeys([DEPTH, *depths])))
        if unknown := [name for name in named if name not in scorer.measures]:
            known = ", ".join([*scorer.measures, *DEFAULT_MINIMUMS])
            raise InvalidArgument(f"{unknown[0]!r} is not a measure of this truth; use: {known}")
        also = [] if judged.truth.has_trials else [f"m@{DEPTH}"]
        scores = scorer.score(judged.distances(feature), [*also, *named]).means()
    return feature.name, scores | {PRESENT: judged.present} | readings


def baseline_of(readings: Mapping[str, float]) -> dict[str, float]:
    return {name: value for name, value in readings.items() if name not in DEFAULT_MINIMUMS}


def problems_in(
    readings: Mapping[str, float], watch: Watch, baseline: Mapping[str, float]
) -> Iterator[str]:
    drop = watch.max_drop or 0
    for name in sorted({*watch.minimums, *baseline}):
        value, least, base = readings.get(name), watch.minimums.get(name), baseline.get(name)
        if value is None:
            yield f"{name} can no longer be measured"
        elif least is not None and value < least:
            yield f"{name} is {value:.3f}, under its minimum of {least:g}"
        elif base is not None and value < base - drop * abs(base) - 1e-9:
            yield f"{name} is {value:.3f}, over {drop * 100:g}% down on its baseline of {base:.3f}"
