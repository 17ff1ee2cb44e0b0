"""Joint statistics of complex wavelets: Portilla and Simoncelli's texture model."""

from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from texsim_features.definition import FeatureSet
from texsim_features.filters.second_order import Doubles, semivariogram
from texsim_features.filters.steerable import ANGLES, Layer, steerable_pyramid
from texsim_features.picture import Level
from texsim_numerics.compiling import kernel
from texsim_numerics.vectors import Floats

REACH = 3  # of the 7 x 7 autocovariances
NEGLIGIBLE_VARIANCE = 1e-10  # rounding noise has no skewness or kurtosis worth reporting


def _statistics(level: Level) -> Doubles:
    z = level.z
    pyramid = steerable_pyramid(level, scales=4 if min(z.shape) >= 128 else 3)
    parts: list[Any] = [_moments(z), z.min(), z.max(), _moments(pyramid.high_pass.image())[1]]
    for layer in pyramid.low_passes:
        image = layer.image()
        _, variance, skewness, kurtosis = _moments(image)
        parts += [skewness, kurtosis, _autocovariance(image, variance)]
    for layer, coarser in zip_longest(pyramid.band_passes, pyramid.band_passes[1:]):
        parts += _scale_statistics(layer, coarser)
    return np.concatenate(parts, axis=None)


def _scale_statistics(layer: Layer, coarser: Layer | None) -> list[NDArray[Any]]:
    """Within each band, between bands, then with each coarser band in turn."""
    reals, magnitudes = np.empty((2, len(ANGLES), *layer.shape), np.float32)
    for angle, real, magnitude in zip(ANGLES, reals, magnitudes, strict=True):
        _keep_real_and_magnitude(*layer.band(angle, layer.shape), real, magnitude)
        magnitude -= magnitude.mean()
    between = np.array([_covariances(magnitudes, magnitude) for magnitude in magnitudes])
    parts = [*map(_autocovariance, magnitudes, between.diagonal())]
    parts.append(between[np.triu_indices(len(ANGLES), 1)])
    if coarser:
        magnitude = np.empty(layer.shape, np.float32)
        for angle in ANGLES:
            band = coarser.band(angle, layer.shape)
            _double_phase(*band, magnitude)
            parts += [_covariances(magnitudes, magnitude), *(_covariances(reals, b) for b in band)]
    return parts


def _autocovariance(image: Floats, variance: float) -> Doubles:
    """The 25 distinct lags."""
    return variance - semivariogram(image, REACH).ravel()[REACH:]


@kernel
def _covariances(centred: Floats, other: Floats) -> Doubles:
    """Of each of several images, whose means are 0, with one more."""
    sums = np.zeros(len(centred))
    for y in range(len(other)):
        for index in range(len(centred)):
            first, second, total = centred[index, y], other[y], np.float32(0)
            for x in range(len(first)):
                total += first[x] * second[x]
            sums[index] += total / other.size
    return sums


@kernel
def _moments(image: Floats) -> tuple[float, float, float, float]:
    """Mean, variance, skewness and kurtosis of an image whose mean is 0 but for rounding."""
    values = image.ravel()
    first = second = third = fourth = 0.0
    for index in range(len(values)):
        value = np.float64(values[index])
        square = value * value
        first += value
        second += square
        third += square * value
        fourth += square * square
    count = len(values)
    variance = second / count
    if variance < NEGLIGIBLE_VARIANCE:
        return first / count, variance, 0.0, 0.0
    return first / count, variance, third / count / variance**1.5, fourth / count / variance**2


@kernel
def _keep_real_and_magnitude(real: Floats, imaginary: Floats, kept: Floats, size: Floats) -> None:
    for y in range(real.shape[0]):
        for x in range(real.shape[1]):
            a, b = real[y, x], imaginary[y, x]
            kept[y, x], size[y, x] = a, np.sqrt(a * a + b * b)


@kernel
def _double_phase(real: Floats, imaginary: Floats, magnitude: Floats) -> None:
    """Replace c by c^2 / |c|, and write |c|."""
    for y in range(real.shape[0]):
        for x in range(real.shape[1]):
            a, b = real[y, x], imaginary[y, x]
            magnitude[y, x] = size = np.sqrt(a * a + b * b)
            inverse = np.float32(1) / (size + np.float32(1e-20))
            real[y, x], imaginary[y, x] = (a * a - b * b) * inverse, (a + a) * b * inverse


JSCW = FeatureSet(
    summary="Moments and covariances within and between the bands of a complex steerable pyramid",
    source="Portilla and Simoncelli 2000",
    metric="euclidean",
    describe=_statistics,
    departures="The bands' gain preserves power; the thesis misprints its power of 2.",
)
