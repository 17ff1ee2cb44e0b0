"""The judged textures of a collection, and the distances between them that its searches use."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from texsim.errors import FailedPrecondition
from texsim_evaluation import JudgementError, Judgements, Scorer
from texsim_evaluation.distances import distance_matrix
from texsim_evaluation.errors import some_of
from texsim_evaluation.judgements import Floats
from texsim_features import Picture, SparseVector, Vector
from texsim_features.picture import LEVELS
from texsim_server.collections.collection import Collection
from texsim_server.collections.space import Space
from texsim_server.quality.truths import judgements_of
from texsim_server.serving.cancellation import checkpoint


class TexturesChanged(FailedPrecondition):
    """A judged texture was replaced or deleted while it was being scored."""


@dataclass(frozen=True)
class Judged:
    truth: Judgements  # of the textures that are present
    keys: Sequence[int]
    missing: Sequence[str]
    collection: Collection

    @classmethod
    def of(cls, collection: Collection, name: str) -> "Judged":
        truth = judgements_of(collection, name)
        rows = collection.store.rows_by_id(collection.scope, truth.ids)
        if missing := [id for id in truth.ids if id not in rows]:
            truth = truth.subset(id for id in truth.ids if id in rows)
        return cls(truth, [rows[id].key for id in truth.ids], missing, collection)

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

    def distances(self, space: Space) -> Floats:
        """From the index that serves searches."""
        try:
            return space.index().distances(self.keys)
        except KeyError:
            # A write may be in the store and not yet in the index.
            space.catch_up()
        self._check_held(space, set(space.index().keys().tolist()))
        return space.index().distances(self.keys)

    def held_out_distances(self, space: Space) -> tuple[Floats, int] | None:
        """If the feature is a ranker fitted to some of these textures: distances from models that
        had not seen them, and how many they are."""
        feature = space.feature
        learning = feature.definition.learning if feature else None
        if feature is None or feature.model is None or learning is None or learning.fit:
            return None
        from texsim_evaluation.learning import held_out_distances  # slow to import

        held_out = held_out_distances(feature.model, np.array(self._vectors(space)))
        if held_out is None:
            return None
        return held_out.distances.astype(np.float64), int(held_out.fitted.sum())

    def level_distances(self, space: Space) -> Iterator[Floats]:
        """For each pyramid level, if the feature's vector is the levels end to end."""
        feature = space.feature
        if feature is None or not feature.definition.per_level or "level" in feature.chosen:
            return
        vectors = self._vectors(space)
        # Levels can differ in length, but lengths depend only on the working size.
        flat = Picture(np.zeros((1, 1), np.uint8), self.collection.site.size)
        start = 0
        for level in range(LEVELS):
            checkpoint()
            length = len(replace(feature, chosen={**feature.chosen, "level": level}).extract(flat))
            yield distance_matrix([_part(each, start, length) for each in vectors], space.metric)
            start += length

    def _vectors(self, space: Space) -> list[Vector]:
        vectors = space.vectors(self.keys)
        self._check_held(space, set(vectors))
        return [vectors[key] for key in self.keys]

    def _check_held(self, space: Space, held: set[int]) -> None:
        lacking = {
            key: id for key, id in zip(self.keys, self.truth.ids, strict=True) if key not in held
        }
        if not lacking:
            return
        stored = self.collection.store.rows_by_key(self.collection.scope, list(lacking))
        if len(stored) < len(lacking):
            raise TexturesChanged("judged textures changed during the evaluation: try again")
        raise FailedPrecondition(f"{space.name} has no vector for {some_of(lacking.values())}")


def _part(vector: Vector, start: int, length: int) -> Vector:
    if not isinstance(vector, SparseVector):
        return vector[start : start + length]
    kept = slice(*np.searchsorted(vector.indices, [start, start + length]))
    return SparseVector(vector.indices[kept] - np.int32(start), vector.values[kept], length)
