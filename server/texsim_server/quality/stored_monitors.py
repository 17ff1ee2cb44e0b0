"""Monitors and their checks, as the store keeps them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from texsim.v1.quality import Check, Monitor, Watch
from texsim_server.collections.collection import Collection
from texsim_server.quality.moments import Moments
from texsim_server.stores.records import Records


@dataclass(frozen=True)
class StoredWatch:
    truth: str
    feature: str
    minimums: Mapping[str, float]
    max_drop: float
    interval_seconds: float
    maximums: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class StoredCheck:
    name: str
    time: datetime
    feature: str
    readings: Mapping[str, float]
    problems: Sequence[str]
    alert: str = ""

    def describe(self) -> Check:
        return Check(**vars(self))


@dataclass(frozen=True)
class MonitorState:
    name: str
    watch: StoredWatch
    baseline: Mapping[str, float] = field(default_factory=dict)
    firing: bool = False
    last_check: StoredCheck | None = None
    firing_since: datetime | None = None
    traffic_baseline: Mapping[str, Moments] = field(default_factory=dict)  # by series
    is_cross_validated: bool = False  # whether the baseline is, unlike those of format 1


@dataclass(frozen=True)
class StoredMonitor:
    """A change of state and its alert are one write, so a crash cannot part them."""

    monitor: MonitorState
    checked: str = ""  # the `fingerprint` at the last check
    outbox: tuple[StoredCheck, ...] = ()

    def describe(self) -> Monitor:
        state = self.monitor
        return Monitor(
            state.name,
            Watch(**vars(state.watch)),
            state.baseline,
            state.firing,
            state.last_check.describe() if state.last_check else None,
            len(self.outbox),
            state.firing_since,
        )


def monitors_of(collection: Collection) -> Records[StoredMonitor]:
    return collection.records("monitor", StoredMonitor)


def history_of(collection: Collection, name: str) -> Records[StoredCheck]:
    return collection.records(f"check of {name}", StoredCheck)
