"""What a store must do.

A *scope* holds one collection; the scope `SERVER` holds what belongs to none. A texture is named
by its id, and each version of it by a *key*: a 63-bit hash of its id and content. What a key
names never changes, so indexes and caches need only learn which keys came and went.

Every write is durable when it returns, and every method may be called from any thread.
"""

import hashlib
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

SERVER = "server"
ID_BITS, CONTENT_BITS = 16, 47

Keys = NDArray[np.int64]


def id_hash(id: str) -> int:
    """The top `ID_BITS` of every key of this texture, so that an id and its keys share a shard."""
    return int.from_bytes(hashlib.sha256(id.encode()).digest()) >> (256 - ID_BITS)


def key_of(id: str, content: Iterable[bytes]) -> int:
    digest = hashlib.sha256()
    for part in (id.encode(), *content):
        digest.update(len(part).to_bytes(8) + part)
    return id_hash(id) << CONTENT_BITS | int.from_bytes(digest.digest()) >> (256 - CONTENT_BITS)


@dataclass(frozen=True)
class Row:
    key: int
    id: str
    digest: str  # SHA-256 of the original; empty if there is none
    byte_count: int
    metadata: Mapping[str, str]


@dataclass(frozen=True)
class Write:
    row: Row
    original: bytes | None
    vectors: Mapping[str, bytes]  # by feature identity


@dataclass(frozen=True)
class Changes:
    cursor: Hashable
    present: Mapping[int, bool]  # for each key that came or went, whether it is there now


class Store(Protocol):
    shared: bool  # whether other processes may write to it

    def record(self, scope: str, kind: str, name: str) -> bytes | None: ...

    def record_names(self, scope: str, kind: str) -> list[str]:
        """In order of code points."""

    def record_kinds(self, scope: str) -> list[str]: ...

    def put_record(self, scope: str, kind: str, name: str, value: bytes) -> None: ...

    def swap_record(self, scope: str, kind: str, name: str, old: bytes | None, new: bytes) -> bool:
        """Write only if the record is still `old` (None: absent). Says whether it was."""

    def delete_record(self, scope: str, kind: str, name: str) -> bool: ...

    def put_textures(self, scope: str, writes: Sequence[Write]) -> list[int | None]:
        """Upsert by id, in order, each with its original and vectors or not at all.

        Gives the key that each id had before. Writing the key it already has changes nothing.
        """

    def delete_textures(self, scope: str, ids: Sequence[str]) -> list[bool]: ...

    def rows_by_id(self, scope: str, ids: Sequence[str]) -> dict[str, Row]: ...

    def rows_by_key(self, scope: str, keys: Sequence[int]) -> dict[int, Row]: ...

    def list_rows(self, scope: str, after: str, limit: int) -> list[Row]:
        """The first whose ids follow `after`, in order of code points."""

    def count(self, scope: str) -> int: ...

    def keys(self, scope: str) -> Keys: ...

    def keys_labelled(self, scope: str, label: str, value: str) -> Keys:
        """Of the textures whose metadata has this entry."""

    def original(self, scope: str, key: int) -> bytes | None: ...

    def vectors(self, scope: str, identity: str, keys: Sequence[int]) -> dict[int, bytes]: ...

    def put_vectors(self, scope: str, identity: str, vectors: Mapping[int, bytes]) -> None:
        """Keys that are gone are passed over."""

    def keep_vectors(self, scope: str, identities: Sequence[str]) -> None:
        """Delete the vectors of every other identity."""

    def cursor(self, scope: str) -> Hashable:
        """Now, in the scope's history of textures. Never None; equal only if nothing changed."""

    def changes(self, scope: str, cursor: Hashable) -> Changes | None:
        """What has happened since `cursor`, or None if that is too long ago to tell."""

    def drop_scope(self, scope: str) -> None: ...

    def lease(self, name: str, holder: str, seconds: float) -> bool:
        """Take or renew a right that one holder has at a time. Zero seconds gives it up."""

    def close(self) -> None: ...
