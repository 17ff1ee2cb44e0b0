"""Lets the description of one image use a second core, when somebody is waiting for it."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

First = TypeVar("First")
Second = TypeVar("Second")

_is_allowed = ContextVar("is_allowed", default=False)
_thread = ThreadPoolExecutor(1, "spare-core")


@contextmanager
def using_spare_core() -> Iterator[None]:
    """Not for bulk work, where every core has an image of its own."""
    token = _is_allowed.set(True)
    try:
        yield
    finally:
        _is_allowed.reset(token)


def side_by_side(first: Callable[[], First], second: Callable[[], Second]) -> tuple[First, Second]:
    """Both results. `second` goes to the spare core, unless that stays busy with another image."""
    if not _is_allowed.get():
        return first(), second()
    future = _thread.submit(second)
    result = first()
    return result, second() if future.cancel() else future.result()
