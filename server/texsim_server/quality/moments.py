"""Means and variances that replicas can add together, and the drift between two sets of queries."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from texsim_features import Metric, SparseVector, Vector

SKETCH_LENGTH = 64
# Stored baselines depend on these, and NumPy never changes what a RandomState gives.
_SIGNS = np.random.RandomState(0).choice([-1.0, 1.0], 65_537)


@dataclass(frozen=True)
class Moments:
    """Of some numbers, or of some vectors."""

    count: int
    mean: Sequence[float]
    variance: float  # the mean squared distance from the mean

    @classmethod
    def of(cls, values: ArrayLike) -> "Moments":
        rows = np.asarray(values, np.float64)
        rows = rows.reshape(len(rows), -1)
        return cls(len(rows), rows.mean(axis=0).tolist(), float(rows.var(axis=0).sum()))

    @classmethod
    def of_share(cls, part: int, count: int) -> "Moments":
        share = part / count
        return cls(count, [share], share * (1 - share))

    def __add__(self, other: "Moments") -> "Moments":
        count = self.count + other.count
        mine, theirs = self.count / count, other.count / count
        mean = mine * np.array(self.mean) + theirs * np.array(other.mean)
        between = mine * theirs * math.dist(self.mean, other.mean) ** 2
        within = mine * self.variance + theirs * other.variance
        return Moments(count, mean.tolist(), within + between)


def standard_error(a: Moments, b: Moments) -> float:
    """Of the difference between their means."""
    return math.sqrt(a.variance / a.count + b.variance / b.count)


def drift(a: Moments, b: Moments) -> float:
    """How far apart the means are, beyond chance, beside the spread of the vectors.

    It is 0 for samples of one population, 0.71 for means one spread apart, and at most 1.
    """
    shift = math.dist(a.mean, b.mean) ** 2 - standard_error(a, b) ** 2
    spread = (a.variance + b.variance) / 2
    rounding = 1e-12 * math.hypot(*a.mean) ** 2
    return math.sqrt(shift / (shift + spread)) if shift > rounding else 0.0


def sketch(vector: Vector, metric: Metric) -> NDArray[np.float64]:
    """A count sketch (Charikar et al. 2002): a short vector that keeps distances on average."""
    if isinstance(vector, SparseVector):
        places, values = vector.indices, vector.values.astype(np.float64)
    else:
        places, values = np.arange(len(vector), dtype=np.int32), vector.astype(np.float64)
    if metric == "chi-square":
        values = np.sqrt(values)  # Hellinger's distance, which is close to it and Euclidean
    elif metric == "cosine":
        values /= np.linalg.norm(values) or 1
    signed = values * _SIGNS[places % len(_SIGNS)]
    return np.bincount(places % SKETCH_LENGTH, signed, SKETCH_LENGTH).astype(np.float64)
