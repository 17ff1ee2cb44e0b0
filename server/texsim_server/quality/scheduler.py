"""Runs monitors on their schedule and after changes, and retries their alerts."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

from texsim.errors import Cancelled, NotFound
from texsim_server.collections.collection import Collection
from texsim_server.quality.monitors import fingerprint, run_monitor
from texsim_server.quality.stored_monitors import StoredMonitor, monitors_of
from texsim_server.quality.webhook import Webhook
from texsim_server.service import Service
from texsim_server.serving.background import Background
from texsim_server.serving.cancellation import checkpoint, wanted

POLL_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 60  # for changes to pause
LEASE_SECONDS = 60
REST = 5  # after a check, changes wait this many times as long as it took

log = logging.getLogger(__name__)


@dataclass
class Pace:
    """When changes earn a check: once they pause for a poll, or have gone on for long."""

    seen: str = ""
    changing_since: float | None = None
    rest_until: float = 0

    def is_ready(self, current: str) -> bool:
        now = time.monotonic()
        has_paused, self.seen = current == self.seen, current
        self.changing_since = self.changing_since or now
        is_overdue = now - self.changing_since > LONGEST_WAIT_SECONDS
        return (has_paused or is_overdue) and now >= self.rest_until


class Scheduler:
    def __init__(self, service: Service, webhook: Webhook) -> None:
        self._service = service
        self._webhook = webhook
        self._paces: dict[tuple[str, str], Pace] = {}
        self._thread = Background("monitors", self._run)
        self._thread.start()

    def close(self) -> None:
        self._thread.close()

    def _run(self) -> None:
        # A command's own server is gone by then, and has not been slowed by an overdue check.
        self._thread.stopping.wait(4 * POLL_SECONDS)
        while not self._thread.stopping.wait(POLL_SECONDS):
            names: Sequence[str] = ()
            with self._surviving():
                names = self._service.collections.configs.names()
            for name in names:
                with self._surviving():  # one broken collection must not silence the others
                    self._visit(name)

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        try:
            yield
        except (Cancelled, NotFound):  # stopping, or something has just been deleted
            pass
        except Exception:
            log.exception("cannot run monitors")
            self._thread.stopping.wait(10 * POLL_SECONDS)

    def _visit(self, name: str) -> None:
        collection = self._service.collections.get(name)
        for stored in monitors_of(collection).all():
            checkpoint()
            if self._is_due(collection, stored) and not self._is_upgrading(collection):
                self._check(collection, stored)
            self._webhook.deliver(collection, stored.monitor.name)

    def _is_due(self, collection: Collection, stored: StoredMonitor) -> bool:
        watch, last = stored.monitor.watch, stored.monitor.last_check
        if last and (datetime.now(UTC) - last.time).total_seconds() >= watch.interval_seconds:
            return True
        pace = self._paces.setdefault((collection.scope, stored.monitor.name), Pace())
        current = fingerprint(collection, watch)
        if current == stored.checked:
            pace.changing_since = None
            return False
        return pace.is_ready(current)

    def _is_upgrading(self, collection: Collection) -> bool:
        """A check would wait for the upgrade, and hold up the monitors of other collections."""
        return any(feature.is_outdated for feature in collection.features()) and any(
            job.scope == collection.scope and job.is_running
            for job in self._service.operations.jobs.all()
        )

    def _check(self, collection: Collection, stored: StoredMonitor) -> None:
        name, replica = stored.monitor.name, self._service.replica
        lease = f"monitor:{collection.scope}:{name}"
        if not collection.store.lease(lease, replica, LEASE_SECONDS):
            return
        start = renewed = time.monotonic()

        def is_wanted() -> bool:
            nonlocal renewed
            if time.monotonic() - renewed > LEASE_SECONDS / 4:
                if not collection.store.lease(lease, replica, LEASE_SECONDS):
                    return False
                renewed = time.monotonic()
            return not self._thread.stopping.is_set()

        outer = wanted.set(is_wanted)
        try:
            if monitors_of(collection).get(name) == stored:  # or another replica has just run it
                run_monitor(collection, name)
            end = time.monotonic()
            self._paces[collection.scope, name] = Pace(rest_until=end + REST * (end - start))
        finally:
            wanted.reset(outer)
            collection.store.lease(lease, replica, 0)
