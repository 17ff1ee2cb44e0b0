"""The judged textures of a collection, and the distances between them that its searches use."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import TYPE_CHECKING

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
from texsim_server.collections.features import StoredFeature, unpacked
from texsim_server.collections.following.snapshot import Snapshot
from texsim_server.collections.searching.ranking import Ranker
from texsim_server.quality.truths import judgements_of
from texsim_server.serving.cancellation import checkpoint

if TYPE_CHECKING:
    from texsim_evaluation.learning import HeldOut, Input


@dataclass(frozen=True, eq=False)
class RankerDistances:
    served: Floats  # what searches use
    cross_validated: Floats  # what to score; the same, if nothing was fitted to these textures
    fitted_counts: Mapping[str, int]  # by feature: how many of the textures it was fitted to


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

    def among(self, kept: Iterable[int]) -> "Judged":
        """Only the textures at these positions."""
        kept = list(kept)
        truth = self.truth.subset(self.truth.ids[place] for place in kept)
        return replace(self, truth=truth, keys=[self.keys[place] for place in kept])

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

    def lacking(self, stored: StoredFeature) -> list[str]:
        """The judged textures that have no vector of this feature."""
        return list(compress(self.truth.ids, ~self.snapshot.index(stored).contains(self.keys)))

    def ranked_by(self, ranker: Ranker) -> RankerDistances:
        """In a mix, as in a search, a missing vector counts as the feature's typical distance."""
        if len(ranker.features) == 1:
            served = self.distances(ranker.features[0])
        else:
            served = ranker.distances(self.snapshot, self.keys)
        unfitted, fitted_counts = served, {}
        for stored, factor in zip(ranker.features, ranker.factors(self.snapshot), strict=True):
            index = self.snapshot.index(stored)
            held = index.contains(self.keys)
            keys = list(compress(self.keys, held))
            if (held_out := _held_out(self.collection, stored, index, keys)) is None:
                continue
            fitted_counts[stored.name] = int(held_out.fitted.sum())
            # The fitted part's distances give way to those of models that had not seen the query.
            unfitted, among = unfitted.copy(), np.ix_(held, held)
            unfitted[among] -= factor * index.distances(keys)
            unfitted[among] += factor * held_out.distances
        return RankerDistances(served, unfitted, fitted_counts)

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
        if lacking := self.lacking(stored):
            raise FailedPrecondition(f"{stored.name} has no vector for {some_of(lacking)}")
        return self.snapshot.index(stored)


def head_input(collection: Collection, source: StoredFeature, keys: Sequence[int]) -> "Input":
    from texsim_evaluation.learning import Input  # slow to import

    vectors = unpacked(collection.store.vectors(collection.scope, source.identity, keys), keys)
    model = source.extractor.model if source.extractor else None
    return Input(source.name, source.metric, vectors, model=model)


def _held_out(
    collection: Collection,
    stored: StoredFeature,
    index: texsim_indexes.Snapshot,
    keys: Sequence[int],
) -> "HeldOut | None":
    """None unless the feature is a ranker that was fitted to some of these textures."""
    if stored.head_model is not None and keys:
        from texsim_evaluation.learning import held_out_head  # slow to import

        inputs = [head_input(collection, each, keys) for each in stored.inputs]
        held_out = held_out_head(stored.head_model, inputs)
        return held_out if held_out.fitted.any() else None
    feature = stored.extractor
    learning = feature.definition.learning if feature else None
    if feature is None or feature.model is None or learning is None or learning.fit or not keys:
        return None
    from texsim_evaluation.learning import held_out_distances  # slow to import

    return held_out_distances(feature.model, np.array([index.vector(key) for key in keys]))


def _part(vector: Vector, start: int, length: int) -> Vector:
    if not isinstance(vector, SparseVector):
        return vector[start : start + length]
    kept = slice(*np.searchsorted(vector.indices, [start, start + length]))
    return SparseVector(vector.indices[kept] - np.int32(start), vector.values[kept], length)
