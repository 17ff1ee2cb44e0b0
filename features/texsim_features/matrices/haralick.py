"""Haralick's statistics of symmetric co-occurrence matrices."""

import numpy as np

from texsim_features.definition import FeatureSet, Parameter
from texsim_features.matrices.pairs import DISTANCES, absolute, cooccurrences, diagonal_sums
from texsim_features.matrices.statistics import (
    Values,
    central_moments,
    energy,
    entropy,
    expectation,
    over_directions,
    ratio,
)
from texsim_features.picture import Level
from texsim_features.quantisers import equally_likely_levels, shares


def _describe(level: Level, greys: int, distances: int) -> Values:
    labels = equally_likely_levels(level, greys)
    matrices = np.stack([one + one.T for one in cooccurrences(labels, greys, distances)])
    statistics = _haralick_statistics(matrices)
    return over_directions([statistic.reshape(distances, -1) for statistic in statistics])


def _haralick_statistics(matrices: Values) -> list[Values]:
    """Haralick's first 13, in his order, for each matrix of counts."""
    joint, marginal = shares(matrices.reshape(len(matrices), -1)), shares(matrices.sum(axis=-1))
    sums, signed = shares(np.stack([diagonal_sums(matrix) for matrix in matrices], axis=1))
    differences = absolute(signed)
    steps, totals = np.arange(marginal.shape[-1]), np.arange(sums.shape[-1])

    contrast = expectation(differences, steps**2)
    variance = central_moments(marginal, steps)[0]
    joint_entropy, marginal_entropy = entropy(joint), entropy(marginal)
    information = np.maximum(2 * marginal_entropy - joint_entropy, 0)
    return [
        energy(joint),
        contrast,
        ratio(variance - contrast / 2, variance),  # correlation
        variance,
        expectation(differences, 1 / (1 + steps**2)),
        expectation(sums, totals),
        central_moments(sums, totals)[0],
        entropy(sums),
        joint_entropy,
        central_moments(differences, steps)[0],
        entropy(differences),
        ratio(-information, marginal_entropy),
        np.sqrt(1 - np.exp(-2 * information)),
    ]


GLCM = FeatureSet(
    summary="Haralick's statistics of grey-level co-occurrence matrices",
    source="Haralick, Shanmugam and Dinstein 1973",
    metric="euclidean",
    describe=_describe,
    parameters={
        "greys": Parameter(32, "equally likely grey levels", bounds=(2, 256)),
        "distances": DISTANCES,
    },
    departures="The fourteenth statistic, the maximal correlation coefficient, is unstable and "
    "left out.",
)
