"""An index's latest snapshot, and the background work that keeps it fast and saved."""

import ctypes
import logging
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from threading import Lock

from texsim_indexes import building, journal, saving
from texsim_indexes.layout import Layout
from texsim_indexes.rows import Rows
from texsim_indexes.searcher import Searcher
from texsim_indexes.snapshot import Snapshot
from texsim_numerics.vectors import Metric

RETRY_SECONDS = 30

log = logging.getLogger(__name__)

# One thread serves every index of a process, so maintenance never takes more than a core.
_worker = ThreadPoolExecutor(1, "texsim-index")

# glibc would keep the memory of old copies of the inverted file. Other C libraries lack this call.
_release_free_memory = getattr(ctypes.CDLL(None), "malloc_trim", lambda _: 0)


class Maintenance:
    """Anyone may read `snapshot`. To change it, hold `writing` and call `commit`."""

    def __init__(self, folder: Path, metric: Metric) -> None:
        self.rows_path, self._draft_path = folder / "rows", folder / "rows.new"
        self._saved_path = folder / "trained.npz"
        self.writing = Lock()
        self.closed = False
        self._working = Lock()  # held for a whole step of maintenance; taken before `writing`
        self._task: Future[None] | None = None
        self._retry_at = 0.0
        try:
            journal.delete(self._draft_path)
            (folder / "sketch.npz").unlink(missing_ok=True)  # version 0.1 saved its codes there
            rows = Rows.of(*journal.Journal.load(self.rows_path, metric))
            searcher = saving.load(rows, self._saved_path)
        except (OSError, ValueError):
            searcher = Searcher(Rows.of(journal.Journal(self.rows_path, Layout(metric, False, 1))))
        self._checked_at = self._saved_at = len(searcher.rows.keys)
        with self.writing:
            self.commit(searcher)

    def commit(self, searcher: Searcher) -> None:
        self.snapshot = Snapshot(searcher)
        if self._task is None and self._next_step():
            self._task = _worker.submit(self._work)

    def settle(self) -> None:
        while task := self._task:
            with suppress(CancelledError):
                task.result()

    def close(self) -> None:
        with self.writing:
            self.closed = True
            if self._task and self._task.cancel():
                self._task = None
        with self._working:
            if len(self.snapshot.searcher.rows.keys) != self._saved_at:
                self._save()

    def _next_step(self) -> Callable[[Searcher], None] | None:
        searcher = self.snapshot.searcher
        slots = len(searcher.rows.keys)
        if self.closed or time.monotonic() < self._retry_at:
            return None
        if building.needs_training(searcher) or building.needs_compaction(searcher.rows):
            return self._rebuild
        if building.needs_extension(searcher):
            return self._extend_inverted_file
        if searcher.effort and slots - self._checked_at > 500 + slots // 64:
            return self._check_recall
        return None

    def _work(self) -> None:
        """Do one step, and then queue behind the other indexes for the next."""
        try:
            with self._working, suppress(CancelledError):
                if step := self._next_step():
                    step(self.snapshot.searcher)
        except Exception:  # searches are still right, only slower
            log.exception("could not rebuild %s", self.rows_path.parent)
            self._retry_at = time.monotonic() + RETRY_SECONDS
        _release_free_memory(0)
        with self.writing:
            self._task = _worker.submit(self._work) if self._next_step() else None

    def _checkpoint(self) -> None:
        if self.closed:
            raise CancelledError

    def _rebuild(self, base: Searcher) -> None:
        rows = base.rows
        try:
            if building.needs_compaction(rows):
                rows = building.compacted(rows, self._draft_path, self._checkpoint)
            self._install(building.trained(rows, self._checkpoint), base.rows)
        finally:
            journal.delete(self._draft_path)
        self._checked_at = len(rows.keys)
        self._save()

    def _install(self, built: Searcher, before: Rows) -> None:
        """Catch up with the writes made meanwhile, holding writers back only for the last few."""
        for is_last in (False, False, True):
            with self.writing if is_last else nullcontext():
                now = self.snapshot.searcher.rows
                if now.journal is not before.journal:
                    raise CancelledError  # the index was emptied, and began again
                built, before = building.caught_up(built, before, now, self._checkpoint), now
                if is_last:
                    if built.rows.journal is not now.journal:
                        built.rows.journal.rename(self.rows_path)
                    self.snapshot.searcher = built

    def _extend_inverted_file(self, base: Searcher) -> None:
        assert base.inverted_file
        file = base.inverted_file.extended(base.points, base.rows.alive, self._checkpoint)
        with self.writing:
            if self.snapshot.searcher.inverted_file is base.inverted_file:
                self.snapshot.searcher = replace(self.snapshot.searcher, inverted_file=file)

    def _check_recall(self, base: Searcher) -> None:
        first, self._checked_at = self._checked_at, len(base.rows.keys)
        if building.has_poor_recall(base, first, self._checkpoint):
            self._rebuild(base)
        elif len(base.rows.keys) > self._saved_at * 9 / 8:
            self._save()

    def _save(self) -> None:
        searcher = self.snapshot.searcher
        self._saved_at = len(searcher.rows.keys)
        if searcher.trained_at:
            saving.save(searcher, self._saved_path)
        else:
            with suppress(OSError):
                self._saved_path.unlink()
