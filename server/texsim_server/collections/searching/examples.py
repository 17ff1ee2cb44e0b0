"""Distances from a search's examples: one or several, wanted and unwanted."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from texsim_features import Vector
from texsim_indexes import Neighbours
from texsim_server.collections.following.snapshot import Snapshot
from texsim_server.collections.searching.filters import Filter
from texsim_server.collections.searching.queries import QueryVectors
from texsim_server.collections.searching.ranking import Distances, Ranker, nearest_of
from texsim_server.serving.cancellation import checkpoint
from texsim_server.stores.protocol import Keys

GREATEST_PENALTY = 1000  # the factor for a copy of an unwanted example
SCANNED_BELOW = 10_000  # textures
LEAST_CANDIDATES = 200  # from each example, in a larger collection


@dataclass(slots=True)
class Examples:
    ranker: Ranker
    like: Sequence[QueryVectors]
    unlike: Sequence[QueryVectors] = ()

    @property
    def ids(self) -> set[str]:
        """Of the stored ones, which are no hits."""
        return {example.id for example in (*self.like, *self.unlike) if example.id is not None}

    def nearest(self, snapshot: Snapshot, n: int, where: Filter, exact: bool) -> Neighbours:
        if len(self.like) == 1 and not self.unlike:
            return self.ranker.nearest(snapshot, self.like[0].vectors, n, where, exact)
        admitted = snapshot.matching(where)
        if exact := exact or len(admitted) < SCANNED_BELOW:
            keys = snapshot.table.keys_of(admitted)
        else:
            depth = max(LEAST_CANDIDATES, 2 * n)
            lists = [self.ranker.nearest(snapshot, start, depth, where) for start in self._starts()]
            keys = np.unique(np.concatenate([found.keys for found in lists]))
        return nearest_of(keys, self.distances(snapshot, keys), n, exact)

    def distances(self, snapshot: Snapshot, keys: Keys) -> Distances:
        """NaN for a texture that has none of the ranker's vectors."""

        def each(examples: Sequence[QueryVectors]) -> list[Distances]:
            checkpoint()
            return [self.ranker.distances_to(snapshot, e.vectors, keys) for e in examples]

        mean: Distances = np.mean(each(self.like), axis=0)
        if not self.unlike:
            return mean
        unwanted = np.maximum(np.min(each(self.unlike), axis=0), mean / GREATEST_PENALTY)
        np.divide(mean * mean, unwanted, out=mean, where=unwanted > 0)
        return mean

    def _starts(self) -> list[Sequence[Vector]]:
        """The wanted examples and their centre, near which lie those that resemble them all."""
        starts = [example.vectors for example in self.like]
        if len(starts) == 1:
            return starts
        centre = [
            np.mean(np.array(vectors), axis=0) if isinstance(vectors[0], np.ndarray) else vectors[0]
            for vectors in zip(*starts, strict=True)
        ]
        return [*starts, centre]
