"""Stopping work that nobody waits for any more."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from texsim.errors import Cancelled, ResourceExhausted

POLL_SECONDS = 0.1

Result = TypeVar("Result")

# Whether the call or operation that this thread works for still wants its answer.
wanted: ContextVar[Callable[[], bool]] = ContextVar("wanted", default=lambda: True)


def checkpoint() -> None:
    """Long work calls this between steps."""
    if not wanted.get()():
        raise Cancelled("the work was cancelled, or its deadline passed")


@contextmanager
def uninterrupted() -> Iterator[None]:
    """For a few short steps that must not stop half way."""
    outer = wanted.set(lambda: True)
    try:
        yield
    finally:
        wanted.reset(outer)


def result_of(future: Future[Result]) -> Result:
    while not future.done():
        checkpoint()
        wait([future], POLL_SECONDS)
    return future.result()


@contextmanager
def holding(
    lock: "threading.Lock | threading.Semaphore", patience: float = float("inf")
) -> Iterator[None]:
    """Like `with lock`, but the wait can be cancelled, and ends as overload after `patience`."""
    give_up = time.monotonic() + patience
    while not lock.acquire(timeout=POLL_SECONDS):
        checkpoint()
        if time.monotonic() > give_up:
            raise ResourceExhausted("the server is overloaded: try again shortly")
    try:
        yield
    finally:
        lock.release()
