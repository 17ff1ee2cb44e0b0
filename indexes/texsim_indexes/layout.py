"""How a vector is laid out as 32-bit words, and what makes one valid.

A dense row is its float32 values. A sparse row is its int32 indices, then its float32 values.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from texsim_numerics.compiling import inlined
from texsim_numerics.vectors import Floats, Metric, SparseVector, Vector, check_metric, check_values

Words = NDArray[np.int32]
Integers = NDArray[np.int64]
Vectors = Sequence[Vector] | NDArray[Any]


@dataclass(frozen=True)
class Layout:
    metric: Metric
    sparse: bool
    length: int

    @property
    def chi_square(self) -> bool:
        return self.metric == "chi-square"

    def reported(self, distances: Any) -> Any:
        return distances**2 / 2 if self.metric == "cosine" else distances

    @classmethod
    def of(cls, vector: Vector, metric: Metric) -> Self:
        if len(vector) == 0:
            raise ValueError("a vector cannot be empty")
        check_metric(metric)
        return cls(metric, isinstance(vector, SparseVector), len(vector))

    def pack(self, vector: Vector) -> Words:
        """The vector's words, or ValueError. Kernels check nothing, so all input comes this way."""
        return self.pack_all([vector])[0]

    def pack_all(self, vectors: Vectors) -> list[Words]:
        for vector in vectors:
            if len(vector) != self.length:
                raise ValueError(f"expected a vector of length {self.length}, not {len(vector)}")
        if self.sparse:
            return [self._pack_sparse(vector) for vector in vectors]
        return [self._checked(_floats(vector)).view(np.int32) for vector in vectors]

    def _pack_sparse(self, vector: Vector) -> Words:
        if not isinstance(vector, SparseVector):
            vector = SparseVector.from_dense(np.asarray(vector))
        indices, values = vector.indices, self._checked(_floats(vector.values))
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

    def _checked(self, values: Floats) -> Floats:
        check_values(values, self.metric)
        if self.metric != "cosine":
            return values
        norm = np.linalg.norm(values.astype(np.float64))
        return values if abs(norm - 1) < 1e-7 else (values / norm).astype(np.float32)


def joined(parts: Iterable[Words]) -> Words:
    """Unlike np.concatenate, this does not drop the GIL for each part, which stalls searches."""
    return np.frombuffer(bytearray().join([part.data for part in parts]), np.int32)


def _floats(vector: Vector) -> Floats:
    values = np.ascontiguousarray(vector, np.float32)
    if values.ndim != 1:
        raise ValueError(f"a vector has one dimension, not {values.ndim}")
    return values


@inlined
def parts(row: Words, sparse: bool) -> tuple[NDArray[np.uint32], Floats]:
    """A row's indices, which are empty if it is dense, and its values."""
    half = len(row) // 2 if sparse else 0
    return row[:half].view(np.uint32), row[half:].view(np.float32)
