"""The index: writes go one at a time, searches take no lock, and upkeep runs behind both."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from texsim_indexes.layout import Integers, Layout, Vectors
from texsim_indexes.metrics import Distances, pairwise
from texsim_indexes.rows import Rows
from texsim_indexes.snapshot import Neighbours, Selection, Snapshot
from texsim_indexes.tuning import sampled_recall
from texsim_indexes.upkeep import Upkeep
from texsim_numerics.vectors import Metric, Vector, check_metric


class View:
    """The index as it was at one write."""

    def __init__(self, upkeep: Upkeep) -> None:
        self._state = upkeep.snapshot

    def __len__(self) -> int:
        snapshot = self._state
        return snapshot.rows.live if snapshot else 0

    def keys(self) -> Integers:
        snapshot = self._state
        return snapshot.rows.keys[snapshot.rows.alive] if snapshot else np.empty(0, np.int64)

    def vector(self, key: int) -> Vector:
        """Raises KeyError if the key is absent."""
        rows, slots = self._find([key])
        return rows.vector(slots[0])

    def distances(self, keys: ArrayLike) -> Distances:
        """The square matrix of exact distances. Raises KeyError if a key is absent."""
        return pairwise(*self._find(keys)) if np.size(keys) else np.zeros((0, 0))

    def search(
        self,
        queries: Vectors,
        n: int,
        *,
        only: ArrayLike | None = None,
        without: ArrayLike | None = None,
        exact: bool = False,
    ) -> list[Neighbours]:
        """Each query's `n` nearest rows, among the keys in `only` and not in `without`."""
        if n < 1:
            raise ValueError(f"n must be at least 1, not {n}")
        snapshot = self._state
        if snapshot is None or snapshot.rows.live == 0:
            return [Neighbours(np.empty(0, np.int64), np.empty(0), True) for _ in queries]
        selection, pack = Selection.of(snapshot.rows, only, without), snapshot.rows.layout.pack
        return [
            replace(found, distances=snapshot.rows.layout.reported(found.distances))
            for found in (snapshot.search(pack(query), n, selection, exact) for query in queries)
        ]

    def contains(self, keys: ArrayLike) -> NDArray[np.bool_]:
        return np.isin(keys, self.keys())

    def distances_to(self, query: Vector, keys: ArrayLike) -> Distances:
        """The exact distance to each key, or NaN if it is absent."""
        keys = np.array(keys, np.int64)
        (found,) = self.search([query], len(keys) + 1, only=keys, exact=True)
        by_key = dict(zip(found.keys.tolist(), found.distances, strict=True))
        return np.array([by_key.get(key, np.nan) for key in keys.tolist()])

    def _find(self, keys: ArrayLike) -> tuple[Rows, Integers]:
        snapshot, wanted = self._state, np.array(keys, np.int64)
        if snapshot is None:
            raise KeyError(int(wanted[0]))
        slots = snapshot.rows.slots(wanted)
        if slots.min() < 0:
            raise KeyError(int(wanted[slots.argmin()]))
        return snapshot.rows, slots


class Index:
    """Vectors by key, in a folder that is only a cache. Every method is thread-safe.

    Opening keeps whatever in the folder passes its checksums, so compare `keys()` with the truth
    and add or remove the difference. Keys are non-negative int64, and a key always means the same
    vector. An empty index takes its length, and whether it is sparse, from the first vector added.

    >>> import tempfile
    >>> index = Index(Path(tempfile.mkdtemp()), "euclidean")
    >>> index.add([7, 8], np.array([[0, 0], [3, 4]]))
    >>> index.search([np.float32([3, 3])], 1)
    [Neighbours(keys=array([8]), distances=array([1.]), exact=True)]
    """

    def __init__(self, folder: Path, metric: Metric) -> None:
        check_metric(metric)
        self.metric = metric
        self._upkeep = Upkeep(Path(folder), metric)

    def snapshot(self) -> View:
        return View(self._upkeep)

    def __len__(self) -> int:
        return len(self.snapshot())

    def keys(self) -> Integers:
        return self.snapshot().keys()

    def vector(self, key: int) -> Vector:
        return self.snapshot().vector(key)

    def distances(self, keys: ArrayLike) -> Distances:
        return self.snapshot().distances(keys)

    def search(self, queries: Vectors, n: int, **options: Any) -> list[Neighbours]:
        return self.snapshot().search(queries, n, **options)

    def measure_recall(self, n: int = 10, samples: int = 100) -> float:
        """Recall of the default search against the exact one, with stored rows as queries.

        It is 1 while the default search is exact. `degrade` makes it poor, to test a monitor.
        """
        snapshot = self._upkeep.snapshot
        if snapshot is None or snapshot.effort is None:
            return 1.0
        alive = np.flatnonzero(snapshot.rows.alive)
        random = np.random.default_rng(snapshot.rows.changes)
        return sampled_recall(snapshot, random.permutation(alive)[:samples], n)

    def add(self, keys: ArrayLike, vectors: Vectors) -> None:
        """Keys already present are left as they are. On ValueError or OSError nothing is added.

        On a full disk, up to 256 MB of rows wait in memory; past that it raises OSError.
        """
        self.replace([], keys, vectors)

    def remove(self, keys: ArrayLike) -> None:
        """Absent keys are ignored. It works on a full disk."""
        self.replace(keys, [], [])

    def replace(self, removed_keys: ArrayLike, keys: ArrayLike, vectors: Vectors) -> None:
        """Remove and then add, in one step that no search sees half of."""
        keys = np.array(keys, np.int64)
        if len(keys) != len(vectors) or (keys < 0).any():
            raise ValueError("each vector needs one key, which is not negative")
        upkeep = self._upkeep
        with upkeep.writing:
            snapshot = upkeep.snapshot
            if upkeep.closed:
                return
            if snapshot and snapshot.rows.live:
                layout = snapshot.rows.layout
            elif len(keys):
                layout = Layout.of(vectors[0], self.metric)
            else:
                return
            rows = layout.pack_all(vectors)
            if snapshot is None or layout != snapshot.rows.layout:
                snapshot = Snapshot(Rows.create(upkeep.rows_path, layout))
            upkeep.publish(snapshot.over(snapshot.rows.changed(removed_keys, keys, rows)))

    def settle(self) -> None:
        """Wait until no background work is left."""
        self._upkeep.settle()

    def rebuild(self) -> None:
        """Fit and tune afresh, now. The index does this by itself as its rows grow or drift."""
        self._upkeep.rebuild()

    def degrade(self) -> None:
        """A drill for monitors: make the default search poor until `rebuild` or a restart.

        Searches then take their candidates from an untuned sketch of one dimension, however few
        the rows. Distances stay exact, and so does a search with `exact=True`.
        """
        self._upkeep.degrade()

    def save(self) -> None:
        """Save the codes and tuning. Rows need no saving: each write puts them in the folder.

        A failure is logged and not raised, as it only slows the next start.
        """
        self._upkeep.save()

    def close(self) -> None:
        """Stop background work and save. Searches still answer afterwards; writes do nothing."""
        self._upkeep.close()
