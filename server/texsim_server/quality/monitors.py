"""Monitors as stored: their state, their history, and the alerts they have yet to send."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from texsim.errors import Cancelled, NotFound
from texsim.v1.quality import Check, Monitor, Watch
from texsim_server.collections.collection import Collection
from texsim_server.quality.checks import baseline_of, problems_in, take_readings, with_defaults
from texsim_server.quality.truths import truths_of
from texsim_server.serving import limits
from texsim_server.serving.failures import failure_of
from texsim_server.stores.records import Records, name_by_time

KEPT_CHECKS = 1000
MAX_MONITORS = 100
ALERT_LIFETIME = timedelta(days=1)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class StoredMonitor:
    """A change of state and its alert are one write, so a crash cannot part them."""

    monitor: Monitor
    checked: str = ""  # the `fingerprint` at the last check
    outbox: tuple[Check, ...] = ()

    def describe(self) -> Monitor:
        return replace(self.monitor, undelivered_alerts=len(self.outbox))


@dataclass(frozen=True)
class Observation:
    fingerprint: str
    check: Check  # its only problem so far is that it could not run, if so


def monitors_of(collection: Collection) -> Records[StoredMonitor]:
    return collection.records("monitor", StoredMonitor)


def history_of(collection: Collection, name: str) -> Records[Check]:
    return collection.records(_history_kind(name), Check)


def _history_kind(name: str) -> str:
    return f"check of {name}"


def fingerprint(collection: Collection, watch: Watch) -> str:
    """Changes when the textures, the features or the ground truth do."""
    truth = truths_of(collection).find(watch.truth) if watch.truth else None
    features = [(entry.name, entry.identity) for entry in collection.config.features]
    return repr((collection.store.cursor(collection.scope), features, truth and truth.judgements))


def create_monitor(collection: Collection, name: str, watch: Watch) -> None:
    limits.check_name(name, "monitor")
    limits.check_count([*monitors_of(collection).names(), name], "monitors", MAX_MONITORS)
    watch = with_defaults(watch)
    observation = _observe(collection, watch)
    monitor = Monitor(name, watch, baseline_of(observation.check.readings))
    monitors_of(collection).create(name, StoredMonitor(monitor))
    _record(collection, name, observation, rebaseline=False)


def delete_monitor(collection: Collection, name: str) -> None:
    monitors_of(collection).delete(name)
    for check in history_of(collection, name).names():
        collection.store.delete_record(collection.scope, _history_kind(name), check)


def run_monitor(collection: Collection, name: str, rebaseline: bool = False) -> None:
    watch = monitors_of(collection).get(name).monitor.watch
    blank = _blank(collection, watch)
    try:
        observation = _observe(collection, watch)
    except Cancelled:
        raise
    except Exception as error:
        problem = f"the check could not run: {failure_of(error).message}"
        observation = replace(blank, check=replace(blank.check, problems=[problem]))
    _record(collection, name, observation, rebaseline)


def _blank(collection: Collection, watch: Watch) -> Observation:
    check = Check(name_by_time(), datetime.now(UTC), watch.feature, {}, [])
    return Observation(fingerprint(collection, watch), check)


def _observe(collection: Collection, watch: Watch) -> Observation:
    blank = _blank(collection, watch)
    feature, readings = take_readings(collection, watch)
    return replace(blank, check=replace(blank.check, feature=feature, readings=readings))


def _record(collection: Collection, name: str, observation: Observation, rebaseline: bool) -> None:
    def advance(stored: StoredMonitor) -> StoredMonitor:
        monitor, check = stored.monitor, observation.check
        baseline: Mapping[str, float] = monitor.baseline
        if rebaseline and not check.problems:
            baseline = baseline_of(check.readings)
        elif monitor.last_check and monitor.last_check.name > check.name:
            return stored  # a check that began later has already finished
        problems = check.problems or list(problems_in(check.readings, monitor.watch, baseline))
        firing = bool(problems)
        alert = "" if firing == monitor.firing else "firing" if firing else "recovered"
        check = replace(check, problems=problems, alert=alert)
        outbox = [
            waiting for waiting in stored.outbox if check.time - waiting.time < ALERT_LIFETIME
        ]
        return StoredMonitor(
            replace(monitor, baseline=baseline, firing=firing, last_check=check),
            observation.fingerprint,
            (*outbox, check) if alert else tuple(outbox),
        )

    check = monitors_of(collection).update(name, advance).monitor.last_check
    if check is None or check.name != observation.check.name:
        return
    history = history_of(collection, name)
    history.put(check.name, check)
    for old in history.names()[:-KEPT_CHECKS]:
        with suppress(NotFound):
            history.delete(old)
    details = {"readings": dict(check.readings), "problems": check.problems}
    log.log(
        logging.WARNING if check.alert == "firing" else logging.INFO,
        f"monitor {check.alert or 'checked'}",
        extra={"collection": collection.name, "monitor": name, **details},
    )
