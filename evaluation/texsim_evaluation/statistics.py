"""How sure a mean is. Samples are one score a query or a trial; NaN is no score."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from texsim_evaluation.judgements import Floats

RESAMPLES = 2_000
_MAX_UNITS = 1_000


@dataclass(frozen=True)
class Estimate:
    """A mean and its 95% interval."""

    value: float
    low: float
    high: float


def bootstrap(sample: Floats) -> Estimate:
    """The percentile bootstrap. It is seeded, so the same scores give the same interval."""
    sums, counts = _pooled(sample)
    draws = _draws(len(sums))
    low, high = np.percentile((draws @ sums) / (draws @ counts), [2.5, 97.5])
    return Estimate(float(sums.sum() / counts.sum()), float(low), float(high))


def paired_p_value(first: Floats, second: Floats) -> float:
    """Fisher's randomisation test, two-sided, on the units that both have a score for."""
    differences, _ = _pooled(first - second)
    signs = np.random.default_rng(0).integers(2, size=(RESAMPLES - 1, len(differences))) * 2.0 - 1
    as_large = np.abs(signs @ differences) >= abs(differences.sum()) - 1e-9
    return (1 + int(as_large.sum())) / RESAMPLES


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted for having made all these tests."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return [min(float(p), 1.0) for p in adjusted]


def _pooled(sample: Floats) -> tuple[Floats, Floats]:
    """Sums and sizes of pools. Resampling pools gives the same spread at a bounded cost."""
    scores = sample[~np.isnan(sample)]
    pools = np.arange(len(scores)) % _MAX_UNITS
    return np.bincount(pools, scores).astype(np.float64), np.bincount(pools).astype(np.float64)


@lru_cache(maxsize=2)
def _draws(count: int) -> Floats:
    """How often each resample draws each unit."""
    drawn = np.random.default_rng(0).integers(count, size=(RESAMPLES, count))
    cells = drawn + count * np.arange(RESAMPLES)[:, None]
    return np.bincount(cells.ravel(), minlength=cells.size).reshape(cells.shape).astype(np.float64)
