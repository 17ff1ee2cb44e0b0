"""The index: writes go one at a time, searches take no lock, and maintenance runs behind both."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from texsim_indexes.journal import Journal
from texsim_indexes.layout import Distances, Integers, Layout, Vectors
from texsim_indexes.maintenance import Maintenance
from texsim_indexes.rows import Rows
from texsim_indexes.searcher import Neighbours, Searcher
from texsim_indexes.snapshot import Snapshot
from texsim_numerics.vectors import Metric, check_metric


class Index:
    """Vectors by key, in a folder that is only a cache. Every method is thread-safe.

    A folder that fails its checksums opens empty, so compare `keys()` with the truth and add or
    remove the difference. Keys are non-negative int64, and a key always means the same vector.
    An empty index takes its length, and whether it is sparse, from the first vector added.

    >>> import tempfile
    >>> index = Index(Path(tempfile.mkdtemp()), "euclidean")
    >>> index.add([7, 8], np.array([[0, 0], [3, 4]]))
    >>> index.search([np.float32([3, 3])], 1)
    [Neighbours(keys=array([8]), distances=array([1.]), exact=True)]
    """

    def __init__(self, folder: Path, metric: Metric) -> None:
        check_metric(metric)
        self.metric = metric
        self._maintenance = Maintenance(Path(folder), metric)

    def snapshot(self) -> Snapshot:
        """The index as it is now, whatever is written later. The reads below go to it."""
        return self._maintenance.snapshot

    def __len__(self) -> int:
        return len(self.snapshot())

    def keys(self) -> Integers:
        return self.snapshot().keys()

    def distances(self, keys: ArrayLike) -> Distances:
        return self.snapshot().distances(keys)

    def search(self, queries: Vectors, n: int, **options: Any) -> list[Neighbours]:
        return self.snapshot().search(queries, n, **options)

    def measure_recall(self, n: int = 10) -> float:
        return self.snapshot().measure_recall(n)

    def add(self, keys: ArrayLike, vectors: Vectors) -> None:
        """Keys already present are left as they are. On ValueError or OSError nothing is added.

        On a full disk an index of up to 1 GB moves to memory; a larger one raises OSError.
        """
        self.replace([], keys, vectors)

    def remove(self, keys: ArrayLike) -> None:
        """Absent keys are ignored. It works on a full disk."""
        self.replace(keys, [], [])

    def replace(self, removed_keys: ArrayLike, keys: ArrayLike, vectors: Vectors) -> None:
        """Remove and then add, in one step that no search, nor a crash, sees half of."""
        keys = np.array(keys, np.int64)
        if len(keys) != len(vectors) or (keys < 0).any():
            raise ValueError("each vector needs one key, which is not negative")
        maintenance = self._maintenance
        with maintenance.writing:
            if maintenance.closed:
                return
            searcher = maintenance.snapshot.searcher
            if len(keys) and searcher.rows.count == 0:
                layout = Layout.of(vectors[0], self.metric)
                searcher = Searcher(Rows.of(Journal(maintenance.rows_path, layout)))
            packed = [searcher.rows.layout.pack(vector) for vector in vectors]
            rows = searcher.rows.changed(removed_keys, keys, packed)
            if rows is not searcher.rows:
                maintenance.commit(searcher.over(rows))

    def settle(self) -> None:
        """Wait until no background work is left."""
        self._maintenance.settle()

    def close(self) -> None:
        """Stop background work and save. Searches still answer afterwards; writes do nothing."""
        self._maintenance.close()
