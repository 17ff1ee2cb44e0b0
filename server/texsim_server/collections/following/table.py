"""A collection's ids and metadata in memory, so that a search reads nothing from the store.

Each change to a texture is appended to a list of versions. A table is a length of that list, so a
new one costs only its changes, and an old one stays as it was for the searches that are using it.
"""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from texsim_indexes.journal import extended
from texsim_server.collections.following.columns import Column, Columns, Integers, Mask
from texsim_server.collections.metadata import abridged, nfc
from texsim_server.stores.protocol import Keys, Page, sample_of_keys

DELETED = -1  # the key of the version that ends a texture


class _Versions:
    def __init__(self) -> None:
        self.keys = np.empty(0, np.int64)
        self.previous = np.empty(0, np.int64)  # the texture's version before this one, or -1
        self.ids: list[str] = []
        self.metadata: list[str] = []
        self.latest: dict[str, int] = {}
        self.ids_by_key: dict[int, str] = {}
        self.columns = Columns(self.metadata)
        self.history = object()

    def append(self, page: Page) -> None:
        """No id may come twice. `latest` changes last, as readers start from it."""
        start = len(self.metadata)
        self.keys = extended(self.keys, np.array(page.keys, np.int64))
        previous = np.array([self.latest.get(id, -1) for id in page.ids], np.int64)
        self.previous = extended(self.previous, previous)
        self.ids += page.ids
        self.metadata += map(abridged, page.metadata)
        self.ids_by_key.update(zip(page.keys, page.ids, strict=True))
        self.latest.update(zip(page.ids, range(start, len(self.metadata)), strict=True))


class Table:
    """Immutable. Masks have one place for each version, current or not."""

    def __init__(self, versions: _Versions | None = None, count: int = 0) -> None:
        self._versions = versions or _Versions()
        self.length = len(self._versions.metadata)
        self.history = self._versions.history  # the same in tables whose versions agree
        self._count = count

    def __len__(self) -> int:
        return self._count

    def changed(self, page: Page) -> "Table":
        """With these textures set or `DELETED`. Only the newest table can be changed."""
        versions = self._versions
        versions.append(page)
        previous = versions.previous[self.length :]
        ended = np.count_nonzero(versions.keys[previous[previous >= 0]] != DELETED)
        begun = np.count_nonzero(versions.keys[self.length :] != DELETED)
        table = Table(versions, self._count + int(begun - ended))
        return table._compacted() if table.length > 2 * len(table) + 1000 else table

    def _compacted(self) -> "Table":
        keys = self.keys().tolist()
        texts = [self._versions.metadata[at] for at in np.flatnonzero(self.current).tolist()]
        return Table().changed(Page(keys, list(map(self.id_of, keys)), texts))

    @cached_property
    def current(self) -> Mask:
        mask: Mask = self._versions.keys[: self.length] != DELETED
        previous = self._versions.previous[: self.length]
        mask[previous[previous >= 0]] = False
        return mask

    def keys(self) -> Keys:
        return self._versions.keys[: self.length][self.current]

    def sample(self, count: int) -> list[str]:
        return list(map(self.id_of, sample_of_keys(self.keys(), count).tolist()))

    def id_of(self, key: int) -> str:
        return self._versions.ids_by_key[key]

    def key_of(self, id: str) -> int | None:
        version = self._version_of(id)
        key = DELETED if version < 0 else int(self._versions.keys[version])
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
        while version >= self.length:
            version = int(self._versions.previous[version])
        return version

    def versions_of(self, ids: Iterable[str]) -> Integers:
        return np.array(list(map(self._version_of, ids)), np.int64)

    def keys_of(self, versions: Integers) -> Keys:
        return self._versions.keys[versions]

    def ids(self) -> list[str]:
        """Of every version."""
        return self._versions.ids[: self.length]

    def column(self, name: str) -> Column:
        return self._versions.columns.column(name, self.length)

    def key_names(self) -> list[str]:
        """Every metadata key, and perhaps some that no current version has."""
        return self._versions.columns.names(self.length)

    def has_key(self, name: str) -> bool:
        versions = self.column(name).versions
        return bool(self.current[versions[-100:]].any() or self.current[versions].any())
