"""Making, running and deleting monitors."""

import logging
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from texsim.errors import Cancelled, NotFound, TexsimError
from texsim.v1.quality import Watch
from texsim_features import FeatureError
from texsim_server.collections.collection import Collection
from texsim_server.quality.checks import Readings, take_readings
from texsim_server.quality.stored_monitors import (
    MonitorState,
    StoredCheck,
    StoredMonitor,
    StoredWatch,
    history_of,
    monitors_of,
)
from texsim_server.quality.thresholds import problems_in, values_of, with_baseline, with_defaults
from texsim_server.quality.traffic import full_series
from texsim_server.quality.truths import truths_of
from texsim_server.serving import limits
from texsim_server.serving.failures import failure_of
from texsim_server.stores.records import name_by_time

KEPT_CHECKS = 1000
MAX_MONITORS = 100
ALERT_LIFETIME = timedelta(days=1)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Observation:
    fingerprint: str
    check: StoredCheck  # it has a problem only if it could not run
    readings: Readings | None = None


def fingerprint(collection: Collection, watch: StoredWatch) -> str:
    """Changes with the textures, the features, the ranker, the truth and each window of traffic."""
    truth = truths_of(collection).find(watch.truth) if watch.truth else None
    features = [(entry.name, entry.identity) for entry in collection.config.features]
    parts = [collection.store.cursor(collection.scope), features, truth and truth.judgements]
    with suppress(TexsimError, FeatureError):  # the check reports it
        ranker = collection.ranker(watch.feature)
        windows = [series.since.isoformat() for series in full_series(collection, ranker).values()]
        parts += [ranker.name, windows]
    return repr(parts)


def create_monitor(collection: Collection, name: str, given: Watch) -> None:
    limits.check_name(name, "monitor")
    limits.check_count([*monitors_of(collection).names(), name], "monitors", MAX_MONITORS)
    watch = with_defaults(given)
    observation = replace(_begun(collection, watch), readings=take_readings(collection, watch))
    monitors_of(collection).create(name, StoredMonitor(MonitorState(name, watch)))
    _record(collection, name, observation, rebaseline=False)


def delete_monitor(collection: Collection, name: str) -> None:
    monitors_of(collection).delete(name)
    _forget_checks(collection, name, kept=0)


def run_monitor(collection: Collection, name: str, rebaseline: bool = False) -> None:
    watch = monitors_of(collection).get(name).monitor.watch
    observation = _begun(collection, watch)
    try:
        observation = replace(observation, readings=take_readings(collection, watch))
    except Cancelled:
        raise
    except Exception as error:
        problem = f"the check could not run: {failure_of(error).message}"
        observation = replace(observation, check=replace(observation.check, problems=[problem]))
    _record(collection, name, observation, rebaseline)


def _begun(collection: Collection, watch: StoredWatch) -> Observation:
    check = StoredCheck(name_by_time(), datetime.now(UTC), watch.feature, {}, [])
    return Observation(fingerprint(collection, watch), check)


def _advanced(stored: StoredMonitor, observation: Observation, rebaseline: bool) -> StoredMonitor:
    monitor, check, readings = stored.monitor, observation.check, observation.readings
    is_overtaken = monitor.last_check and monitor.last_check.name > check.name
    if is_overtaken and not (rebaseline and readings):
        return stored
    if readings:
        monitor = with_baseline(stored, readings, rebaseline)
        values, problems = values_of(readings, monitor), list(problems_in(readings, monitor))
        check = replace(check, feature=readings.ranker.name, readings=values, problems=problems)
    firing = bool(check.problems)
    outbox = [waiting for waiting in stored.outbox if check.time - waiting.time < ALERT_LIFETIME]
    if firing != monitor.firing:
        check = replace(check, alert="firing" if firing else "recovered")
        outbox.append(check)
    since = (monitor.firing_since or check.time) if firing else None
    monitor = replace(monitor, firing=firing, firing_since=since, last_check=check)
    return StoredMonitor(monitor, observation.fingerprint, tuple(outbox))


def _record(collection: Collection, name: str, observation: Observation, rebaseline: bool) -> None:
    stored = monitors_of(collection).update(name, lambda s: _advanced(s, observation, rebaseline))
    check = stored.monitor.last_check
    if check is None or check.name != observation.check.name:
        return
    history_of(collection, name).put(check.name, check)
    _forget_checks(collection, name, KEPT_CHECKS)
    details = {"readings": dict(check.readings), "problems": check.problems}
    log.log(
        logging.WARNING if check.alert == "firing" else logging.INFO,
        f"monitor {check.alert or 'checked'}",
        extra={"collection": collection.name, "monitor": name, **details},
    )


def _forget_checks(collection: Collection, name: str, kept: int) -> None:
    history = history_of(collection, name)
    for old in history.names()[::-1][kept:]:
        with suppress(NotFound):
            history.delete(old)
