"""A collection's ids and metadata in memory, so that a search reads nothing from the store.

Each change to a texture is appended to a list of versions. A table is a length of that list, so a
new one costs only its changes, and an old one stays as it was for the searches that are using it.
"""

import json
import threading
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from texsim_server.collections.metadata import abridged, nfc, shortened, values_of
from texsim_server.serving.cancellation import checkpoint, holding
from texsim_server.stores.protocol import Keys, Page

DELETED = -1  # the key of the version that ends a texture
PARSE_STEP = 10_000
MAX_COLUMNS = 256

Mask = NDArray[np.bool_]


class _Integers:
    """A list that only grows, and that can be read as an array while it does."""

    def __init__(self) -> None:
        self.values = np.empty(0, np.int64)
        self._buffer = self.values

    def extend(self, more: Sequence[int]) -> None:
        start, end = len(self.values), len(self.values) + len(more)
        if end > len(self._buffer):
            self._buffer = np.concatenate([self.values, np.empty(end, np.int64)])
        self._buffer[start:end] = more
        self.values = self._buffer[:end]


class Column:
    """One metadata key's values, as pairs of a version and a value's code."""

    def __init__(self, name: str) -> None:
        self.codes_by_value: dict[str, int] = {}
        self._name = name
        self._versions, self._codes = _Integers(), _Integers()
        self._parsed = 0
        self._parsing = threading.Lock()

    def entries(self, metadata: Sequence[str], length: int) -> tuple[Keys, Keys]:
        """The versions and codes in the first `length` of `metadata`, which is parsed only once."""
        with holding(self._parsing):
            while self._parsed < length:
                checkpoint()
                self._parse(metadata[self._parsed : self._parsed + PARSE_STEP])
            end = np.searchsorted(self._versions.values, length)
            return self._versions.values[:end], self._codes.values[:end]

    def _parse(self, texts: Sequence[str]) -> None:
        versions, codes, known = [], [], self.codes_by_value
        for version, metadata in enumerate(json.loads(f"[{','.join(texts)}]"), self._parsed):
            for value in values_of(metadata.get(self._name, ())):
                versions.append(version)
                codes.append(known.setdefault(shortened(value), len(known)))
        self._versions.extend(versions)
        self._codes.extend(codes)
        self._parsed += len(texts)


class _Versions:
    def __init__(self) -> None:
        self.keys = _Integers()
        self.previous = _Integers()  # the texture's version before this one, or -1
        self.metadata: list[str] = []
        self.latest: dict[str, int] = {}
        self.ids_by_key: dict[int, str] = {}
        self.columns: dict[str, Column] = {}

    def append(self, page: Page) -> None:
        """No id may come twice. `latest` changes last, as readers start from it."""
        start = len(self.metadata)
        self.keys.extend(page.keys)
        self.previous.extend([self.latest.get(id, -1) for id in page.ids])
        self.metadata += map(abridged, page.metadata)
        self.ids_by_key.update(zip(page.keys, page.ids, strict=True))
        self.latest.update(zip(page.ids, range(start, len(self.metadata)), strict=True))


class Table:
    """Immutable. Masks have one place for each version, current or not."""

    def __init__(self, versions: _Versions | None = None, count: int = 0) -> None:
        self._versions = versions or _Versions()
        self._length = len(self._versions.metadata)
        self._count = count

    def __len__(self) -> int:
        return self._count

    def changed(self, page: Page) -> "Table":
        """With these textures set or `DELETED`. Only the newest table can be changed."""
        versions = self._versions
        versions.append(page)
        previous = versions.previous.values[self._length :]
        ended = np.count_nonzero(versions.keys.values[previous[previous >= 0]] != DELETED)
        begun = np.count_nonzero(versions.keys.values[self._length :] != DELETED)
        table = Table(versions, self._count + int(begun - ended))
        return table._compacted() if table._length > 2 * len(table) + 1000 else table

    def _compacted(self) -> "Table":
        keys = self.keys().tolist()
        texts = [self._versions.metadata[at] for at in np.flatnonzero(self.current).tolist()]
        return Table().changed(Page(keys, list(map(self.id_of, keys)), texts))

    @cached_property
    def current(self) -> Mask:
        mask: Mask = self._versions.keys.values[: self._length] != DELETED
        previous = self._versions.previous.values[: self._length]
        mask[previous[previous >= 0]] = False
        return mask

    def keys(self, mask: Mask | None = None) -> Keys:
        chosen = self.current if mask is None else self.current & mask
        return self._versions.keys.values[: self._length][chosen]

    def id_of(self, key: int) -> str:
        return self._versions.ids_by_key[key]

    def key_of(self, id: str) -> int | None:
        version = self._version_of(id)
        key = DELETED if version < 0 else int(self._versions.keys.values[version])
        return None if key == DELETED else key

    def find(self, id: str) -> int | None:
        """The key of an id that may be in any Unicode form."""
        key = self.key_of(id)
        return self.key_of(nfc(id)) if key is None else key

    def metadata_of(self, id: str) -> str:
        """As JSON, which may be `Abridged`. The texture must exist."""
        return self._versions.metadata[self._version_of(id)]

    def _version_of(self, id: str) -> int:
        version = self._versions.latest.get(id, -1)
        while version >= self._length:
            version = int(self._versions.previous.values[version])
        return version

    def having(self, name: str, values: Sequence[str]) -> Mask:
        """The versions whose metadata has one of these values under `name`."""
        column = self._column(name)
        versions, codes = column.entries(self._versions.metadata, self._length)
        wanted = [column.codes_by_value.get(shortened(value), -1) for value in values]
        mask = np.zeros(self._length, bool)
        mask[versions[np.isin(codes, wanted)]] = True
        return mask

    def _column(self, name: str) -> Column:
        columns = self._versions.columns
        if name not in columns and len(columns) >= MAX_COLUMNS:
            columns.clear()  # the names come from clients
        return columns.get(name) or columns.setdefault(name, Column(name))
