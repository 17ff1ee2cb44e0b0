"""How alike the four pairs of opposite pixels round each pixel are."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from texsim_features.definition import FeatureSet, Parameter
from texsim_features.picture import Level
from texsim_features.quantisers import TIE, equal_bin, log_position, shares
from texsim_numerics.compiling import kernel, strict_kernel
from texsim_numerics.vectors import Floats

LEAST_RATIO, MOST_RATIO = 0.01, 100.0

# Whole-numbered pixels often put a measure exactly on a bin's edge. Rounding must not choose.
_EDGE = np.float32(1e-3)
_MOST_DISCORD = 1440


@kernel
def _count_variances(z: Floats, bins: int) -> NDArray[np.uint32]:
    """Two histograms: of (B - W) / (B + W), and of W / B.

    B is the variance between the pairs and W that within them. Both are 0 / 0 = 0 where flat.
    """
    width = z.shape[1] - 2
    correlations, ratios = np.empty(width, np.uint32), np.empty(width, np.uint32)
    counts = np.zeros((2, bins), np.uint32)
    middle_bin, least = np.float32(bins / 2), TIE * TIE
    for y in range(z.shape[0] - 2):
        above, middle, below = z[y], z[y + 1], z[y + 2]
        for x in range(width):
            a, b, c, d = above[x], above[x + 1], above[x + 2], middle[x]
            e, f, g, h = below[x + 2], below[x + 1], below[x], middle[x + 2]
            within = (a - e) ** 2 + (b - f) ** 2 + (c - g) ** 2 + (d - h) ** 2
            mean = (a + e + b + f + c + g + d + h) * np.float32(0.25)
            between = (a + e - mean) ** 2 + (b + f - mean) ** 2
            between += (c + g - mean) ** 2 + (d + h - mean) ** 2
            flat = between + within < least
            correlation = np.float32(0) if flat else (between - within) / (between + within)
            ratio = np.float32(0) if flat else within / max(between, least * least)
            correlations[x] = equal_bin(correlation * middle_bin + middle_bin + _EDGE, bins)
            ratios[x] = equal_bin(log_position(ratio, bins, LEAST_RATIO, MOST_RATIO) + _EDGE, bins)
        for x in range(width):
            counts[0, correlations[x]] += 1
            counts[1, ratios[x]] += 1
    return counts


@strict_kernel
def _count_discord(z: Floats) -> NDArray[np.uint32]:
    """The histogram of 12 (sum of squared rank differences + tie correction), a whole number."""
    width = z.shape[1] - 2
    # For each of the nine pixels, how many of the nine lie under it and over it.
    under, over = np.zeros((9, width), np.int32), np.zeros((9, width), np.int32)
    discord = np.empty(width, np.uint32)
    counts = np.zeros(_MOST_DISCORD + 1, np.uint32)
    for y in range(z.shape[0] - 2):
        for pixel in range(9):
            values = z[y + pixel // 3][pixel % 3 :]
            for x in range(width):
                lower, higher = 0, 0
                for down in range(3):
                    for across in range(3):
                        difference = values[x] - z[y + down, x + across]
                        lower += difference > TIE
                        higher += difference < -TIE
                under[pixel, x], over[pixel, x] = lower, higher
        discord[:] = 0
        for pixel in range(9):
            opposite = 8 - pixel
            weight = 3 if pixel < opposite else 0
            for x in range(width):
                tied = 9 - under[pixel, x] - over[pixel, x]
                gap = under[pixel, x] - over[pixel, x] - under[opposite, x] + over[opposite, x]
                discord[x] += weight * gap * gap + tied * tied - 1
        for x in range(width):
            counts[min(discord[x], np.uint32(_MOST_DISCORD))] += 1
    return counts


def _variance_counts(level: Level, bins: int) -> NDArray[np.uint32]:
    return _count_variances(level.z, bins)


def _correlation(level: Level, bins: int) -> NDArray[Any]:
    return shares(level.shared(_variance_counts, bins)[0])


def _variance_ratio(level: Level, bins: int) -> NDArray[Any]:
    return shares(level.shared(_variance_counts, bins)[1])


def _rank_correlation(level: Level, bins: int) -> NDArray[Any]:
    """The measure falls evenly from 1 to -1 as the discord rises from 0 to its most."""
    positions = np.arange(_MOST_DISCORD, -1, -1) * bins // _MOST_DISCORD
    return shares(np.bincount(np.minimum(positions, bins - 1), _count_discord(level.z)))


_HARWOOD = "Harwood, Ojala, Pietikäinen, Kelman and Davis 1995"
_BINS = {"bins": Parameter(32, "bins of the measure", bounds=(2, 256))}

SAC = FeatureSet(
    summary="Histogram of the correlation between opposite neighbours",
    source=_HARWOOD,
    metric="chi-square",
    describe=_correlation,
    parameters=_BINS,
)
SVR = FeatureSet(
    summary="Histogram of the variance within opposite pairs over that between them",
    source=_HARWOOD,
    metric="chi-square",
    describe=_variance_ratio,
    parameters=_BINS,
    departures="Both variances are divided by 16, which the thesis's equation 3.27 leaves out.",
)
SRAC = FeatureSet(
    summary="Histogram of the rank correlation between opposite neighbours",
    source=_HARWOOD,
    metric="chi-square",
    describe=_rank_correlation,
    parameters=_BINS,
)
