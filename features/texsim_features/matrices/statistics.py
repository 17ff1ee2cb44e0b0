"""Statistics of distributions that lie along an array's last axis."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Values = NDArray[Any]


def expectation(p: Values, values: Values) -> Values:
    return np.asarray(np.sum(p * values, axis=-1))


def central_moments(p: Values, values: Values) -> tuple[Values, Values, Values]:
    """The second, third and fourth."""
    offsets = values - expectation(p, values)[..., None]
    squares = offsets * offsets
    return expectation(p, squares), expectation(p, squares * offsets), expectation(p, squares**2)


def energy(p: Values) -> Values:
    return expectation(p, p)


def entropy(p: Values) -> Values:
    """In bits."""
    return -expectation(p, np.log2(np.where(p > 0, p, 1)))


def ratio(top: Values, bottom: Values) -> Values:
    """0 where it is undefined."""
    return np.asarray(np.divide(top, bottom, out=np.zeros(np.shape(top)), where=bottom > 0))


def over_directions(statistics: Sequence[Values]) -> Values:
    """The mean and standard deviation of each statistic along its last axis, the direction."""
    stacked = np.stack(statistics)
    return np.stack([stacked.mean(axis=-1), stacked.std(axis=-1)], axis=-1)
