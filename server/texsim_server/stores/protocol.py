"""What a store must do.

A *scope* holds one collection; the scope `SERVER` holds what belongs to none. A texture is named
by its id, and its vectors by a *key*. The key changes whenever the image or a stored vector does,
and is never used again, so an index need only learn which keys came and went.

Every write is durable when it returns, and every method may be called from any thread.
"""

import hashlib
import json
import secrets
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from texsim.errors import FailedPrecondition

SERVER = "server"
ID_BITS, CONTENT_BITS = 16, 47
REVISION_BITS = 47  # few enough for Lua's numbers
NO_VECTOR = b""  # stored in place of a vector that could not be extracted, so as not to try again

Keys = NDArray[np.int64]
Metadata = Mapping[str, str | Sequence[str]]

to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def id_hash(id: str, bits: int = ID_BITS) -> int:
    """The top bits of every key of this texture, so that an id and its keys share a shard."""
    return int.from_bytes(hashlib.sha256(id.encode()).digest()) >> (256 - bits)


def new_key(id: str) -> int:
    """63 bits. The id decides the upper half, so the lowest keys are a repeatable, fair sample."""
    return id_hash(id, 31) << 32 | secrets.randbits(32)


def sample_of_keys(keys: Keys, count: int) -> Keys:
    """The lowest, in order. They are the same on every replica, and seldom change."""
    return np.sort(np.partition(keys, count)[:count] if len(keys) > count else keys)


class SourceFile(NamedTuple):
    """The file that a texture was ingested from, as the client described it."""

    folder: str
    path: str
    size: int
    modified_ns: int


class Row(NamedTuple):
    key: int
    id: str
    digest: str  # SHA-256 of the original; empty if there is none
    byte_count: int
    metadata: Metadata
    source: SourceFile | None = None
    revision: int = 0  # a random number that changes with every write


@dataclass(frozen=True)
class StoredTexture:
    row: Row
    vectors: Mapping[str, bytes] = field(default_factory=dict)  # by feature identity
    original: bytes | None = None


@dataclass(frozen=True)
class Write:
    """Replace the row `old` (None: the id is free) by `new` (None: delete the texture).

    If both have one digest, the stored original and vectors stay, under the new key, and `vectors`
    are laid over them. Otherwise they go, and `original` and `vectors` take their place.
    """

    old: Row | None
    new: Row | None
    vectors: Mapping[str, bytes] = field(default_factory=dict)
    original: bytes | None = None

    @property
    def id(self) -> str:
        row = self.new or self.old
        assert row is not None
        return row.id

    @property
    def keeps_content(self) -> bool:
        return self.old is not None and self.new is not None and self.old.digest == self.new.digest


class Page(NamedTuple):
    """Some of a scope's textures, in columns."""

    keys: Sequence[int]
    ids: Sequence[str]
    metadata: Sequence[str]  # JSON


@dataclass(frozen=True)
class Changes:
    cursor: Hashable
    ids: set[str]  # of the textures that were written or deleted


class LostOriginal(FailedPrecondition):
    """A texture's image file has gone from where the store put it."""


class RecordStore(Protocol):
    def record(self, scope: str, kind: str, name: str) -> bytes | None: ...

    def record_names(self, scope: str, kind: str) -> list[str]:
        """In order of code points."""

    def record_kinds(self, scope: str) -> list[str]: ...

    def put_record(self, scope: str, kind: str, name: str, value: bytes) -> None: ...

    def swap_record(self, scope: str, kind: str, name: str, old: bytes | None, new: bytes) -> bool:
        """Write only if the record is still `old` (None: absent). Says whether it was."""

    def delete_record(self, scope: str, kind: str, name: str) -> bool: ...


class TextureStore(Protocol):
    def write(self, scope: str, writes: Sequence[Write]) -> list[bool]:
        """Apply each write whose id still has the revision of `old`, and say which were applied.

        Each is atomic, with its entry in the change log. No id may come twice. A store may turn
        one down for a passing reason of its own, so the writer reads and tries again.
        """

    def read(
        self, scope: str, ids: Sequence[str], identities: Sequence[str], originals: bool = False
    ) -> dict[str, StoredTexture]:
        """Those that exist, each as it was at one moment, with what it has of these vectors."""

    def rows_by_id(self, scope: str, ids: Sequence[str]) -> dict[str, Row]: ...

    def list_rows(self, scope: str, after: str, limit: int) -> list[Row]:
        """The first whose ids follow `after`, in order of code points."""

    def scan(self, scope: str) -> Iterator[Page]:
        """Every texture, in any order. One written meanwhile may be on two pages, or on none."""

    def count(self, scope: str) -> int: ...


class VectorStore(Protocol):
    """For what derives from originals. It changes no row, and is not logged."""

    def vectors(self, scope: str, identity: str, keys: Sequence[int]) -> dict[int, bytes]: ...

    def put_vectors(self, scope: str, identity: str, vectors: Mapping[int, bytes]) -> None:
        """Keys that are gone are passed over."""

    def keep_vectors(self, scope: str, identities: Sequence[str]) -> None:
        """Delete the vectors of every other identity."""


class ChangeLog(Protocol):
    def cursor(self, scope: str) -> Hashable:
        """The end of the log. Never None; equal only if no write was acknowledged in between."""

    def changes(self, scope: str, cursor: Hashable) -> Changes | None:
        """Every write since `cursor` that a read can see, or None if the log is too short."""


class Leases(Protocol):
    def lease(self, name: str, holder: str, seconds: float) -> bool:
        """Take or renew a right that one holder has at a time. Zero seconds gives it up."""


class Store(RecordStore, TextureStore, VectorStore, ChangeLog, Leases, Protocol):
    shared: bool  # whether other processes may write to it

    def drop_scope(self, scope: str) -> None:
        """Long work, which calls `checkpoint` between its steps and can be started again."""

    def close(self) -> None: ...
