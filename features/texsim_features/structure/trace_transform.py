"""Triple features: a functional along lines, a second across them, and a third across angles."""

import cv2
import numpy as np
from numpy.typing import NDArray

from texsim_features.definition import FeatureSet, Parameter
from texsim_features.filters.second_order import Doubles
from texsim_features.picture import Level
from texsim_numerics.compiling import kernel
from texsim_numerics.vectors import Floats

SHORTEST_LINE = 8
LENGTH = 5 * 4 * 4


def _triple_features(level: Level, angles: int) -> Doubles:
    side = min(level.z.shape)
    margins = _disc_margins(side)
    samples = side - 2 * margins
    kept = samples >= SHORTEST_LINE
    if kept.sum() < 2:
        return np.zeros(LENGTH)
    traces = np.empty((2, angles // 2, 5, side), np.float32)
    turned, transposed = np.empty((2, side, side), np.float32)
    for step in range(angles // 2):
        _turn(level.z, 180 * step / angles, turned)
        cv2.transpose(turned, transposed)  # its columns are the lines 90 degrees on
        _trace_columns(turned, margins, traces[0, step])
        _trace_columns(transposed, margins, traces[1, step])
    counts = np.array([samples, samples, np.ones(side), samples - 1, samples - 1])
    lines = traces.reshape(angles, 5, side)[..., kept] / counts[:, kept]
    circus = np.moveaxis(_functionals(lines, np.diff(lines)), 0, -1)
    return _functionals(circus, circus - np.roll(circus, 1, axis=-1)).ravel()


def _disc_margins(side: int) -> NDArray[np.int64]:
    """How many pixels at each end of each row of a square lie outside its inscribed disc."""
    radius = (side - 1) / 2
    half_chords = np.sqrt(radius**2 - (np.arange(side) - radius) ** 2)
    margins: NDArray[np.int64] = np.ceil(radius - half_chords).astype(np.int64)
    return margins


def _turn(z: Floats, degrees: float, turned: Floats) -> None:
    """Fill the square `turned` with the middle of z, rotated."""
    centre = (np.array(z.shape[::-1]) - 1) / 2
    matrix = cv2.getRotationMatrix2D(centre.tolist(), degrees, 1)
    matrix[:, 2] += (len(turned) - 1) / 2 - centre
    cv2.warpAffine(z, matrix, turned.shape, turned, borderMode=cv2.BORDER_REPLICATE)


@kernel
def _trace_columns(square: Floats, margins: NDArray[np.int64], traces: Floats) -> None:
    """Down each column of the disc: sum, sum of squares, maximum, sums of |step| and step^2."""
    traces[:] = 0
    traces[2] = -np.inf
    side = len(square)
    for y in range(side):
        start = margins[y]
        values = square[y, start : side - start]
        sums, squares, highest = traces[0, start:], traces[1, start:], traces[2, start:]
        for x in range(len(values)):
            value = values[x]
            sums[x] += value
            squares[x] += value * value
            highest[x] = max(highest[x], value)
    for y in range(1, side):
        start = max(margins[y - 1], margins[y])
        values, above = square[y, start : side - start], square[y - 1, start:]
        steps, squares = traces[3, start:], traces[4, start:]
        for x in range(len(values)):
            step = values[x] - above[x]
            steps[x] += abs(step)
            squares[x] += step * step


def _functionals(values: Doubles, steps: Doubles) -> Doubles:
    """Replace the last axis by its mean, maximum, standard deviation and mean absolute step."""
    return np.stack([values.mean(-1), values.max(-1), values.std(-1), np.abs(steps).mean(-1)], -1)


TRACE_TRANSFORM = FeatureSet(
    summary="80 triple features of the lines through the inscribed disc",
    source="Kadyrov and Petrou 2001",
    metric="euclidean",
    describe=_triple_features,
    parameters={"angles": Parameter(36, "directions over 180 degrees", choices=(12, 18, 36, 90))},
    departures="The thesis names no functionals. Along a line we take the mean, mean square, "
    "maximum, and mean absolute and squared step; across lines and then across angles, the mean, "
    "maximum, standard deviation and mean absolute step.",
)
