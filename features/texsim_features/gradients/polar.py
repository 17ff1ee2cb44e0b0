"""One fine table of gradient magnitude by direction, from which every histogram is summed."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from texsim_features.picture import Level
from texsim_features.quantisers import equal_bin, log_position, turns
from texsim_numerics.compiling import kernel
from texsim_numerics.vectors import Floats

Operator = Literal["Sobel", "Canny"]

WEAKEST, STRONGEST = 0.01, 2.0
MAGNITUDES = 64
SECTORS = 128  # twice the most directions, because a direction's bin is centred on it


def polar_counts(level: Level, operator: Operator) -> NDArray[np.uint32]:
    """MAGNITUDES x SECTORS counts of the pixels whose whole mask lies inside the level."""
    return _count(level.z, *_half_masks(operator))


def _half_masks(operator: Operator) -> tuple[Floats, Floats]:
    """The smoothing and the derivative of a separable mask, each from its centre outwards."""
    if operator == "Sobel":
        return np.array([0.5, 0.25], np.float32), np.array([0, 0.5], np.float32)
    distance = np.arange(5, dtype=np.float32)
    gaussian = np.exp(-0.5 * distance**2)
    gaussian /= 2 * gaussian.sum() - gaussian[0]
    return gaussian, distance * gaussian


@kernel
def _count(z: Floats, smoothing: Floats, derivative: Floats) -> NDArray[np.uint32]:
    radius = len(smoothing) - 1
    columns = z.shape[1]
    width = max(columns - 2 * radius, 0)
    smoothed, slope = np.empty(columns, np.float32), np.empty(columns, np.float32)
    gx, gy = np.empty(width, np.float32), np.empty(width, np.float32)
    cells = np.empty(width, np.uint32)
    counts = np.zeros(MAGNITUDES * SECTORS, np.uint32)
    for y in range(radius, z.shape[0] - radius):
        middle, weight = z[y], smoothing[0]
        for x in range(columns):
            smoothed[x], slope[x] = weight * middle[x], 0
        for k in range(1, radius + 1):
            above, below, even, odd = z[y - k], z[y + k], smoothing[k], derivative[k]
            for x in range(columns):
                smoothed[x] += even * (below[x] + above[x])
                slope[x] += odd * (below[x] - above[x])

        middle = slope[radius:]
        for x in range(width):
            gx[x], gy[x] = 0, weight * middle[x]
        for k in range(1, radius + 1):
            left, right, odd = smoothed[radius - k :], smoothed[radius + k :], derivative[k]
            for x in range(width):
                gx[x] += odd * (right[x] - left[x])
            left, right, even = slope[radius - k :], slope[radius + k :], smoothing[k]
            for x in range(width):
                gy[x] += even * (right[x] + left[x])

        for x in range(width):
            square = gx[x] * gx[x] + gy[x] * gy[x]
            magnitude = log_position(square, MAGNITUDES, WEAKEST**2, STRONGEST**2)
            sector = turns(gx[x], gy[x]) * np.float32(SECTORS)
            cells[x] = equal_bin(magnitude, MAGNITUDES) * SECTORS + equal_bin(sector, SECTORS)
        for x in range(width):
            counts[cells[x]] += 1
    return counts.reshape(MAGNITUDES, SECTORS)
