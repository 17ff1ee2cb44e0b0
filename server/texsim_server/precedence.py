"""Searches go before bulk work. Both need the GIL and the cores, so this is one state a process."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

RECENT_SECONDS = 0.1
# However many searches there are, bulk work runs for a turn after each pause.
LONGEST_PAUSE_SECONDS = 0.003
TURN_SECONDS = 0.0003


class _Searches:
    def __init__(self) -> None:
        self._running = 0
        self._last_ended = -RECENT_SECONDS
        self._changed = threading.Condition(threading.Lock())
        self._turn = threading.local()

    @contextmanager
    def running(self) -> Iterator[None]:
        with self._changed:
            self._running += 1
        try:
            yield
        finally:
            with self._changed:
                self._running -= 1
                self._last_ended = time.monotonic()
                self._changed.notify_all()

    def are_arriving(self) -> bool:
        return self._running > 0 or time.monotonic() - self._last_ended < RECENT_SECONDS

    def give_way(self) -> None:
        """Loops of bulk work in Python call this often."""
        if self._running and time.monotonic() > getattr(self._turn, "ends", 0):
            with self._changed:
                self._changed.wait_for(lambda: not self._running, LONGEST_PAUSE_SECONDS)
            self._turn.ends = time.monotonic() + TURN_SECONDS


searches = _Searches()
