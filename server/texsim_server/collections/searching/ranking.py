"""Distances and nearest neighbours by one feature, or by a weighted mix."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from texsim_features import Vector
from texsim_indexes import Neighbours, distance
from texsim_server.collections.features import StoredFeature
from texsim_server.collections.following.snapshot import Snapshot
from texsim_server.collections.searching.filters import Filter
from texsim_server.serving.cancellation import checkpoint
from texsim_server.stores.protocol import Keys

FIRST_DEPTH, LAST_DEPTH = 64, 4096  # candidates from each feature of a mix

Distances = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Ranker:
    """In a mix, distances are in units of their feature's typical one. A missing vector gives 1."""

    name: str
    weights: Mapping[StoredFeature, float]  # the heaviest first; they sum to 1

    @cached_property
    def features(self) -> list[StoredFeature]:
        return list(self.weights)

    def factors(self, snapshot: Snapshot) -> list[float]:
        """What each feature's distance is multiplied by."""
        if len(self.weights) == 1:
            return [1.0]
        return [weight / snapshot.typical_distance(f) for f, weight in self.weights.items()]

    def distance(self, snapshot: Snapshot, a: Sequence[Vector], b: Sequence[Vector]) -> float:
        """Between two textures, each given by one vector a feature."""
        terms = zip(self.weights, self.factors(snapshot), a, b, strict=True)
        return sum(factor * distance(x, y, feature.metric) for feature, factor, x, y in terms)

    def distances(self, snapshot: Snapshot, keys: Sequence[int] | Keys) -> Distances:
        """The square matrix between stored textures."""
        keys = np.asarray(keys, np.int64)
        total = np.zeros((len(keys), len(keys)))
        for feature, factor in zip(self.weights, self.factors(snapshot), strict=True):
            index = snapshot.index(feature)
            held = index.contains(keys)
            if held.all():
                total += factor * index.distances(keys)
            else:
                term = np.full_like(total, self.weights[feature])
                term[np.ix_(held, held)] = factor * index.distances(keys[held])
                total += term
        np.fill_diagonal(total, 0)
        return total

    def distances_to(self, snapshot: Snapshot, query: Sequence[Vector], keys: Keys) -> Distances:
        """From a query to stored textures. NaN for one that has none of the vectors."""
        total, is_held = np.zeros(len(keys)), np.zeros(len(keys), bool)
        terms = zip(self.weights.items(), self.factors(snapshot), query, strict=True)
        for (feature, weight), factor, vector in terms:
            checkpoint()
            distances = factor * snapshot.index(feature).distances_to(vector, keys)
            is_held |= ~np.isnan(distances)
            total += np.nan_to_num(distances, nan=weight)
        return np.where(is_held, total, np.nan)

    def nearest(
        self,
        snapshot: Snapshot,
        query: Sequence[Vector],
        n: int,
        where: Filter = (),
        exact: bool = False,
    ) -> Neighbours:
        """The query has one vector a feature."""

        def search(depth: int) -> list[Neighbours]:
            return [
                snapshot.index(f).search(
                    [v], depth, only=snapshot.selection(f, where), exact=exact
                )[0]
                for f, v in zip(self.weights, query, strict=True)
            ]

        if len(self.weights) == 1:
            return search(n)[0]
        return self._nearest_in_mix(snapshot, query, n, search, exact)

    def _nearest_in_mix(
        self,
        snapshot: Snapshot,
        query: Sequence[Vector],
        n: int,
        search: Callable[[int], list[Neighbours]],
        exact: bool,
    ) -> Neighbours:
        """Fagin's threshold algorithm.

        A texture on none of the features' lists is at least as far as the end of each, or lacks
        that vector. So the lists grow until the n-th distance is below what such a one could have.
        """
        indexes = [snapshot.index(feature) for feature in self.weights]
        terms = list(zip(indexes, self.factors(snapshot), self.weights.values(), strict=True))
        depth = max(FIRST_DEPTH, 2 * n)
        while True:
            checkpoint()
            lists = search(depth)
            keys = np.unique(np.concatenate([found.keys for found in lists]))
            total, bound = self.distances_to(snapshot, query, keys), 0.0
            for (index, factor, weight), found in zip(terms, lists, strict=True):
                end = factor * found.distances[-1] if len(found.keys) >= depth else math.inf
                bound += end if len(index) == len(snapshot.table) else min(end, weight)
            nth = np.sort(total)[n - 1] if len(total) >= n else math.inf
            is_proven = bool(nth < bound) or all(len(found.keys) < depth for found in lists)
            if is_proven or (depth >= LAST_DEPTH and not exact):
                is_exact = is_proven and all(found.exact for found in lists)
                return nearest_of(keys, total, n, is_exact)
            depth *= 4


def nearest_of(keys: Keys, distances: Distances, n: int, exact: bool) -> Neighbours:
    """The nearest `n` and those that tie with the last. NaN is never near."""
    nth = np.partition(distances, n - 1)[n - 1] if len(keys) > n else np.nan
    near = np.flatnonzero(distances <= (np.inf if np.isnan(nth) else nth))
    near = near[distances[near].argsort()]
    return Neighbours(keys[near], distances[near], exact)
