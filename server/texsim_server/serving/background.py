"""A thread that works until the server closes."""

import threading
from collections.abc import Callable

from texsim_server.serving.cancellation import wanted


class Background:
    """Once started, runs `work`. Closing sets `stopping`, and cancels at the next checkpoint."""

    def __init__(self, name: str, work: Callable[[], None]) -> None:
        self.stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(work,), name=name, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self.stopping.set()
        self._thread.join()

    def _run(self, work: Callable[[], None]) -> None:
        wanted.set(lambda: not self.stopping.is_set())
        work()
