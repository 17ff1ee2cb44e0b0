"""One feature of one collection: its stored vectors, and the index that follows them."""

import shutil
import threading
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from texsim.errors import Unavailable
from texsim.v1 import textures as api
from texsim_features import Feature, Picture, SparseVector, Vector
from texsim_indexes import Index
from texsim_server.collections.config import FeatureEntry
from texsim_server.extraction.executors import Executor, extract_all, in_order
from texsim_server.serving.cancellation import checkpoint, holding
from texsim_server.stores.protocol import Changes, Keys, Store
from texsim_server.stores.vectors import pack, received, unpack, unpack_model

LOAD_BYTES = 16 * 2**20
SCALE_SAMPLE = 128


@dataclass(frozen=True)
class Site:
    """What the spaces of a collection share."""

    store: Store
    executor: Executor
    scope: str
    size: int
    cache: Path

    def originals(self, keys: Sequence[int], found: list[int]) -> Iterator[tuple[bytes, int]]:
        """Arguments for a task on each of these images. Notes in `found` the keys that have one."""
        for key in keys:
            if (image := self.store.original(self.scope, key)) is not None:
                found.append(key)
                yield image, self.size

    def extract(self, features: Sequence[Feature], keys: Sequence[int]) -> list[dict[int, Vector]]:
        """Each feature's vectors of these textures, extracted from their originals and stored."""
        found: list[int] = []
        results = list(in_order(self.executor, extract_all, features, self.originals(keys, found)))
        extracted = []
        for place, feature in enumerate(features):
            vectors = {key: result[place] for key, result in zip(found, results, strict=True)}
            if vectors:
                packed = {key: pack(vector) for key, vector in vectors.items()}
                self.store.put_vectors(self.scope, feature.identity, packed)
            extracted.append(vectors)
        return extracted


class Space:
    def __init__(self, site: Site, entry: FeatureEntry) -> None:
        self.entry = entry
        self.name = entry.name
        self.metric = entry.metric
        self.is_closed = False
        self._site = site
        self._index: Index | None = None
        self._cursor: Hashable = None
        self._reached: Hashable = None  # `_cursor`, but kept while catching up
        self._following = threading.Lock()
        # The index is known to lag while these differ: at first, and after failing to catch up.
        self._lapses, self._lapses_mended = 1, 0
        self._scale: tuple[Hashable, bytes, float] = (None, b"", 1.0)

    @cached_property
    def feature(self) -> Feature | None:
        """None if clients supply the vectors."""
        if self.entry.supplied_as:
            return None
        feature = Feature.parse(self.name)
        if not self.entry.model:
            return feature
        model = self._site.store.record(self._site.scope, "model", self.entry.model)
        if model is None:
            raise Unavailable(f"the model of {self.name} has just been replaced: try again")
        return feature.with_model(unpack_model(model))

    @cached_property
    def identity(self) -> str:
        return self.feature.identity if self.feature else self.entry.supplied_as

    @cached_property
    def _blank(self) -> Vector:
        """The vector of a flat image, which has the length and form of every other."""
        assert self.feature is not None
        return self.feature.extract(Picture(np.zeros((64, 64), np.uint8), self._site.size))

    def accept(self, sent: api.Vector) -> Vector:
        """A client's vector, checked against this feature."""
        if self.feature is None:
            return received(sent, self.metric, self.entry.length, self.entry.sparse)
        return received(sent, self.metric, len(self._blank), isinstance(self._blank, SparseVector))

    def vectors(self, keys: Sequence[int]) -> dict[int, Vector]:
        """Stored vectors. Any that is missing is extracted from its original, and stored.

        That one rule fills a new feature, follows a new version, and mends a texture that was
        ingested while the features were changing.
        """
        site = self._site
        stored = site.store.vectors(site.scope, self.identity, keys)
        vectors = {key: unpack(content) for key, content in stored.items()}
        if self.feature is None or len(stored) == len(keys):
            return vectors
        (extracted,) = site.extract([self.feature], [key for key in keys if key not in stored])
        return vectors | extracted

    @property
    def is_open(self) -> bool:
        return self._index is not None

    def index(self) -> Index:
        """The index, holding every write that has been acknowledged."""
        store = self._site.store
        if self._lapses != self._lapses_mended or (
            store.shared and store.cursor(self._site.scope) != self._cursor
        ):
            self.catch_up()
        assert self._index is not None
        return self._index

    def departed(self) -> list[int]:
        """Keys that have just left the store, and that the index may hold in place of new ones."""
        store, reached = self._site.store, self._reached
        # With a shared store, `index` catches up before every search.
        if store.shared or reached is None:
            return []
        changes = store.changes(self._site.scope, reached)
        return [key for key, present in changes.present.items() if not present] if changes else []

    def catch_up(self) -> None:
        try:
            with holding(self._following):
                lapses = self._lapses
                if self._index is None:
                    self._index = Index(self._site.cache / self.identity, self.metric)
                self._follow(self._index)
                self._lapses_mended = lapses
        except BaseException:
            self._lapses += 1
            raise

    def _follow(self, index: Index) -> None:
        store, scope = self._site.store, self._site.scope
        cursor, self._cursor = self._cursor, None  # if this stops half way, compare every key
        changes = None if cursor is None else store.changes(scope, cursor)
        while True:
            if changes is None:
                cursor = store.cursor(scope)
                stored, indexed = np.sort(store.keys(scope)), np.sort(index.keys())
                added, removed = _lacking(stored, indexed), _lacking(indexed, stored)
            else:
                cursor = changes.cursor
                added = [key for key, present in changes.present.items() if present]
                removed = [key for key, present in changes.present.items() if not present]
            # Adding first means that a replaced texture is never absent: searches pass over old
            # keys. So if one was replaced again meanwhile, its newest version must come first too.
            missed = self._add(index, added)
            later = store.changes(scope, cursor) if missed else None
            if not missed or (later and missed.isdisjoint(later.present)):
                break
            retried = {**dict.fromkeys(removed, False), **later.present} if later else {}
            changes = later and Changes(later.cursor, retried)
        if removed:
            index.remove(np.array(removed, np.int64))
        self._cursor = self._reached = cursor

    def _add(self, index: Index, keys: list[int]) -> set[int]:
        """Gives the keys that have no vector."""
        missed: set[int] = set()
        start, step = 0, 128
        while start < len(keys):
            checkpoint()
            part = keys[start : start + step]
            vectors = self.vectors(part)
            missed.update(set(part) - vectors.keys())
            start += step
            if vectors:
                index.add(np.fromiter(vectors, np.int64), list(vectors.values()))
                step = LOAD_BYTES // len(pack(next(iter(vectors.values()))))
                step = min(max(step, 16), 4096)
        return missed

    def typical_distance(self) -> float:
        """The mean distance between textures: the unit in which features are weighed.

        Keys are hashes, so the lowest are a fair sample, and the same one on every replica.
        """
        index = self.index()
        if self._scale[0] is None or self._scale[0] != self._cursor:
            with holding(self._following):
                keys = index.keys()
                if len(keys) > SCALE_SAMPLE:
                    keys = np.partition(keys, SCALE_SAMPLE)[:SCALE_SAMPLE]
                keys = np.sort(keys)
                _, sample, scale = self._scale
                if keys.tobytes() != sample:
                    total = float(index.distances(keys).sum()) if len(keys) > 1 else 0.0
                    scale = total / (len(keys) * (len(keys) - 1)) if total else 1.0
                self._scale = (self._cursor, keys.tobytes(), scale)
        return self._scale[2]

    def close(self) -> None:
        self.is_closed = True
        if self._index is not None:
            self._index.close()

    def discard(self) -> None:
        """Close, and delete the cached index."""
        self.close()
        identity = self.identity if self.is_open else self.entry.identity
        shutil.rmtree(self._site.cache / identity, ignore_errors=True)


def _lacking(wanted: Keys, held: Keys) -> list[int]:
    """The keys of `wanted` that `held` lacks. Both are sorted."""
    if len(held):
        places = np.searchsorted(held, wanted).clip(max=len(held) - 1)
        wanted = wanted[held[places] != wanted]
    return list(wanted.tolist())
