"""Statistics of the sum and the difference of the two grey levels in a pixel pair."""

from collections.abc import Callable

import numpy as np

from texsim_features.definition import FeatureSet
from texsim_features.matrices.pairs import DISTANCES, absolute, cooccurrences, diagonal_sums
from texsim_features.matrices.statistics import (
    Values,
    central_moments,
    energy,
    entropy,
    expectation,
    over_directions,
)
from texsim_features.picture import Level
from texsim_features.quantisers import shares, uniform_levels

GREYS = 256


def _distributions(level: Level, distances: int) -> Values:
    """Of the sums, then the signed differences; each by distance and direction."""
    matrices = cooccurrences(level.shared(uniform_levels, GREYS), GREYS, distances)
    histograms = np.stack([diagonal_sums(matrix) for matrix in matrices], axis=1)
    return shares(histograms).reshape(2, distances, -1, 2 * GREYS - 1)


def _absolute_difference(level: Level, distances: int) -> Values:
    p, k = absolute(level.shared(_distributions, distances)[1]), np.arange(GREYS)
    return over_directions([expectation(p, k), expectation(p, k**2), energy(p), entropy(p)])


def _signed_difference(level: Level, distances: int) -> Values:
    p, k = level.shared(_distributions, distances)[1], np.arange(1 - GREYS, GREYS)
    mean, contrast, homogeneity = (expectation(p, values) for values in (k, k**2, 1 / (1 + k**2)))
    return over_directions([mean, contrast, energy(p), entropy(p), homogeneity])


def _sum(level: Level, distances: int) -> Values:
    p, k = level.shared(_distributions, distances)[0], np.arange(2 * GREYS - 1)
    return over_directions([expectation(p, k), *central_moments(p, k), energy(p), entropy(p)])


def _difference_and_sum(level: Level, distances: int) -> Values:
    return np.concatenate([_signed_difference(level, distances), _sum(level, distances)])


def _set(describe: Callable[..., Values], quantity: str, source: str = "Unser 1986") -> FeatureSet:
    return FeatureSet(
        summary=f"Statistics of the {quantity} of grey levels in pixel pairs",
        source=source,
        metric="euclidean",
        describe=describe,
        parameters={"distances": DISTANCES},
    )


GLADH = _set(_absolute_difference, "absolute difference", "Weszka, Dyer and Rosenfeld 1976")
GLSDH = _set(_signed_difference, "signed difference")
GLSH = _set(_sum, "sum")
GLSDSH = _set(_difference_and_sum, "signed difference and the sum")
