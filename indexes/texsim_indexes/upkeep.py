"""An index's current snapshot, and the background work that keeps it fast and saved."""

import ctypes
import logging
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from threading import Lock

from texsim_indexes import building, saving
from texsim_indexes.rows import Rows
from texsim_indexes.snapshot import Snapshot

RETRY_SECONDS = 30

log = logging.getLogger(__name__)

# One thread serves every index of a process, so upkeep never takes more than a core.
_worker = ThreadPoolExecutor(1, "texsim-index")

# glibc would keep the memory of old copies of the cells: 150 bytes a row. Others lack this call.
_release_free_memory = getattr(ctypes.CDLL(None), "malloc_trim", lambda _: 0)


class Upkeep:
    """Anyone may read `snapshot`. To change it, hold `writing` and call `publish`."""

    def __init__(self, folder: Path, metric: str) -> None:
        self.rows_path, self._sketch_path = folder / "rows", folder / "sketch.npz"
        self.writing = Lock()
        self.closed = False
        self._working = Lock()  # held for a whole step of upkeep; taken before `writing`
        self._saving = Lock()
        self._task: Future[None] | None = None
        self._retry_at = 0.0
        self._degraded = self._unsaved = False
        self.snapshot = self._load(metric)
        self._audited_at = self.snapshot.rows.changes if self.snapshot else 0
        with self.writing:
            self._schedule()

    def publish(self, snapshot: Snapshot) -> None:
        self.snapshot, self._unsaved = snapshot, True
        self._schedule()

    def settle(self) -> None:
        while task := self._task:
            with suppress(CancelledError):
                task.result()

    def rebuild(self) -> None:
        with self._working, suppress(CancelledError):
            self._checkpoint()
            self._degraded = False
            if self.snapshot:
                self._rebuild(self.snapshot)

    def degrade(self) -> None:
        with self._working, self._saving, self.writing:
            if self.snapshot and self.snapshot.rows.live:
                self._degraded = True
                self.snapshot = building.degraded(self.snapshot.rows)

    def save(self) -> None:
        with self._saving:
            with self.writing:
                snapshot = self.snapshot if self._unsaved and not self._degraded else None
                self._unsaved = False
            try:
                if snapshot:
                    saving.save(snapshot, self._sketch_path)
            except OSError as error:
                self._unsaved = not self.closed
                log.warning("could not save %s: %s", self._sketch_path, error)

    def close(self) -> None:
        with self.writing:
            self.closed = True
            if self._task and self._task.cancel():
                self._task = None
        with self._working:
            self.save()

    def _load(self, metric: str) -> Snapshot | None:
        try:
            for path in (self.rows_path, self._sketch_path):
                path.with_suffix(".new").unlink(missing_ok=True)
            rows = Rows.load(self.rows_path)
        except (OSError, ValueError):
            return None
        if rows.layout.metric != metric:
            return None
        return saving.load(rows, self._sketch_path)

    def _due(self) -> Callable[[Snapshot], None] | None:
        snapshot = self.snapshot
        if snapshot is None or self.closed or self._degraded or time.monotonic() < self._retry_at:
            return None
        if building.outgrown(snapshot) or building.wasteful(snapshot.rows):
            return self._rebuild
        if building.cells_lag(snapshot):
            return self._extend_cells
        if snapshot.sketch and snapshot.rows.changes - self._audited_at > snapshot.rows.live / 8:
            return self._audit
        return None

    def _schedule(self) -> None:
        if self._task is None and self._due():
            self._task = _worker.submit(self._work)

    def _work(self) -> None:
        """Do one step, and then queue behind the other indexes for the next."""
        try:
            with self._working:
                if (step := self._due()) and self.snapshot:
                    step(self.snapshot)
        except CancelledError:
            pass
        except Exception:  # searches are still right, only slower
            log.exception("could not rebuild %s", self.rows_path.parent)
            self._retry_at = time.monotonic() + RETRY_SECONDS
        _release_free_memory(0)
        with self.writing:
            self._task = _worker.submit(self._work) if self._due() else None

    def _checkpoint(self) -> None:
        if self.closed:
            raise CancelledError

    def _rebuild(self, base: Snapshot) -> None:
        rows, draft = base.rows, self.rows_path.with_suffix(".new")
        try:
            if building.wasteful(rows):
                rows = building.compacted(rows, draft, self._checkpoint)
            self._swap(building.built(rows, self._checkpoint), base.rows, draft)
        finally:
            draft.unlink(missing_ok=True)
        self.save()

    def _swap(self, built: Snapshot, before: Rows, draft: Path) -> None:
        """Catch up with the writes made meanwhile, holding writers back only for the last few."""
        self._audited_at = built.rows.changes
        for last in (False, False, True):
            with self.writing if last else nullcontext():
                now = self._rows_since(before)
                built, before = building.caught_up(built, before, now, self._checkpoint), now
                if last:
                    if built.rows.journal is not now.journal:
                        draft.replace(self.rows_path)
                    self.publish(built)

    def _rows_since(self, before: Rows) -> Rows:
        snapshot = self.snapshot
        if snapshot is None or snapshot.rows.journal is not before.journal:
            raise CancelledError  # the index was emptied, and began again with other vectors
        return snapshot.rows

    def _extend_cells(self, base: Snapshot) -> None:
        assert base.cells
        assert base.sketch
        cells = base.cells.covering(base.sketch, base.rows.alive, self._checkpoint)
        if building.strayed(replace(base, cells=cells), base.cells.end, self._checkpoint):
            self._rebuild(base)
            return
        with self.writing:
            if self.snapshot and self.snapshot.cells is base.cells:
                self.publish(replace(self.snapshot, cells=cells))

    def _audit(self, base: Snapshot) -> None:
        self._audited_at = base.rows.changes
        if building.drifted(base, self._checkpoint):
            self._rebuild(base)
        else:
            self.save()
