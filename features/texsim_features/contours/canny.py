"""Canny's gradient, and the edges along its ridges."""

import cv2
import numpy as np
from numpy.typing import NDArray

from texsim_features.picture import Level
from texsim_numerics.compiling import kernel
from texsim_numerics.vectors import Floats

SIGMA, RADIUS = 2**0.5, 4
NOISE = np.float32(1e-5)  # a smaller slope is rounding error, whose direction would be random
HIGH_QUANTILE, LOW_RATIO = 0.7, 0.4
STEPS = 2**14  # OpenCV takes whole-number gradients: the steepest slope becomes this

_TAPS = np.arange(-RADIUS, RADIUS + 1)
_SMOOTH = cv2.getGaussianKernel(len(_TAPS), SIGMA).ravel()
_SLOPE = _TAPS / SIGMA**2 * _SMOOTH


def gradient(level: Level) -> Floats:
    """2 x rows x columns: derivative-of-Gaussian slopes to the right, then downwards."""
    slopes = np.empty((2, *level.z.shape), np.float32)
    cv2.sepFilter2D(level.z, -1, _SLOPE, _SMOOTH, dst=slopes[0])
    cv2.sepFilter2D(level.z, -1, _SMOOTH, _SLOPE, dst=slopes[1])
    _drop_noise(slopes.ravel())
    return slopes


def edges(level: Level) -> NDArray[np.uint8]:
    """255 on ridges of the gradient magnitude that hysteresis keeps, 0 elsewhere."""
    slopes = level.shared(gradient)
    steepest = max(cv2.norm(slopes.ravel(), cv2.NORM_INF), float(NOISE))
    whole = np.empty(slopes.shape, np.int16)
    counts = _quantise(slopes, np.float32(STEPS / steepest), whole)
    high = int(np.searchsorted(counts.cumsum(), HIGH_QUANTILE * level.z.size))
    found = cv2.Canny(whole[0], whole[1], LOW_RATIO * high, high, L2gradient=True)
    return np.asarray(found, np.uint8)


@kernel
def _drop_noise(slopes: Floats) -> None:
    for i in range(len(slopes)):
        slopes[i] = slopes[i] if abs(slopes[i]) > NOISE else np.float32(0)


@kernel
def _quantise(slopes: Floats, scale: np.float32, whole: NDArray[np.int16]) -> NDArray[np.int32]:
    """Round the scaled slopes into `whole`, and count each whole-number magnitude."""
    _, rows, columns = slopes.shape
    counts = np.zeros(3 * STEPS // 2, np.int32)
    magnitudes = np.empty(columns, np.uint16)
    for y in range(rows):
        for x in range(columns):
            across, down = np.rint(slopes[0, y, x] * scale), np.rint(slopes[1, y, x] * scale)
            whole[0, y, x], whole[1, y, x] = across, down
            magnitudes[x] = np.sqrt(across * across + down * down)
        for magnitude in magnitudes:
            counts[magnitude] += 1
    return counts
