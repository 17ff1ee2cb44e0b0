"""One feature of one collection: where its vectors come from, and its index."""

import hashlib
import logging
import shutil
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from texsim.errors import InvalidArgument, Unavailable
from texsim.v1 import textures as api
from texsim_features import Feature, Model, Picture, SparseVector, Vector, head
from texsim_features.feature import StaleModel
from texsim_indexes import Index, Snapshot
from texsim_server.collections.config import MODEL, Config, FeatureEntry
from texsim_server.stores.protocol import RecordStore, sample_of_keys
from texsim_server.stores.vectors import received, unpack, unpack_model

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
        inputs = entry.head.inputs if entry.head else ()
        self.inputs = [StoredFeature(each, config, store, cache) for each in inputs]
        self._scope, self._size = config.scope, config.size
        self._store = store
        self._cache = cache
        self._index: Index | None = None
        self._scale = (b"", 1.0)  # a sample of keys, and their typical distance

    @cached_property
    def extractor(self) -> Feature | None:
        """None if clients supply the vectors, or a head computes them."""
        if self.entry.supplied_as or self.entry.head:
            return None
        feature = Feature.parse(self.name)
        if not self.entry.model:
            return feature
        try:
            return feature.with_stored_model(self._stored_model())
        except StaleModel as error:
            log.warning("using the shipped model: %s", error, extra={"feature": self.name})
            return feature

    @cached_property
    def head_model(self) -> Model | None:
        return self._stored_model() if self.entry.head else None

    def _stored_model(self) -> Model:
        model = self._store.record(self._scope, MODEL, self.entry.model)
        if model is None:
            raise self.removed()
        return unpack_model(model)

    @property
    def sources(self) -> Sequence["StoredFeature"]:
        """The features whose stored vectors give this one's. A head's own are never stored."""
        return self.inputs or [self]

    def vector_from(self, found: Mapping[str, Vector]) -> Vector:
        """One texture's, given its sources' vectors by identity."""
        if self.head_model is None:
            return found[self.identity]
        inputs = [[found.get(each.identity)] for each in self.inputs]
        return head.embed(self.head_model, inputs).ravel()

    def from_stored(self, stored: Mapping[str, Mapping[int, bytes | None]]) -> dict[int, Vector]:
        """The same for many, packed and by key. A head gives one to each that has any input."""
        packed = [stored[source.identity] for source in self.sources]
        if self.head_model is None:
            return {key: unpack(content) for key, content in packed[0].items() if content}
        keys = sorted({key for each in packed for key, content in each.items() if content})
        inputs = [unpacked(each, keys) for each in packed]
        return dict(zip(keys, head.embed(self.head_model, inputs), strict=True)) if keys else {}

    @cached_property
    def identity(self) -> str:
        if self.inputs:
            parts = [self.entry.model, *(each.identity for each in self.inputs)]
            return hashlib.sha256(" ".join(parts).encode()).hexdigest()[:16]
        return self.extractor.identity if self.extractor else self.entry.supplied_as

    @property
    def meaning(self) -> str:
        return self.extractor.meaning if self.extractor else self.identity

    @property
    def is_stale(self) -> bool:
        """Whether it is a head that was trained on other versions of its inputs."""
        meanings = tuple(each.meaning for each in self.inputs)
        return self.entry.head is not None and self.entry.head.meanings != meanings

    @property
    def is_outdated(self) -> bool:
        """Whether the stored vectors come from another version of the feature."""
        return self.identity != self.entry.identity

    @property
    def current_entry(self) -> FeatureEntry:
        """The entry for today's vectors, without a model trained for another version."""
        is_shipped = self.extractor is not None and self.extractor.fitted is None
        return replace(
            self.entry, identity=self.identity, model="" if is_shipped else self.entry.model
        )

    @cached_property
    def _blank(self) -> Vector:
        """The vector of a flat image, which has the length and form of every other."""
        assert self.extractor is not None
        return self.extractor.extract(Picture(np.zeros((64, 64), np.uint8), self._size))

    def accept(self, sent: api.Vector) -> Vector:
        """A client's vector, checked against this feature. A head also takes its one input's."""
        if self.head_model is not None:
            return self._accept_for_head(self.head_model, sent)
        if self.extractor is None:
            return received(sent, self.metric, self.entry.length, self.entry.sparse)
        return received(sent, self.metric, len(self._blank), isinstance(self._blank, SparseVector))

    def _accept_for_head(self, model: Model, sent: api.Vector) -> Vector:
        if sent.length == head.length(model):
            return received(sent, self.metric, sent.length, sparse=False)
        if len(self.inputs) > 1:
            names = ", ".join(each.name for each in self.inputs)
            raise InvalidArgument(
                f"the vector has length {sent.length}; those of {self.name} have "
                f"{head.length(model)}. It is computed from {names}: to search by a vector of "
                "one of those, name that feature"
            )
        return self.vector_from({self.inputs[0].identity: self.inputs[0].accept(sent)})

    @property
    def index(self) -> Index:
        """For the follower, which writes to it. Searches use a snapshot."""
        if self._index is None:
            if self.is_closed:
                raise self.removed()
            self._index = Index(self._cache / self.identity, self.metric)
        return self._index

    def typical_distance(self, index: Snapshot) -> float:
        """The mean distance between textures: the unit in which features are weighed."""
        keys = sample_of_keys(index.keys(), SCALE_SAMPLE)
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


def sources_of(features: Sequence[StoredFeature]) -> list[StoredFeature]:
    """All that these are computed from, each once."""
    return list({source.identity: source for f in features for source in f.sources}.values())


def unpacked(packed: Mapping[int, bytes | None], keys: Sequence[int]) -> head.Vectors:
    return [unpack(content) if (content := packed.get(key)) else None for key in keys]
