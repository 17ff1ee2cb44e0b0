"""Top-N queries, by one feature or by several with weights."""

import math
from collections.abc import Sequence

import numpy as np

from texsim.errors import InvalidArgument, Unavailable
from texsim.v1.textures import Hit, SearchOptions, SearchResult
from texsim_indexes import Neighbours
from texsim_server.collections.collection import Collection
from texsim_server.collections.labels import check_conditions, meets
from texsim_server.collections.queries import Subject
from texsim_server.collections.space import Space
from texsim_server.serving import limits
from texsim_server.serving.cancellation import checkpoint
from texsim_server.stores.protocol import Keys

DEFAULT_HITS = 10
FIRST_DEPTH, LAST_DEPTH = 64, 4096  # candidates from each feature of a weighted search
STEP = 32  # queries between checks for cancellation


class Search:
    """One set of options, checked and ready for any number of queries."""

    def __init__(self, collection: Collection, options: SearchOptions) -> None:
        self.n = DEFAULT_HITS if options.n is None else options.n
        if not 1 <= self.n <= limits.MAX_HITS:
            raise InvalidArgument(f"n must be 1 to {limits.MAX_HITS:,}, not {self.n}")
        self._collection = collection
        self._options = options
        self._weights = _weights(collection, options)
        self.spaces = list(self._weights)
        if options.where:
            check_conditions(options.where)

    def run(self, subjects: Sequence[Subject]) -> list[SearchResult]:
        results = []
        for start in range(0, len(subjects), STEP):
            if start:
                checkpoint()
            results += self._run(subjects[start : start + STEP])
        return results

    def _run(self, subjects: Sequence[Subject]) -> list[SearchResult]:
        collection, where = self._collection, self._options.where
        n = self.n + any(subject.id is not None for subject in subjects)
        stale: list[int] = []
        while True:
            only, without = collection.labels.select(where)
            if only is not None:
                for space in self.spaces:
                    if departed := space.departed():
                        only = np.concatenate([only, departed])
            if stale:
                without = np.array(stale) if without is None else np.concatenate([without, stale])
            found = self._nearest(subjects, n, only, without)
            listed = [neighbours.keys.tolist() for neighbours in found]
            keys = list({key for part in listed for key in part})
            rows = collection.store.rows_by_key(collection.scope, keys)
            stale = [key for key in keys if key not in rows]
            if where:
                stale += [key for key, row in rows.items() if not meets(row.metadata, where)]
            if not stale:
                break
            # Some were written or deleted a moment ago. Look again, without them.
            checkpoint()
            for space in self.spaces:
                if space.is_closed:  # it will never catch up
                    raise Unavailable(f"{space.name} was just removed or changed: try again")
                space.catch_up()

        results = []
        for subject, neighbours, part in zip(subjects, found, listed, strict=True):
            ranked = sorted(
                (distance, rows[key].id, key)
                for key, distance in zip(part, neighbours.distances.tolist(), strict=True)
                if rows[key].id != subject.id
            )
            hits = [Hit(id, distance, rows[key].metadata) for distance, id, key in ranked[: self.n]]
            results.append(SearchResult(hits, neighbours.exact))
        return results

    def _nearest(
        self, subjects: Sequence[Subject], n: int, only: Keys | None, without: Keys | None
    ) -> list[Neighbours]:
        if len(self.spaces) > 1:
            return [self._weighted(subject, n, only, without) for subject in subjects]
        queries = [subject.vectors[0] for subject in subjects]
        index = self.spaces[0].index()
        return index.search(queries, n, only=only, without=without, exact=self._options.exact)

    def _weighted(
        self, subject: Subject, n: int, only: Keys | None, without: Keys | None
    ) -> Neighbours:
        """Fagin's threshold algorithm.

        A texture on none of the features' lists is at least as far as the end of each. So the
        lists grow until the n-th weighted distance is below the weighted sum of those ends.
        """
        exact = self._options.exact
        terms = [
            (space.index(), vector, weight / space.typical_distance())
            for (space, weight), vector in zip(self._weights.items(), subject.vectors, strict=True)
        ]
        depth = max(FIRST_DEPTH, 2 * n)
        while True:
            checkpoint()
            lists = [
                index.search([vector], depth, only=only, without=without, exact=exact)[0]
                for index, vector, _ in terms
            ]
            keys = np.unique(np.concatenate([found.keys for found in lists]))
            total, scored = np.zeros(len(keys)), np.zeros(len(keys), int)
            for index, vector, factor in terms if len(keys) else ():
                (found,) = index.search([vector], len(keys), only=keys, exact=True)
                places = np.searchsorted(keys, found.keys)
                total[places] += factor * found.distances
                scored[places] += 1
            keys, total = keys[scored == len(terms)], total[scored == len(terms)]
            nth = np.sort(total)[n - 1] if len(total) >= n else math.inf
            is_proven = any(len(found.keys) < depth for found in lists) or nth < sum(
                factor * found.distances[-1]
                for (_, _, factor), found in zip(terms, lists, strict=True)
            )
            if is_proven or (depth >= LAST_DEPTH and not exact):
                is_exact = bool(is_proven) and all(found.exact for found in lists)
                return Neighbours(keys[total <= nth], total[total <= nth], is_exact)
            depth *= 4


def _weights(collection: Collection, options: SearchOptions) -> dict[Space, float]:
    """The features that count, with weights that sum to 1."""
    if not options.features:
        return {collection.space(): 1.0}
    limits.check_count(options.features, "features", limits.MAX_FEATURES)
    total = sum(options.features.values())
    if not 0 < total < math.inf or min(options.features.values()) < 0:
        raise InvalidArgument("weights must be finite, none negative and not all zero")
    weights: dict[Space, float] = {}
    for name, weight in options.features.items():
        space = collection.space(name)
        if weight:
            weights[space] = weights.get(space, 0) + weight / total
    return weights
