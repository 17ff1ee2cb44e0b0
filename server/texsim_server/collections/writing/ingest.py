"""The ingest stream: check, extract side by side, commit in order and in groups."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial
from itertools import groupby, islice
from typing import ClassVar

from texsim.errors import Failure, NotFound, Unavailable
from texsim.v1.textures import IngestItem, IngestRequest, ItemResults
from texsim_features import Vector
from texsim_server.collections.collection import Collection
from texsim_server.collections.writing.items import CheckedItem, checked_item
from texsim_server.collections.writing.writes import Edit, commit
from texsim_server.extraction.executors import extract_all
from texsim_server.serving import limits
from texsim_server.serving.admission import is_draining
from texsim_server.serving.cancellation import POLL_SECONDS, checkpoint, result_of
from texsim_server.serving.failures import item_failure
from texsim_server.serving.precedence import searches
from texsim_server.stores.vectors import pack

READ_AHEAD_BYTES = 32 * 2**20  # shared between the open streams
READ_AHEAD_ITEMS = 1000
GROUP = 8  # requests that share a commit if they have arrived, extracted yet or not
GROUP_BYTES = 4 * 2**20  # a larger group would hold most of a client's window, and idle the cores
LINGER_SECONDS = 1  # for a request that may be on its way when the server starts to drain


@dataclass
class _Item:
    id: str
    checked: CheckedItem | Failure
    extraction: Future[list[Vector]] | None = None


@dataclass
class _Batch:
    """The items of one request."""

    collection: Collection
    identities: list[str]  # of the features being extracted
    items: list[_Item]
    size: int = 0

    def is_ready(self) -> bool:
        return all(item.extraction is None or item.extraction.done() for item in self.items)

    def abandon(self) -> None:
        for item in self.items:
            if item.extraction:
                item.extraction.cancel()


def ingest(
    find: Callable[[str], Collection], requests: Iterator[IngestRequest]
) -> Iterator[ItemResults]:
    """One response for each request. A client may wait for each before it sends the next."""
    queue = _ReadAhead(_start(find(request.collection), request.items) for request in requests)
    try:
        while batches := queue.take():
            for collection, group in groupby(batches, lambda batch: batch.collection):
                results = _commit(collection, list(group))
                if find(collection.name) is not collection:
                    raise NotFound(f"collection {collection.name!r} was deleted during the ingest")
                yield from results
    finally:
        queue.close()


def _start(collection: Collection, sent: Sequence[IngestItem]) -> _Batch:
    limits.check_count(sent, "items in a request")
    features = collection.features()
    extractors = [feature.extractor for feature in features if feature.extractor]
    batch = _Batch(collection, [extractor.identity for extractor in extractors], [])
    for item in sent:
        searches.give_way()
        if item.image:
            checkpoint()  # raw pixels take time to encode
        try:
            batch.items.append(_Item(item.id, checked_item(item, features)))
        except Exception as error:
            batch.items.append(_Item(item.id, item_failure(error)))

    with_images = [item.id for item in sent if item.image]
    stored = collection.rows_by_id(with_images) if with_images else {}
    for pending in batch.items:
        checked, row = pending.checked, stored.get(pending.id)
        if isinstance(checked, CheckedItem):
            batch.size += checked.size
            if checked.original is not None and (row is None or row.digest != checked.digest):
                pending.extraction = collection.executor.submit(
                    extract_all, extractors, checked.original, collection.size
                )
    return batch


def _commit(collection: Collection, batches: Sequence[_Batch]) -> list[ItemResults]:
    edits = [_edit(item, batch.identities) for batch in batches for item in batch.items]
    supplied = [entry.supplied_as for entry in collection.config.features if entry.supplied_as]
    results = iter(commit(collection, edits, supplied))
    return [ItemResults(list(islice(results, len(batch.items)))) for batch in batches]


def _edit(item: _Item, identities: Sequence[str]) -> Edit:
    if isinstance(item.checked, Failure):
        return Edit(item.id, item.checked)
    vectors = {}
    try:
        if item.extraction:
            vectors = dict(zip(identities, map(pack, result_of(item.extraction)), strict=True))
    except Exception as error:
        failure = item_failure(error)
        error.__traceback__ = None  # with the future it makes a cycle, which would hold the image
        return Edit(item.id, failure)
    return Edit(item.id, partial(item.checked.decide, vectors))


def _stopping() -> Unavailable:
    return Unavailable("the server is stopping: send what it has not answered again")


class _ReadAhead:
    """Starts batches on a thread of its own, a bounded amount ahead of the commits."""

    _open: ClassVar[set["_ReadAhead"]] = set()

    def __init__(self, batches: Iterator[_Batch]) -> None:
        self._waiting: deque[_Batch] = deque()
        self._taken: list[_Batch] = []
        self._changed = threading.Condition()
        self._error: Exception | None = None
        self._ended = self._closed = False
        self._open.add(self)
        run = copy_context().run
        threading.Thread(target=run, args=(self._read, batches), name="ingest", daemon=True).start()

    def _read(self, batches: Iterator[_Batch]) -> None:
        try:
            for batch in batches:
                with self._changed:
                    self._waiting.append(batch)
                    self._changed.notify_all()
                    self._changed.wait_for(lambda: self._closed or self._has_room())
                    if self._closed:
                        return batch.abandon()
                if is_draining():
                    raise _stopping()
        except Exception as error:
            with self._changed:
                self._error = None if self._closed else error
        finally:
            with self._changed:
                self._ended = True
                self._changed.notify_all()

    def _has_room(self) -> bool:
        return (
            sum(batch.size for batch in self._waiting) < READ_AHEAD_BYTES / len(self._open)
            and sum(len(batch.items) + 1 for batch in self._waiting) < READ_AHEAD_ITEMS
        )

    def take(self) -> list[_Batch]:
        """The next few batches, and those behind them that are ready too. Empty at the end."""
        give_up = time.monotonic() + LINGER_SECONDS
        with self._changed:
            while not self._changed.wait_for(lambda: self._waiting or self._ended, POLL_SECONDS):
                checkpoint()
                if not is_draining():
                    give_up = time.monotonic() + LINGER_SECONDS
                elif time.monotonic() > give_up:
                    raise _stopping()
            self._taken = []
            while self._waiting and (self._group_has_room() or self._waiting[0].is_ready()):
                self._taken.append(self._waiting.popleft())
            self._changed.notify_all()
            if not self._taken and self._error:
                raise self._error
            return self._taken

    def _group_has_room(self) -> bool:
        return len(self._taken) < GROUP and sum(batch.size for batch in self._taken) < GROUP_BYTES

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._error = None  # its traceback leads back here, and to the images
            self._open.discard(self)
            self._changed.notify_all()
            for batch in (*self._taken, *self._waiting):
                batch.abandon()
