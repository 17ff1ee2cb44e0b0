"""Ways to turn real values into grey levels and histogram bins."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from texsim_features.picture import Level
from texsim_numerics.compiling import inlined, strict_kernel
from texsim_numerics.vectors import Floats

Labels = NDArray[np.uint8]

# Values of z this close are equal. Scaling and interpolation leave rounding noise of about 1e-6
# on flat areas, and one step of an 8-bit image is at least 0.008.
TIE = np.float32(1e-4)


def uniform_levels(level: Level, count: int) -> Labels:
    """Up to 256 grey levels: equal steps over three standard deviations each side of the mean.

    To compute them once for all features, call `level.shared(uniform_levels, count)`.
    """
    return _equal_steps(level.z, count)


def equally_likely_levels(level: Level, count: int) -> Labels:
    """Up to 256 grey levels: how many of the level's own k / count quantiles lie below a pixel."""
    ordered = np.sort(level.z, axis=None)
    quantiles = ordered[np.arange(1, count) * (len(ordered) - 1) // count]
    return _edges_below(level.z, quantiles + TIE)


def shares(counts: NDArray[Any]) -> NDArray[np.float64]:
    """Scale each histogram, along the last axis, to sum 1. An empty one stays empty."""
    scaled: NDArray[np.float64] = counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1)
    return scaled


def merged(counts: NDArray[Any], bins: int, axis: int = -1) -> NDArray[Any]:
    """Add up neighbouring bins so that `bins` remain, which must divide their number."""
    starts = np.arange(0, counts.shape[axis], counts.shape[axis] // bins)
    return np.add.reduceat(counts, starts, axis)


@inlined
def equal_bin(position: np.float32, bins: int) -> np.int32:
    """The bin of a position measured in bins. Positions outside go to the end bins."""
    return np.int32(min(max(position, np.float32(0)), np.float32(bins - 1)))


@inlined
def log_position(value: np.float32, bins: int, low: float, high: float) -> np.float32:
    """Where a value lies, in bins, among edges spaced geometrically from `low` to `high`."""
    # math.log would stop the caller's loop from vectorising. Split off the power of two that
    # leaves a factor near 1, whose logarithm is a short series.
    bits = np.float32(value * np.float32(1 / low)).view(np.int32)
    exponent = np.int32(bits - 0x3F3504F3) >> 23
    factor = np.int32(bits - (exponent << 23)).view(np.float32)
    t = (factor - np.float32(1)) / (factor + np.float32(1))
    series = t * (np.float32(2) + t * t * (np.float32(2 / 3) + t * t * np.float32(2 / 5)))
    logarithm = np.float32(np.int32(exponent)) * np.float32(math.log(2)) + series
    return logarithm * np.float32(bins / math.log(high / low))


@inlined
def turns(x: np.float32, y: np.float32) -> np.float32:
    """atan2(y, x) as a fraction of the circle, 0 to 1. A vector no longer than TIE has 0."""
    # Hastings's polynomial for the first octant, good to 2e-6 radians: math.atan2 is scalar.
    larger = max(abs(x), abs(y))
    t = min(abs(x), abs(y)) / larger
    s = t * t
    tail = np.float32(-0.11643287) + s * (np.float32(0.05265332) - s * np.float32(0.0117212))
    head = np.float32(-0.33262347) + s * (np.float32(0.19354346) + s * tail)
    angle = t * (np.float32(0.99997726) + s * head) * np.float32(1 / math.tau)
    angle = np.float32(0.25) - angle if abs(y) > abs(x) else angle
    angle = np.float32(0.5) - angle if x < 0 else angle
    angle = np.float32(1) - angle if y < 0 else angle
    return angle if larger > TIE else np.float32(0)


@strict_kernel
def _equal_steps(z: Floats, count: int) -> Labels:
    labels = np.empty(z.shape, np.uint8)
    scale, middle = np.float32(count / 6), np.float32(count / 2)
    for y in range(z.shape[0]):
        for x in range(z.shape[1]):
            labels[y, x] = equal_bin(z[y, x] * scale + middle, count)
    return labels


@strict_kernel
def _edges_below(z: Floats, edges: Floats) -> Labels:
    labels = np.zeros(z.shape, np.uint8)
    for y in range(z.shape[0]):
        values, row = z[y], labels[y]
        for edge in edges:
            for x in range(len(row)):
                row[x] += np.uint8(values[x] > edge)
    return labels
