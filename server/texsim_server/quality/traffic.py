"""A collection's searches, summed up in the store by all replicas, one window after another."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from texsim.errors import AlreadyExists
from texsim_server.collections.collection import Collection
from texsim_server.collections.searching.ranking import Ranker
from texsim_server.quality.moments import Moments, drift
from texsim_server.stores.records import Records

EMPTY_RESULTS, TOP_DISTANCE, QUERY_DRIFT = "empty-results", "top-distance", "query-drift"
READINGS = (EMPTY_RESULTS, TOP_DISTANCE, QUERY_DRIFT)
WINDOW_SEARCHES, WINDOW_SECONDS = 500, 300  # a window is full once it has both

_RECORD = "searches"


@dataclass(frozen=True)
class Series:
    """The windows of one reading."""

    since: datetime  # when the last window ended
    filling: Moments | None = None
    latest: Moments | None = None
    baseline: Moments | None = None  # for Prometheus; each monitor has its own

    def advanced(self, more: Moments | None, now: datetime, seconds: float) -> "Series":
        filling = self.filling + more if self.filling and more else self.filling or more
        is_old = (now - self.since).total_seconds() >= seconds
        if filling and filling.count >= WINDOW_SEARCHES and is_old:
            return Series(now, None, filling, self.baseline or filling)
        return replace(self, filling=filling)


@dataclass(frozen=True)
class Traffic:
    series: Mapping[str, Series] = field(default_factory=dict)  # by `series_name`


def series_name(reading: str, ranker: Ranker) -> str:
    """One ranker's distances and vectors say nothing of another's, nor of its own next version."""
    if reading == EMPTY_RESULTS:
        return reading
    parts = [f"{feature.identity}@{weight:g}" for feature, weight in ranker.weights.items()]
    return " ".join([reading, *parts])


def reading_of(series: str) -> str:
    return series.partition(" ")[0]


def value_of(series: str, latest: Moments, baseline: Moments) -> float:
    return drift(baseline, latest) if reading_of(series) == QUERY_DRIFT else latest.mean[0]


def has_traffic(collection: Collection) -> bool:
    return bool(_stored(collection).series)


def full_series(collection: Collection, ranker: Ranker) -> dict[str, Series]:
    """Those of this ranker that have had a full window."""
    stored = _stored(collection).series
    if not stored:
        return {}  # without loading the features, to learn their identities
    names = [series_name(reading, ranker) for reading in READINGS]
    return {name: stored[name] for name in names if name in stored and stored[name].latest}


def add_searches(
    collection: Collection, rankers: Sequence[Ranker], more: Mapping[str, Moments], at_once: bool
) -> None:
    """Keeps the series of `rankers` alone. With `at_once`, a window may be of any age."""
    names = {series_name(reading, ranker) for ranker in rankers for reading in READINGS}
    now, seconds = datetime.now(UTC), 0 if at_once else WINDOW_SECONDS

    def advanced(traffic: Traffic) -> Traffic:
        series = {name: Series(now) for name in more} | dict(traffic.series)
        return Traffic(
            {
                name: each.advanced(more.get(name), max(now, each.since), seconds)
                for name, each in series.items()
                if name in names
            }
        )

    stored = _stored(collection)
    if advanced(stored) == stored:
        return
    if not stored.series:
        with suppress(AlreadyExists):
            _records(collection).create(_RECORD, stored)
    _records(collection).update(_RECORD, advanced)


def rebaseline(collection: Collection) -> None:
    def accepted(traffic: Traffic) -> Traffic:
        series = traffic.series.items()
        return Traffic({name: replace(each, baseline=each.latest) for name, each in series})

    if has_traffic(collection):
        _records(collection).update(_RECORD, accepted)


def _records(collection: Collection) -> Records[Traffic]:
    return collection.records("traffic", Traffic)


def _stored(collection: Collection) -> Traffic:
    return _records(collection).find(_RECORD) or Traffic()
