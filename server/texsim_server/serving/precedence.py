"""Searches go before bulk work. Both need the GIL and the cores, so this is one state a process."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

RECENT_SECONDS = 0.05
# While searches are arriving, bulk work in Python alternates between these.
TURN_SECONDS = 0.0004
PAUSE_SECONDS = 0.002


class _Searches:
    def __init__(self) -> None:
        self._running: set[int] = set()  # threads
        self._last_ended = -RECENT_SECONDS
        self._turn = threading.local()

    @contextmanager
    def running(self) -> Iterator[None]:
        self._running.add(threading.get_ident())
        try:
            yield
        finally:
            self._last_ended = time.monotonic()
            self._running.discard(threading.get_ident())

    @contextmanager
    def paused(self) -> Iterator[None]:
        """A search that is waiting for bulk work must not slow it down."""
        this_search = self._running & {threading.get_ident()}
        self._running -= this_search
        try:
            yield
        finally:
            self._running |= this_search

    def are_arriving(self) -> bool:
        return bool(self._running) or time.monotonic() - self._last_ended < RECENT_SECONDS

    def give_way(self) -> None:
        """Loops of bulk work call this often."""
        if self.are_arriving() and time.monotonic() > getattr(self._turn, "ends", 0):
            time.sleep(PAUSE_SECONDS)
            self._turn.ends = time.monotonic() + TURN_SECONDS


searches = _Searches()
