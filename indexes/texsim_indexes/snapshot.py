"""An index as it was after one write."""

import numpy as np
from numpy.typing import ArrayLike

from texsim_indexes.distances import measure_of, pairwise
from texsim_indexes.layout import Distances, Integers, Mask, Vectors
from texsim_indexes.rows import NO_KEYS, Rows
from texsim_indexes.searcher import Neighbours, Searcher
from texsim_indexes.selection import Selection
from texsim_indexes.tuning import sampled_recall
from texsim_numerics.vectors import Vector


class Snapshot:
    """Its keys and vectors never change, and reading it takes no lock.

    The index gives its latest snapshot a quicker `searcher` for the same rows when it builds one.
    """

    def __init__(self, searcher: Searcher) -> None:
        self.searcher = searcher

    def __len__(self) -> int:
        return self.searcher.rows.count

    def keys(self) -> Integers:
        rows = self.searcher.rows
        return rows.keys[rows.alive]

    def contains(self, keys: ArrayLike) -> Mask:
        return self.searcher.rows.slots(keys) >= 0

    def vector(self, key: int) -> Vector:
        """Of unit length if the metric is cosine. Raises KeyError if the key is absent."""
        rows = self.searcher.rows
        return rows.layout.unpack(rows.row(rows.slot(int(key))))

    def distances(self, keys: ArrayLike) -> Distances:
        """The square matrix of exact distances. Raises KeyError if a key is absent."""
        rows = self.searcher.rows
        return rows.layout.reported(pairwise(rows, _present(rows, keys)))

    def distances_to(self, query: Vector, keys: ArrayLike) -> Distances:
        """The exact distance from the query to each key, or NaN if that is absent."""
        rows = self.searcher.rows
        slots = rows.slots(keys)
        distances = np.full(len(slots), np.nan)
        if rows.count:
            measure = measure_of(rows, rows.layout.pack(query))
            distances[slots >= 0] = measure(slots[slots >= 0], np.inf)
        return rows.layout.reported(distances)

    def select(self, keys: ArrayLike) -> Selection:
        """Absent keys are left out."""
        return Selection.of(self.searcher.rows, keys)

    def search(
        self,
        queries: Vectors,
        n: int,
        *,
        only: Selection | ArrayLike | None = None,
        exact: bool = False,
    ) -> list[Neighbours]:
        """Each query's `n` nearest rows, among the keys in `only`."""
        if n < 1:
            raise ValueError(f"n must be at least 1, not {n}")
        searcher, layout = self.searcher, self.searcher.rows.layout
        if searcher.rows.count == 0:
            return [Neighbours(NO_KEYS, np.empty(0), True) for _ in queries]
        if not isinstance(only, Selection):
            only = searcher.everything if only is None else self.select(only)
        selection = only.over(searcher.rows)
        results = [searcher.search(layout.pack(query), n, selection, exact) for query in queries]
        return [
            Neighbours(each.keys, layout.reported(each.distances), each.exact) for each in results
        ]

    def measure_recall(self, n: int = 10, samples: int = 100) -> float:
        """Recall of the default search against the exact one, with stored rows as queries."""
        searcher = self.searcher
        random = np.random.default_rng(searcher.rows.changes)
        return sampled_recall(searcher, random.permutation(searcher.everything.slots)[:samples], n)


def _present(rows: Rows, keys: ArrayLike) -> Integers:
    slots = rows.slots(keys)
    if slots.min(initial=0) < 0:
        raise KeyError(int(np.asarray(keys)[slots.argmin()]))
    return slots
