"""Sample a circle round every pixel, and count its binary pattern against its variance."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from texsim_features.picture import Level
from texsim_features.quantisers import TIE, Labels, equal_bin, log_position
from texsim_numerics.compiling import kernel
from texsim_numerics.vectors import Floats

LEAST_VARIANCE, MOST_VARIANCE = 0.001, 4.0
VARIANCES = 32


def code_counts(level: Level, radius: int) -> NDArray[np.uint32]:
    """256 x VARIANCES counts, a row for each code of eight points."""
    return _count(level.z, radius, *_samples(8, radius), np.arange(256, dtype=np.uint8))


def pattern_counts(level: Level, points: int, radius: int) -> NDArray[np.uint32]:
    """Counts by uniform pattern and variance.

    Row (n - 1) * points + r is the code whose one run of n set bits starts at bit r. The last
    three rows are no bits, all bits, and every code with more than one run.
    """
    counts = _count(level.z, radius, *_samples(points, radius), _uniform_patterns(points))
    return counts[: points * (points - 1) + 3]


@cache
def _uniform_patterns(points: int) -> Labels:
    full = 2**points - 1
    runs = (2 ** np.arange(1, points)[:, None] - 1) << np.arange(points)
    uniform = [*((runs | runs >> points) & full).ravel(), 0, full]
    patterns = np.full(2**points, len(uniform), np.uint8)
    patterns[uniform] = range(len(uniform))
    return patterns


@cache
def _samples(points: int, radius: int) -> tuple[NDArray[np.int64], Floats]:
    """For each point, anticlockwise from the right: its 2 x 2 pixels' top left, and their weights.

    The corner is a (row, column) in the window, which keeps all four pixels inside.
    """
    angles = np.arange(points) * (2 * np.pi / points)
    positions = radius * (1 + np.stack([-np.sin(angles), np.cos(angles)], axis=1))
    corners = np.minimum(positions.astype(np.int64), 2 * radius - 1)
    down, across = (positions - corners).round(9).T
    weights = [(1 - down) * (1 - across), (1 - down) * across, down * (1 - across), down * across]
    return corners, np.stack(weights, axis=1, dtype=np.float32)


@kernel
def _count(
    z: Floats, radius: int, corners: NDArray[np.int64], weights: Floats, row_of_code: Labels
) -> NDArray[np.uint32]:
    width = max(z.shape[1] - 2 * radius, 0)
    codes, bins = np.zeros(width, np.uint32), np.empty(width, np.uint32)
    sums, squares = np.zeros(width, np.float32), np.zeros(width, np.float32)
    share = np.float32(1 / len(corners))
    counts = np.zeros((256, VARIANCES), np.uint32)
    for y in range(z.shape[0] - 2 * radius):
        centre = z[y + radius][radius:]
        for point in range(len(corners)):
            top, left = y + corners[point, 0], corners[point, 1]
            upper, lower = z[top][left:], z[top + 1][left:]
            a, b, c, d = weights[point, 0], weights[point, 1], weights[point, 2], weights[point, 3]
            bit = np.uint32(1 << point)
            for x in range(width):
                step = a * upper[x] + b * upper[x + 1] + c * lower[x] + d * lower[x + 1] - centre[x]
                codes[x] |= bit if step >= -TIE else np.uint32(0)
                sums[x] += step
                squares[x] += step * step
        for x in range(width):
            mean = share * sums[x]
            variance = max(share * squares[x] - mean * mean, np.float32(0))
            position = log_position(variance, VARIANCES, LEAST_VARIANCE, MOST_VARIANCE)
            bins[x], sums[x], squares[x] = equal_bin(position, VARIANCES), 0, 0
        for x in range(width):
            counts[row_of_code[codes[x]], bins[x]] += 1
            codes[x] = 0
    return counts
