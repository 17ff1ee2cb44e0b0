"""Long work, kept in the store so that a restart or another replica can resume it."""

import logging
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from texsim.errors import Cancelled, NotFound, TexsimError, Unavailable
from texsim.v1.operations import Operation
from texsim_server.collections.collection import Collection
from texsim_server.collections.following.follower import Progress
from texsim_server.collections.operations.jobs import Job, JobError, JobStatus
from texsim_server.collections.operations.training import Train, train
from texsim_server.collections.operations.undoing import Undo, undo
from texsim_server.collections.operations.updates import Update, apply_update, sweep
from texsim_server.collections.registry import CollectionRegistry
from texsim_server.serving.cancellation import checkpoint, wanted
from texsim_server.serving.failures import failure_of
from texsim_server.stores.protocol import SERVER, Store
from texsim_server.stores.records import Records, name_by_time

POLL_SECONDS = 1.0
LEASE_SECONDS = 6.0
REPORT_SECONDS = 0.25
MAX_ATTEMPTS = 3
KEPT = 200
UPGRADE = "upgrade"  # the kind of update that adds whichever features are outdated when it runs
_KINDS = {Train: "train", Undo: "undo", Update: "update"}
_UNFINISHED = (
    "operation %s is unfinished: it goes on while `texsim serve` runs, "
    "and `texsim operation cancel %s` ends it"
)

log = logging.getLogger(__name__)


@dataclass
class _Run:
    name: str
    thread: threading.Thread
    stop: threading.Event = field(default_factory=threading.Event)


class Operations:
    """Runs each collection's jobs one at a time, on whichever replica holds its lease."""

    def __init__(self, store: Store, collections: CollectionRegistry, replica: str) -> None:
        self.jobs = Records(store, SERVER, "operation", Job)
        self._store = store
        self._collections = collections
        self._replica = replica
        self._runs: dict[str, _Run] = {}  # by scope
        self._finished: set[str] = set()
        self._counted: set[str] = set()  # the jobs whose `attempts` include this process
        self._wake = threading.Event()
        self._closing = False
        self._scheduler = threading.Thread(target=self._schedule, name="operations", daemon=True)
        self._scheduler.start()

    def submit(
        self, collection: Collection, work: Train | Undo | Update, kind: str = ""
    ) -> Operation:
        kind = kind or _KINDS[type(work)]
        name = name_by_time()
        status = JobStatus(name, collection.name, kind, "running", datetime.now(UTC))
        job = Job(status, collection.scope, work)
        self.jobs.create(name, job)
        self._wake.set()
        return job.describe()

    def cancel(self, name: str) -> None:
        self.jobs.update(name, lambda job: replace(job, cancelled=True))
        self._wake.set()

    def close(self) -> None:
        """Interrupt what is running. It stays in the store, to be resumed."""
        self._closing = True
        self._wake.set()
        self._scheduler.join()
        for run in self._runs.values():
            run.stop.set()
        for scope, run in self._runs.items():
            run.thread.join(LEASE_SECONDS)
            with suppress(TexsimError):
                self._take_back_attempt(run.name)  # it may be in a step that cannot be interrupted
                self._lease(scope, 0)

    def _lease(self, scope: str, seconds: float) -> bool:
        return self._store.lease(f"operations/{scope}", self._replica, seconds)

    def _schedule(self) -> None:
        while not self._closing:
            try:
                self._start_and_stop_runs()
            except TexsimError as error:
                log.warning("cannot schedule operations: %s", error)
            except Exception:
                log.exception("cannot schedule operations")
            self._wake.wait(POLL_SECONDS)
            self._wake.clear()

    def _start_and_stop_runs(self) -> None:
        for scope, run in list(self._runs.items()):
            job = self.jobs.find(run.name)
            if not run.thread.is_alive() or (job and not job.is_running):
                run.thread.join()
                self._lease(scope, 0)
                del self._runs[scope]
            elif not self._lease(scope, LEASE_SECONDS) or job is None or job.cancelled:
                run.stop.set()

        names = self.jobs.names()
        self._finished.intersection_update(names)
        seen = set()
        for name in names:
            job = None if name in self._finished else self.jobs.find(name)
            if job is None or not job.is_running:
                self._finished.add(name)
            elif job.scope not in seen:
                seen.add(job.scope)
                if job.scope not in self._runs and self._lease(job.scope, LEASE_SECONDS):
                    self._start(job.scope, name)
            elif job.cancelled:
                self._report(name, state="cancelled")
        for name in sorted(self._finished)[:-KEPT]:
            with suppress(NotFound):
                self.jobs.delete(name)

    def _start(self, scope: str, name: str) -> None:
        stop = threading.Event()
        thread = threading.Thread(target=self._run, args=(name, stop), daemon=True)
        self._runs[scope] = _Run(name, thread, stop)
        thread.start()

    def _run(self, name: str, stop: threading.Event) -> None:
        wanted.set(lambda: not stop.is_set())
        try:
            job = self._count_attempt(name)
            if job.is_running:
                self._run_to_end(job)
                self._wake.set()
            self._counted.discard(name)
        except TexsimError as error:
            if self._closing:
                log.warning(_UNFINISHED, name, name, extra={"operation": name})
            else:
                log.warning("operation will be tried again: %s", error, extra={"operation": name})

    def _run_to_end(self, job: Job) -> None:
        name = job.operation.name
        ending: dict[str, Any]
        try:
            ending = {"state": "succeeded", **self._work(job)}
        except (Cancelled, Unavailable):
            if not self.jobs.get(name).cancelled:
                self._take_back_attempt(name)
                raise
            ending = {"state": "cancelled"}
        except Exception as error:
            failure = failure_of(error)
            ending = {"state": "failed", "error": JobError(failure.code, failure.message)}
        try:
            if self._lease(job.scope, LEASE_SECONDS):  # or another replica may be on the next job
                sweep(self._collection(job))
        except Exception as error:
            log.info("nothing swept: %s", error, extra={"operation": name})
        self._report(name, **ending)
        log.info("operation ended", extra={"operation": name, "state": ending["state"]})

    def _count_attempt(self, name: str) -> Job:
        """Once a process, however often its store is away and the job has to start again."""
        if name in self._counted:
            return self.jobs.get(name)
        job = self.jobs.update(name, lambda job: replace(job, attempts=job.attempts + 1))
        self._counted.add(name)
        return job

    def _take_back_attempt(self, name: str) -> None:
        if name in self._counted:
            self.jobs.update(name, lambda job: replace(job, attempts=job.attempts - 1))
            self._counted.discard(name)

    def _work(self, job: Job) -> dict[str, Any]:
        """Gives the fields of its status that tell the result."""
        if job.cancelled:
            raise Cancelled
        if job.attempts > MAX_ATTEMPTS:
            raise TexsimError(f"the server died {MAX_ATTEMPTS} times while running this")
        collection, progress = self._collection(job), self._progress(job.operation.name)
        if isinstance(job.work, Train):
            return {"training": train(collection, job.work, progress)}
        if isinstance(job.work, Undo):
            return {"unreadable": undo(collection, job.work, progress)}
        update = job.work
        if job.operation.kind == UPGRADE:
            update = Update(tuple(f.entry for f in collection.features() if f.is_outdated))
        return {"unreadable": apply_update(collection, update, progress)}

    def _collection(self, job: Job) -> Collection:
        collection = self._collections.get(job.operation.collection)
        if collection.scope != job.scope:
            raise NotFound(f"collection {collection.name!r} was deleted")
        return collection

    def _progress(self, name: str) -> Progress:
        last_stage, last_time = "", 0.0

        def progress(stage: str, completed: int, total: int) -> None:
            nonlocal last_stage, last_time
            checkpoint()
            if stage != last_stage or time.monotonic() - last_time > REPORT_SECONDS:
                last_stage, last_time = stage, time.monotonic()
                self._report(name, stage=stage, completed=completed, total=total)

        return progress

    def _report(self, name: str, **fields: Any) -> None:
        self.jobs.update(name, lambda job: replace(job, operation=replace(job.operation, **fields)))
