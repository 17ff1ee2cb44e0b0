"""Statistics of the grey-level histogram."""

import cv2
import numpy as np

from texsim_features.definition import FeatureSet
from texsim_features.matrices.statistics import (
    Values,
    central_moments,
    energy,
    entropy,
    expectation,
    ratio,
)
from texsim_features.picture import Level
from texsim_features.quantisers import shares, uniform_levels


def _describe(level: Level) -> Values:
    counts = cv2.calcHist([level.shared(uniform_levels, 256)], [0], None, [256], [0, 256])
    p, greys = shares(counts.ravel().astype(np.float64)), np.arange(256)
    lowest, highest = np.flatnonzero(p)[[0, -1]]
    variance, third, fourth = central_moments(p, greys)
    shape = ratio(third, variance**1.5), ratio(fourth, variance**2)
    mean = expectation(p, greys)
    return np.array([lowest, highest, mean, variance, *shape, energy(p), entropy(p)])


GLH = FeatureSet(
    summary="Range, moments, energy and entropy of the grey-level histogram",
    source="Mirmehdi, Xie and Suri 2009",
    metric="euclidean",
    describe=_describe,
)
