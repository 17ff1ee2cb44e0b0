"""Eigenvalues of the local covariance of (row, column, grey level), and their regional moments."""

import cv2
import numpy as np

from texsim_features.definition import FeatureSet, Parameter
from texsim_features.filters.second_order import Doubles
from texsim_features.picture import Level
from texsim_numerics.compiling import kernel
from texsim_numerics.vectors import Floats


def _statistics(level: Level, window: int) -> Doubles:
    eigenvalues = _extreme_eigenvalues(level.z)
    side = min(window, min(level.z.shape) // 2 + 1, *eigenvalues.shape[1:])
    return np.ravel([_regional_statistics(values, side) for values in eigenvalues])


@kernel
def _extreme_eigenvalues(z: Floats) -> Floats:
    """The largest and the smallest, for each 3 x 3 patch. The middle one is always 2/3."""
    ninth, half, spatial = np.float32(1 / 9), np.float32(1 / 2), np.float32(2 / 3)
    eigenvalues = np.empty((2, z.shape[0] - 2, z.shape[1] - 2), np.float32)
    for y in range(z.shape[0] - 2):
        top, middle, bottom = z[y], z[y + 1], z[y + 2]
        largest, smallest = eigenvalues[0, y], eigenvalues[1, y]
        for x in range(len(largest)):
            total = squares = down = np.float32(0)
            for k in range(3):
                a, b, c = top[x + k], middle[x + k], bottom[x + k]
                total += a + b + c
                squares += a * a + b * b + c * c
                down += c - a
            across = top[x + 2] + middle[x + 2] + bottom[x + 2] - top[x] - middle[x] - bottom[x]
            variance = (squares - total * total * ninth) * ninth
            gap = (variance - spatial) * half
            root = np.sqrt(gap * gap + (down * down + across * across) * ninth * ninth)
            largest[x], smallest[x] = spatial + gap + root, spatial + gap - root
    return eigenvalues


def _regional_statistics(values: Floats, side: int) -> Doubles:
    """The mean and standard deviation, over all windows, of a window's first three moments."""
    offset = values.mean()
    values = values - offset  # small powers lose fewer digits
    squares = values * values
    rows, columns = (length - side + 1 for length in values.shape)
    mean, second, third = (
        np.asarray(cv2.blur(power, (side, side), anchor=(0, 0)))[:rows, :columns]
        for power in (values, squares, squares * values)
    )
    variance = second - mean * mean
    symmetry = third - mean * (second + 2 * variance)
    return np.ravel([cv2.meanStdDev(moment) for moment in (mean + offset, variance, symmetry)])


CVM = FeatureSet(
    summary="Regional mean, variance and symmetry of the eigenvalues of 3 x 3 surface patches",
    source="Liu and Madiraju 1996",
    metric="euclidean",
    describe=_statistics,
    parameters={"window": Parameter(81, "the largest side of a region", bounds=(3, 81))},
    departures="Keeps the largest and smallest eigenvalues, not the first two: "
    "the second is always 2/3.",
)
