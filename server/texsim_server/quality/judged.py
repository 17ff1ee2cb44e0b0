"""The judged textures of a collection, and the distances between them that its searches use."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

import texsim_indexes
from texsim.errors import FailedPrecondition
from texsim_evaluation import JudgementError, Judgements, Scorer
from texsim_evaluation.distances import distance_matrix
from texsim_evaluation.errors import some_of
from texsim_evaluation.judgements import Floats
from texsim_features import Picture, SparseVector, Vector
from texsim_features.picture import LEVELS
from texsim_server.collections.collection import Collection
from texsim_server.collections.features import StoredFeature
from texsim_server.collections.snapshot import Snapshot
from texsim_server.quality.truths import judgements_of
from texsim_server.serving.cancellation import checkpoint


@dataclass(frozen=True)
class Judged:
    truth: Judgements  # of the textures that are present
    keys: Sequence[int]
    missing: Sequence[str]
    collection: Collection
    snapshot: Snapshot

    @classmethod
    def of(cls, collection: Collection, name: str, features: Sequence[StoredFeature]) -> "Judged":
        truth = judgements_of(collection, name)
        snapshot = collection.snapshot(features)
        keys = {id: key for id in truth.ids if (key := snapshot.table.find(id)) is not None}
        if missing := [id for id in truth.ids if id not in keys]:
            truth = truth.subset(id for id in truth.ids if id in keys)
        return cls(truth, [keys[id] for id in truth.ids], missing, collection, snapshot)

    @property
    def present(self) -> float:
        return len(self.keys) / (len(self.keys) + len(self.missing))

    def scorer(self, depths: Sequence[int]) -> Scorer:
        try:
            return Scorer(self.truth, depths, checkpoint)
        except JudgementError as error:
            if not self.missing:
                raise
            raise FailedPrecondition(f"{error}: {some_of(self.missing)} are gone") from None

    def distances(self, stored: StoredFeature) -> Floats:
        """From the index that serves searches."""
        return self._index(stored).distances(self.keys)

    def held_out_distances(self, stored: StoredFeature) -> tuple[Floats, int] | None:
        """If the feature is a ranker fitted to some of these textures: distances from models that
        had not seen them, and how many they are."""
        feature = stored.extractor
        learning = feature.definition.learning if feature else None
        if feature is None or feature.model is None or learning is None or learning.fit:
            return None
        from texsim_evaluation.learning import held_out_distances  # slow to import

        held_out = held_out_distances(feature.model, np.array(self._vectors(stored)))
        if held_out is None:
            return None
        return held_out.distances.astype(np.float64), int(held_out.fitted.sum())

    def level_distances(self, stored: StoredFeature) -> Iterator[Floats]:
        """For each pyramid level, if the feature's vector is the levels end to end."""
        feature = stored.extractor
        if feature is None or not feature.definition.per_level or "level" in feature.chosen:
            return
        vectors = self._vectors(stored)
        # Levels can differ in length, but lengths depend only on the working size.
        flat = Picture(np.zeros((1, 1), np.uint8), self.collection.size)
        start = 0
        for level in range(LEVELS):
            checkpoint()
            length = len(replace(feature, chosen={**feature.chosen, "level": level}).extract(flat))
            yield distance_matrix([_part(each, start, length) for each in vectors], stored.metric)
            start += length

    def _vectors(self, stored: StoredFeature) -> list[Vector]:
        return list(map(self._index(stored).vector, self.keys))

    def _index(self, stored: StoredFeature) -> texsim_indexes.Snapshot:
        index = self.snapshot.index(stored)
        if lacking := list(compress(self.truth.ids, ~index.contains(self.keys))):
            raise FailedPrecondition(f"{stored.name} has no vector for {some_of(lacking)}")
        return index


def _part(vector: Vector, start: int, length: int) -> Vector:
    if not isinstance(vector, SparseVector):
        return vector[start : start + length]
    kept = slice(*np.searchsorted(vector.indices, [start, start + length]))
    return SparseVector(vector.indices[kept] - np.int32(start), vector.values[kept], length)
