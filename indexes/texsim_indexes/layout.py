"""How a vector is stored as a row of 32-bit words.

A dense row is its float32 values. A sparse row is its int32 indices, then its float32 values.
For cosine the values are scaled to unit length, after which rows rank by Euclidean distance.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from texsim_numerics.vectors import Floats, Metric, SparseVector, Vector, check_values

Words = NDArray[np.int32]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]
Distances = NDArray[np.float64]
Vectors = Sequence[Vector] | NDArray[Any]

LONGEST_UNCOMPRESSED = 512


@dataclass(frozen=True)
class Layout:
    metric: Metric
    sparse: bool
    length: int

    @classmethod
    def of(cls, vector: Vector, metric: Metric) -> Self:
        if len(vector) == 0:
            raise ValueError("a vector cannot be empty")
        return cls(metric, isinstance(vector, SparseVector), len(vector))

    @property
    def needs_kernels(self) -> bool:
        """Whether these rows are searched by `compiled`, and not by numpy and FAISS alone."""
        return self.metric == "chi-square" or self.sparse or self.length > LONGEST_UNCOMPRESSED

    def pack(self, vector: Vector) -> Words:
        """The vector's row, or ValueError. Kernels check nothing, so all input comes this way."""
        if len(vector) != self.length:
            raise ValueError(f"expected a vector of length {self.length}, not {len(vector)}")
        if not self.sparse:
            return self._checked(vector).view(np.int32)
        if not isinstance(vector, SparseVector):
            vector = SparseVector.from_dense(np.asarray(vector))
        indices, values = vector.indices, self._checked(vector.values)
        if len(indices) != len(values):
            raise ValueError("a sparse vector needs one value for each index")
        inside = len(indices) == 0 or (indices[0] >= 0 and indices[-1] < self.length)
        if not (inside and (indices[1:] > indices[:-1]).all()):
            raise ValueError(f"sparse indices must ascend, from 0 to {self.length - 1} at most")
        return np.concatenate([indices, values.view(np.int32)], dtype=np.int32)

    def unpack(self, row: Words) -> Vector:
        if not self.sparse:
            return row.view(np.float32).copy()
        indices, values = np.split(row.copy(), 2)
        return SparseVector(indices, values.view(np.float32), self.length)

    def reported(self, distances: Distances) -> Distances:
        """Distances between rows, in the metric: for unit vectors, 1 - cosine is |a - b|^2 / 2."""
        return distances**2 / 2 if self.metric == "cosine" else distances

    def _checked(self, vector: Vector) -> Floats:
        values = np.ascontiguousarray(vector, np.float32)
        if values.ndim != 1:
            raise ValueError(f"a vector has one dimension, not {values.ndim}")
        check_values(values, self.metric)
        if self.metric != "cosine":
            return values
        norm = np.linalg.norm(values.astype(np.float64))
        # A stored vector is left as it is, so that it is at distance 0 from its own row.
        return values if abs(norm - 1) < 1e-7 else (values / norm).astype(np.float32)
