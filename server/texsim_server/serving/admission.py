"""How much one server takes on at a time: calls, and the bytes that large ones hold."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from texsim.errors import ResourceExhausted, Unavailable
from texsim.wire import SMALL_BYTES
from texsim_server.serving.cancellation import POLL_SECONDS, checkpoint
from texsim_server.serving.precedence import searches

PATIENCE_SECONDS = 20


class Busy(ResourceExhausted):
    """Refuses a call that has not begun."""


class Admission:
    def __init__(self, max_calls: int, max_bytes: int) -> None:
        self.max_calls = max_calls
        self.max_bytes = max_bytes
        self.calls = 0
        self.guest_calls = 0
        self.waiting_calls = 0
        self.bytes = 0
        self.changed = threading.Condition(threading.Lock())
        self.is_draining = False


class Call:
    """One call's place on the server, and its share of the memory, until `end`.

    Guests, whose keys anyone may have, get at most half of the places.
    """

    def __init__(self, admission: Admission, key: str = "", is_guest: bool = False) -> None:
        with admission.changed:
            is_crowded = is_guest and 2 * admission.guest_calls >= admission.max_calls
            if is_crowded or admission.calls >= admission.max_calls:
                raise Busy(f"the server is busy with {admission.calls} calls: try again shortly")
            admission.calls += 1
            admission.guest_calls += is_guest
        self.admission = admission
        self.key = key
        self.is_guest = is_guest
        self._held = 0
        self._has_ended = False

    def reserve(self, size: int, *, wait: bool = False) -> None:
        """Raise the share to `size` bytes. Wait only for bytes that are not in memory yet."""
        admission = self.admission
        size = min(size, admission.max_bytes)
        if size <= max(self._held, SMALL_BYTES):
            return
        give_up = time.monotonic() + PATIENCE_SECONDS
        with admission.changed:
            while admission.bytes + size - self._held > admission.max_bytes:
                if not wait or time.monotonic() > give_up:
                    raise ResourceExhausted(
                        "the server is overloaded with large requests: try again shortly"
                    )
                admission.changed.wait(POLL_SECONDS)
                checkpoint()
            if not self._has_ended:  # a stream's reader may outlive it
                admission.bytes += size - self._held
                self._held = size

    def end(self) -> None:
        with self.admission.changed:
            self._has_ended = True
            self.admission.calls -= 1
            self.admission.guest_calls -= self.is_guest
            if self._held:
                self.admission.bytes -= self._held
                self.admission.changed.notify_all()


current_call: ContextVar[Call | None] = ContextVar("current_call", default=None)


def reserve(size: int, *, wait: bool = False) -> None:
    """For the call that this thread serves, if any. Call it before loading something large."""
    if call := current_call.get():
        call.reserve(size, wait=wait)


@contextmanager
def long_wait() -> Iterator[None]:
    """For a call that waits for an index. An eighth of the places stay free for writes."""
    call = current_call.get()
    if call is None:
        yield
        return
    admission = call.admission
    with admission.changed:
        if admission.waiting_calls >= admission.max_calls - admission.max_calls // 8:
            raise Unavailable(
                f"{admission.waiting_calls} calls are already waiting for features to be "
                "extracted or indexed: try again when that is done"
            )
        admission.waiting_calls += 1
    try:
        with searches.paused():
            yield
    finally:
        with admission.changed:
            admission.waiting_calls -= 1


def current_key() -> str:
    call = current_call.get()
    return call.key if call else ""


def is_guest() -> bool:
    call = current_call.get()
    return call is not None and call.is_guest


def is_draining() -> bool:
    """Whether the server is stopping, so that a stream should take no more requests."""
    call = current_call.get()
    return call is not None and call.admission.is_draining
