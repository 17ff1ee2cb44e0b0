"""Local binary patterns and variance on a circle. A sample that ties with the centre sets a bit."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from texsim_features.codes.circle import code_counts, pattern_counts
from texsim_features.definition import FeatureSet, Parameter
from texsim_features.picture import Level
from texsim_features.quantisers import merged, shares

_OJALA = "Ojala, Pietikäinen and Mäenpää 2002"
_CIRCLE = {
    "points": Parameter(16, "samples on the circle", bounds=(4, 16)),
    "radius": Parameter(2, "of the circle, in pixels", bounds=(1, 8)),
}


def _variance_bins(default: int) -> dict[str, Parameter]:
    return {"bins": Parameter(default, "bins of variance", choices=(4, 8, 16, 32))}


def _riu2_counts(level: Level, points: int, radius: int) -> NDArray[Any]:
    """Counts by variance for each number of set bits, and then for the non-uniform codes."""
    counts = level.shared(pattern_counts, points, radius)
    runs = counts[:-3].reshape(points - 1, points, -1).sum(axis=1)
    return np.vstack([counts[-3], runs, counts[-2:]])


def _derivative_filters(level: Level, radius: int) -> NDArray[Any]:
    return shares(code_counts(level, radius).sum(axis=1))


def _riu2(level: Level, points: int, radius: int) -> NDArray[Any]:
    return shares(_riu2_counts(level, points, radius).sum(axis=1))


def _variance(level: Level, points: int, radius: int, bins: int) -> NDArray[Any]:
    return shares(merged(_riu2_counts(level, points, radius).sum(axis=0), bins))


def _riu2_variance(level: Level, points: int, radius: int, bins: int) -> NDArray[Any]:
    return shares(merged(_riu2_counts(level, points, radius), bins).ravel())


def _histogram_fourier(level: Level, points: int, radius: int) -> NDArray[Any]:
    patterns = shares(level.shared(pattern_counts, points, radius).sum(axis=1))
    spectra = np.abs(np.fft.rfft(patterns[:-3].reshape(points - 1, points)))
    return np.append(spectra, patterns[-3:])


LBP_DF = FeatureSet(
    summary="Histogram of the signs of eight derivative filters",
    source="Ahonen and Pietikäinen 2009",
    metric="chi-square",
    describe=_derivative_filters,
    parameters={"radius": Parameter(1, "of the circle, in pixels", bounds=(1, 8))},
    departures="Each filter is an interpolated neighbour minus the centre, so this is the "
    "circular LBP of eight points.",
)
LBP_RIU2 = FeatureSet(
    summary="Histogram of rotation-invariant uniform binary patterns",
    source=_OJALA,
    metric="chi-square",
    describe=_riu2,
    parameters=_CIRCLE,
)
VAR = FeatureSet(
    summary="Histogram of the variance on a circle",
    source=_OJALA,
    metric="chi-square",
    describe=_variance,
    parameters=_CIRCLE | _variance_bins(32),
    departures="Bins are fixed, geometric from 0.001 to 4, not fitted to a training set, so that "
    "a vector depends on its own image alone.",
)
LBP_RIU2_VAR = FeatureSet(
    summary="Joint histogram of uniform binary pattern and variance",
    source=_OJALA,
    metric="chi-square",
    describe=_riu2_variance,
    parameters=_CIRCLE | _variance_bins(16),
    departures="Variance bins are fixed, as for `var`.",
)
LBP_HF = FeatureSet(
    summary="Fourier magnitudes, over rotation, of the histogram of uniform binary patterns",
    source="Ahonen, Matas, He and Pietikäinen 2009",
    metric="chi-square",
    describe=_histogram_fourier,
    parameters=_CIRCLE,
)
