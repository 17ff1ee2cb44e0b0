"""A monitor's limits and baseline, and the readings that break them."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

from texsim.errors import InvalidArgument
from texsim.v1.quality import Watch
from texsim_server.quality import traffic
from texsim_server.quality.checks import INDEX_RECALL, PRESENT, Readings
from texsim_server.quality.crowding import COPIED_HITS, KEPT_HITS, UNJUDGED_HITS
from texsim_server.quality.moments import standard_error
from texsim_server.quality.stored_monitors import MonitorState, StoredMonitor, StoredWatch
from texsim_server.quality.traffic import EMPTY_RESULTS, QUERY_DRIFT, TOP_DISTANCE, reading_of

DEFAULT_MINIMUMS = {PRESENT: 0.95, INDEX_RECALL: 0.9}
DEFAULT_DROP = 0.05
DEFAULT_INTERVAL_SECONDS = 3600.0

KEPT_DROP = 0.15  # it is an estimate, and so has more room than a score
EMPTY_RISE = 0.1
DISTANCE_RISE, LEAST_DISTANCE_RISE = 0.25, 0.05
MAX_DRIFT = 0.4
STANDARD_ERRORS = 3  # a smaller change may be chance
VISIT = 20  # a visitor's searches are alike, so this many count as one in judging chance

_WORSE_WHEN_HIGH = (*traffic.READINGS, COPIED_HITS, UNJUDGED_HITS)
_TRAFFIC_CAUSES = {
    EMPTY_RESULTS: "more searches find nothing",
    TOP_DISTANCE: "the best hits are less like their queries",
    QUERY_DRIFT: "the queries are of another kind than at the baseline",
}


def with_defaults(watch: Watch) -> StoredWatch:
    drop = DEFAULT_DROP if watch.max_drop is None else watch.max_drop
    interval = (
        DEFAULT_INTERVAL_SECONDS if watch.interval_seconds is None else watch.interval_seconds
    )
    minimums = {name.lower(): least for name, least in watch.minimums.items()}
    maximums = {name.lower(): most for name, most in watch.maximums.items()}
    if not 0 <= drop <= 1:
        raise InvalidArgument("the greatest drop is a share of the baseline, from 0 to 1")
    if not 1 <= interval < math.inf:
        raise InvalidArgument("the interval must be at least a second")
    _check_limits(minimums, maximums)
    without_truth = (INDEX_RECALL, *traffic.READINGS)
    if not watch.truth and {*minimums, *maximums}.difference(without_truth):
        only = ", ".join(without_truth)
        raise InvalidArgument(f"without a ground truth, only these can be watched: {only}")
    defaults = DEFAULT_MINIMUMS if watch.truth else {INDEX_RECALL: DEFAULT_MINIMUMS[INDEX_RECALL]}
    return StoredWatch(watch.truth, watch.feature, defaults | minimums, drop, interval, maximums)


def _check_limits(minimums: Mapping[str, float], maximums: Mapping[str, float]) -> None:
    for name, least in minimums.items():
        if name in _WORSE_WHEN_HIGH:
            raise InvalidArgument(f"{name} is worse when it is high, so it takes a maximum")
        if not -1 <= least <= 1:
            raise InvalidArgument("no measure is above 1 or below -1, so no minimum can be")
    for name, most in maximums.items():
        if name not in _WORSE_WHEN_HIGH:
            raise InvalidArgument(f"{name!r} takes no maximum; use: {', '.join(_WORSE_WHEN_HIGH)}")
        if not 0 <= most < math.inf:
            raise InvalidArgument(f"the maximum of {name} must be a number from 0 up")
        if most > 1 and name != TOP_DISTANCE:
            raise InvalidArgument(f"{name} is never above 1, so its maximum cannot be")


def with_baseline(stored: StoredMonitor, readings: Readings, rebaseline: bool) -> MonitorState:
    """A reading sets its own baseline when it first appears."""
    monitor = stored.monitor
    scores = {} if rebaseline else _score_baseline(stored, readings)
    windows = {} if rebaseline else monitor.traffic_baseline
    windows = {name: windows.get(name, latest) for name, latest in readings.traffic.items()}
    kept = {name: v for name, v in readings.crowding.readings.items() if name == KEPT_HITS}
    usual = {reading_of(n): w.mean[0] for n, w in windows.items() if reading_of(n) != QUERY_DRIFT}
    baseline = {**readings.scores, **kept, **scores, **usual}
    return replace(monitor, baseline=baseline, traffic_baseline=windows, is_cross_validated=True)


def _score_baseline(stored: StoredMonitor, readings: Readings) -> dict[str, float]:
    """A baseline of format 1 may be a fitted score, or that of a feature's earlier version.

    It is then scaled, to stand to today's score as it stood to the last one of its own kind.
    """
    monitor = stored.monitor
    baseline = {name: v for name, v in monitor.baseline.items() if name not in traffic.READINGS}
    is_same_ranker = all(each.identity in stored.checked for each in readings.ranker.features)
    if monitor.is_cross_validated or (is_same_ranker and not readings.is_fitted):
        return baseline
    last = monitor.last_check.readings if monitor.last_check else {}
    return {
        name: score * (baseline[name] / last[name])
        for name, score in readings.scores.items()
        if name in baseline and last.get(name, 0) > 0
    }


def values_of(readings: Readings, monitor: MonitorState) -> dict[str, float]:
    values = {**readings.scores, **readings.crowding.readings}
    if readings.present is not None:
        values[PRESENT] = readings.present
    values[INDEX_RECALL] = readings.index_recall
    for name, latest in readings.traffic.items():
        values[reading_of(name)] = traffic.value_of(name, latest, monitor.traffic_baseline[name])
    return values


def problems_in(readings: Readings, monitor: MonitorState) -> Iterator[str]:
    values, watch = values_of(readings, monitor), monitor.watch
    for name in sorted({*watch.minimums, *monitor.baseline}.difference(traffic.READINGS)):
        if name not in values:
            yield f"{name} can no longer be measured"
        elif fall := _fall(name, values[name], readings, monitor):
            cause = f": {_crowding_cause(values)}" if name == KEPT_HITS else ""
            yield f"{name} is {values[name]:.3f}, {fall}{cause}"
    for name, most in sorted(watch.maximums.items()):
        if values.get(name, 0) > most:
            yield f"{name} is {values[name]:.3f}, over its maximum of {most:g}"
    for series in readings.traffic:
        name = reading_of(series)
        if name not in watch.maximums and values[name] > (most := _most(series, readings, monitor)):
            yield f"{name} is {values[name]:.3f}, over {most:.3f}: {_TRAFFIC_CAUSES[name]}"


def _fall(name: str, value: float, readings: Readings, monitor: MonitorState) -> str:
    """How the reading is too low, if it is."""
    least, base = monitor.watch.minimums.get(name), monitor.baseline.get(name)
    drop, by_chance = monitor.watch.max_drop, 0.0
    if name == KEPT_HITS:
        drop, by_chance = max(drop, KEPT_DROP), STANDARD_ERRORS * readings.crowding.error
    if least is not None and value < least:
        return f"under its minimum of {least:g}"
    if base is not None and base - value > max(drop * abs(base), by_chance) + 1e-9:
        return f"over {drop * 100:g}% down on its baseline of {base:.3f}"
    return ""


def _crowding_cause(values: Mapping[str, float]) -> str:
    unjudged, copied = values[UNJUDGED_HITS], values[COPIED_HITS]
    if not unjudged:
        return "searches miss judged textures that they should find"
    return f"unjudged textures take {unjudged:.0%} of the top 10, and near copies {copied:.0%}"


def _most(series: str, readings: Readings, monitor: MonitorState) -> float:
    """The highest reading of traffic that its baseline allows."""
    name, baseline = reading_of(series), monitor.traffic_baseline[series]
    latest = readings.traffic[series]
    if name == QUERY_DRIFT:
        return math.sqrt(MAX_DRIFT**2 + VISIT / baseline.count + VISIT / latest.count)
    usual = baseline.mean[0]
    rise = EMPTY_RISE if name == EMPTY_RESULTS else max(DISTANCE_RISE * usual, LEAST_DISTANCE_RISE)
    return usual + max(rise, STANDARD_ERRORS * math.sqrt(VISIT) * standard_error(baseline, latest))
