"""One feature of one collection: what extracts its vectors, and its index."""

import logging
import shutil
import threading
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from texsim.errors import Unavailable
from texsim.v1 import textures as api
from texsim_features import Feature, Picture, SparseVector, Vector
from texsim_features.feature import StaleModel
from texsim_indexes import Index, Snapshot
from texsim_server.collections.config import MODEL, Config, FeatureEntry
from texsim_server.stores.protocol import RecordStore
from texsim_server.stores.vectors import received, unpack_model

SCALE_SAMPLE = 128

log = logging.getLogger(__name__)


class StoredFeature:
    def __init__(
        self, entry: FeatureEntry, config: Config, store: RecordStore, cache: Path
    ) -> None:
        self.entry = entry
        self.name = entry.name
        self.metric = entry.metric
        self.is_closed = False
        self.opening = threading.Lock()  # held while its index is being filled
        self._scope, self._size = config.scope, config.size
        self._store = store
        self._cache = cache
        self._index: Index | None = None
        self._scale = (b"", 1.0)  # a sample of keys, and their typical distance

    @cached_property
    def extractor(self) -> Feature | None:
        """None if clients supply the vectors."""
        if self.entry.supplied_as:
            return None
        feature = Feature.parse(self.name)
        if not self.entry.model:
            return feature
        model = self._store.record(self._scope, MODEL, self.entry.model)
        if model is None:
            raise self.removed()
        try:
            return feature.with_stored_model(unpack_model(model))
        except StaleModel as error:
            log.warning("using the shipped model: %s", error, extra={"feature": self.name})
            return feature

    @cached_property
    def identity(self) -> str:
        return self.extractor.identity if self.extractor else self.entry.supplied_as

    @property
    def is_outdated(self) -> bool:
        """Whether the stored vectors come from another version of the feature."""
        return self.identity != self.entry.identity

    @property
    def current_entry(self) -> FeatureEntry:
        """The entry for today's vectors, without a model trained for another version."""
        is_trained = self.extractor is not None and self.extractor.fitted is not None
        return replace(
            self.entry, identity=self.identity, model=self.entry.model if is_trained else ""
        )

    @cached_property
    def _blank(self) -> Vector:
        """The vector of a flat image, which has the length and form of every other."""
        assert self.extractor is not None
        return self.extractor.extract(Picture(np.zeros((64, 64), np.uint8), self._size))

    def accept(self, sent: api.Vector) -> Vector:
        """A client's vector, checked against this feature."""
        if self.extractor is None:
            return received(sent, self.metric, self.entry.length, self.entry.sparse)
        return received(sent, self.metric, len(self._blank), isinstance(self._blank, SparseVector))

    @property
    def index(self) -> Index:
        """For the follower, which writes to it. Searches use a snapshot."""
        if self._index is None:
            if self.is_closed:
                raise self.removed()
            self._index = Index(self._cache / self.identity, self.metric)
        return self._index

    def typical_distance(self, index: Snapshot) -> float:
        """The mean distance between textures: the unit in which features are weighed.

        Keys are hashes, so the lowest are a fair sample, and the same one on every replica.
        """
        keys = index.keys()
        if len(keys) > SCALE_SAMPLE:
            keys = np.partition(keys, SCALE_SAMPLE)[:SCALE_SAMPLE]
        keys = np.sort(keys)
        sample, scale = self._scale
        if keys.tobytes() != sample:
            total = float(index.distances(keys).sum()) if len(keys) > 1 else 0.0
            scale = total / (len(keys) * (len(keys) - 1)) if total else 1.0
            self._scale = (keys.tobytes(), scale)
        return scale

    def removed(self) -> Unavailable:
        return Unavailable(f"{self.name} was just removed or changed: try again")

    def close(self) -> None:
        self.is_closed = True
        if self._index is not None:
            self._index.close()

    def discard(self) -> None:
        """Close, and delete the cached index."""
        self.close()
        identity = self.entry.identity if self._index is None else self.identity
        shutil.rmtree(self._cache / identity, ignore_errors=True)
