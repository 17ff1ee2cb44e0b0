"""Where work on images runs: this process's threads, or a Dask cluster."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Protocol, TypeVar

from texsim_features import Feature, Region, Vector
from texsim_features.feature import picture_for
from texsim_server.serving.cancellation import checkpoint, result_of
from texsim_server.serving.precedence import RECENT_SECONDS, searches

Result = TypeVar("Result")


class Executor(Protocol):
    @property
    def workers(self) -> int:
        """How many tasks run at once."""

    def submit(
        self, task: Callable[..., Result], features: Sequence[Feature], *arguments: Any
    ) -> Future[Result]:
        """Run `task(features, *arguments)`, a module-level function.

        The features stand apart so that their models need travel to a worker only once.
        """

    def close(self) -> None: ...


class LocalExecutor:
    def __init__(self, workers: int) -> None:
        self.workers = workers
        self._pool = ThreadPoolExecutor(workers, "extract")
        self._running = 0
        self._changed = threading.Condition()

    def submit(
        self, task: Callable[..., Result], features: Sequence[Feature], *arguments: Any
    ) -> Future[Result]:
        return self._pool.submit(self._in_turn, task, features, *arguments)

    def _in_turn(self, task: Callable[..., Result], *arguments: Any) -> Result:
        """While searches are arriving, one core is left to them."""
        with self._changed:
            while self._running >= max(self.workers - searches.are_arriving(), 1):
                self._changed.wait(RECENT_SECONDS)
            self._running += 1
        try:
            return task(*arguments)
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


def use_one_thread_a_task() -> None:
    """Images run side by side, so a library's own threads would only compete with them."""
    import cv2
    from threadpoolctl import threadpool_limits

    cv2.setNumThreads(1)
    threadpool_limits(1, user_api="blas")


def in_order(
    executor: Executor,
    task: Callable[..., Result],
    features: Sequence[Feature],
    arguments: Iterable[tuple[Any, ...]],
) -> Iterator[Result]:
    """The task's result for each tuple of arguments, with a bounded number in flight."""
    running: deque[Future[Result]] = deque()
    try:
        for these in arguments:
            checkpoint()
            running.append(executor.submit(task, features, *these))
            if len(running) > 2 * executor.workers:
                yield result_of(running.popleft())
        while running:
            yield result_of(running.popleft())
    finally:
        for future in running:
            future.cancel()


def extract_all(
    features: Sequence[Feature], image: bytes, size: int, region: Region | None = None
) -> list[Vector]:
    """Decode once, and share the pyramid between the features."""
    picture = picture_for(features, image, size, region)
    return [feature.extract(picture) for feature in features]
