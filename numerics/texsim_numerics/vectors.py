"""The vectors that features produce and indexes keep."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import DTypeLike, NDArray

Metric = Literal["chi-square", "euclidean", "cosine"]
METRICS: tuple[Metric, ...] = get_args(Metric)
Floats = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class SparseVector:
    """The non-zero bins of a long histogram. `indices` ascend; `np.asarray` gives every bin."""

    indices: NDArray[np.int32]
    values: Floats
    length: int

    @classmethod
    def from_dense(cls, dense: NDArray[Any]) -> "SparseVector":
        indices = np.flatnonzero(dense != 0)
        return cls(indices.astype(np.int32), dense[indices].astype(np.float32), len(dense))

    def __len__(self) -> int:
        return self.length

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        dense = np.zeros(self.length, dtype or np.float32)
        dense[self.indices] = self.values
        return dense


Vector = Floats | SparseVector


def check_metric(metric: str) -> None:
    if metric not in METRICS:
        raise ValueError(f"unknown metric {metric!r}: use one of {', '.join(METRICS)}")


def check_values(values: Floats, metric: Metric) -> None:
    """Raise ValueError unless the metric can compare this vector, or each row of this matrix."""
    if not np.isfinite(values).all():
        raise ValueError("a vector holds NaN or a value too large for float32")
    if metric == "chi-square" and values.min(initial=0) < 0:
        raise ValueError("chi-square cannot compare negative values")
    if metric == "cosine" and not values.any(axis=-1).all():
        raise ValueError("cosine cannot compare a vector of zeros, which has no direction")


def join(parts: Sequence[NDArray[Any] | SparseVector]) -> Vector:
    """Put vectors end to end, as float32. They are all dense or all sparse."""
    sparse = [part for part in parts if isinstance(part, SparseVector)]
    if not sparse:
        return np.concatenate(parts, axis=None, dtype=np.float32)
    starts = np.cumsum([0, *(part.length for part in sparse)]).tolist()
    return SparseVector(
        np.concatenate([part.indices + start for part, start in zip(sparse, starts, strict=False)]),
        np.concatenate([part.values for part in sparse], dtype=np.float32),
        starts[-1],
    )
