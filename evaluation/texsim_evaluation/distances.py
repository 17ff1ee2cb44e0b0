"""The distance matrix of vectors that belong to no collection."""

import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from texsim_features import Metric, Vector
from texsim_indexes import Index


def distance_matrix(vectors: Sequence[Vector], metric: Metric) -> NDArray[np.float64]:
    keys = np.arange(len(vectors))
    with tempfile.TemporaryDirectory() as folder, closing(Index(Path(folder), metric)) as index:
        index.add(keys, vectors)
        return index.distances(keys)
