"""The client's half of the ingest stream: bounded in memory, and resumed after a fault."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Any

import grpc

from texsim.errors import InvalidArgument, TexsimError
from texsim.v1.textures import ItemResult, ItemResults, Outcome
from texsim.wire import MAX_BATCH, MAX_MESSAGE_BYTES, SMALL_BYTES, read
from texsim_client.connection import Connection, Retries, check_request_bytes, request
from texsim_client.inputs import Item

REQUEST_BYTES = 512 * 2**10
WINDOW_BYTES = 48 * 2**20
WINDOW_ITEMS = 4000


@dataclass
class _Batch:
    """One request, and a slot for each item: None for those sent, else why it could not be.

    Encoded messages merge when they are joined, which copies an image less often than protobuf.
    """

    parts: list[bytes]
    slots: list[ItemResult | None] = field(default_factory=list)
    size: int = 0


def ingest(connection: Connection, items: Iterable[Item]) -> Iterator[ItemResult]:
    stream = _Stream(connection)
    try:
        for batch in _batches(connection.collection, items):
            while batch.size > stream.request_bytes and stream.unanswered:
                yield from stream.receive()
            stream.send(batch)
            while stream.is_full():
                yield from stream.receive()
        while stream.unanswered:
            yield from stream.receive()
    finally:
        stream.close()


def _batches(collection: str, items: Iterable[Item]) -> Iterator[_Batch]:
    header = request("Ingest", collection=collection).SerializeToString()
    batch = _Batch([header])
    for item in items:
        try:
            single = request("Ingest", items=[item.load()]).SerializeToString()
            check_request_bytes(len(single), MAX_MESSAGE_BYTES - REQUEST_BYTES)
        except InvalidArgument as error:
            batch.slots.append(ItemResult(item.id, Outcome.FAILED, error.failure))
            continue
        batch.parts.append(single)
        batch.slots.append(None)
        batch.size += len(single)
        if batch.size >= REQUEST_BYTES or len(batch.slots) >= MAX_BATCH:
            yield batch
            batch = _Batch([header])
    if batch.slots:
        yield batch


class _Stream:
    """Keeps each request until it is answered, so that it can be sent again."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._retries = Retries(connection, safe=True)
        self.unanswered: deque[_Batch] = deque()
        self.request_bytes = 0  # the most that the open stream has declared
        self._responses: Any = None

    def _open(self) -> None:
        self._outbox: SimpleQueue[list[bytes] | None] = SimpleQueue()
        for batch in self.unanswered:
            self._outbox.put(batch.parts)
        requests = map(b"".join, iter(self._outbox.get, None))
        self._responses = self._connection._start("Ingest", requests, size=self.request_bytes)

    def send(self, batch: _Batch) -> None:
        """A larger request than was declared needs a new stream, so all must be answered first."""
        if self._responses is None or batch.size > self.request_bytes:
            self.close()
            self.request_bytes = max(SMALL_BYTES, 1 << batch.size.bit_length())
            self._open()
        self.unanswered.append(batch)
        self._outbox.put(batch.parts)

    def is_full(self) -> bool:
        # Two requests are always allowed, so that large images keep more than one core busy.
        return len(self.unanswered) > 2 and (
            sum(batch.size for batch in self.unanswered) > WINDOW_BYTES
            or sum(len(batch.slots) for batch in self.unanswered) > WINDOW_ITEMS
        )

    def receive(self) -> list[ItemResult]:
        while True:
            try:
                response = next(self._responses, None)
                break
            except grpc.RpcError as error:
                self.close()
                self._retries.wait_or_raise(error)
                self._open()
        if response is None:
            raise TexsimError("the server ended the ingest stream early")
        self._retries.reset()
        results = iter(read(ItemResults, response).results)
        return [slot or next(results) for slot in self.unanswered.popleft().slots]

    def close(self) -> None:
        if self._responses is None:
            return
        self._outbox.put(None)
        if self.unanswered:
            self._responses.cancel()
        else:
            with suppress(grpc.RpcError):  # all is stored; waiting lets the call end with OK
                next(self._responses, None)
