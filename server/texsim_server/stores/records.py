"""Dataclasses kept in a store as JSON."""

import secrets
import time
from bisect import bisect_right
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter

from texsim.errors import AlreadyExists, NotFound
from texsim_server.serving import limits
from texsim_server.stores.protocol import RecordStore

Record = TypeVar("Record")


def name_by_time() -> str:
    """A new name that sorts after the older ones."""
    return f"{time.time_ns() // 1000:014x}{secrets.token_hex(3)}"


class Records(Generic[Record]):
    """The records of one kind in one scope. `kind` also names them in error messages."""

    def __init__(self, store: RecordStore, scope: str, kind: str, shape: type[Record]) -> None:
        self._store = store
        self._place = (scope, kind)
        self._kind = kind
        self._adapter = _adapter(shape)  # type: ignore[arg-type]
        # Records are frozen, and the same few are read on every call.
        self._parse: Callable[[bytes], Record] = lru_cache(64)(self._adapter.validate_json)

    def find(self, name: str) -> Record | None:
        stored = self._store.record(*self._place, name)
        return None if stored is None else self._parse(stored)

    def get(self, name: str) -> Record:
        record = self.find(name)
        if record is None:
            raise self._missing(name)
        return record

    def names(self, after: str = "") -> list[str]:
        names = self._store.record_names(*self._place)
        return names[bisect_right(names, after) :]

    def all(self, after: str = "") -> list[Record]:
        """In order of name."""
        return self._existing(self.names(after))

    def page(self, size: int, token: str) -> tuple[list[Record], str]:
        """As a call lists them, with the token of the next page."""
        names, token = limits.page(lambda count: self.names(token)[:count], size, str)
        return self._existing(names), token

    def _existing(self, names: Iterable[str]) -> list[Record]:
        return [record for record in map(self.find, names) if record is not None]

    def create(self, name: str, record: Record) -> None:
        if not self._store.swap_record(*self._place, name, None, self._adapter.dump_json(record)):
            raise AlreadyExists(f"{self._kind} {name!r} already exists")

    def put(self, name: str, record: Record) -> None:
        self._store.put_record(*self._place, name, self._adapter.dump_json(record))

    def update(self, name: str, change: Callable[[Record], Record]) -> Record:
        """Apply `change` atomically. It runs again if someone else wrote first."""
        while True:
            old = self._store.record(*self._place, name)
            if old is None:
                raise self._missing(name)
            record = change(self._parse(old))
            if self._store.swap_record(*self._place, name, old, self._adapter.dump_json(record)):
                return record

    def delete(self, name: str) -> None:
        if not self._store.delete_record(*self._place, name):
            raise self._missing(name)

    def _missing(self, name: str) -> NotFound:
        others = ", ".join(self.names()[:10]) or "none"
        return NotFound(f"no {self._kind} is named {name!r}; there are: {others}")


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)
