"""Contrast, coarseness and regularity, read from the autocorrelation function."""

import numpy as np
from scipy import fft

from texsim_features.definition import FeatureSet, Parameter
from texsim_features.filters.second_order import Doubles, squared_magnitude
from texsim_features.picture import Level
from texsim_numerics.compiling import kernel
from texsim_numerics.vectors import Floats


def _properties(level: Level, threshold: float) -> Doubles:
    radius = min(level.z.shape) // 2
    lags = _autocorrelation(level.z, radius + 1)
    contrast = lags[1, radius + 1]
    if contrast == 0:
        return np.zeros(3)
    distance, height = _highest_peak(lags, radius, threshold)
    return np.array([contrast, distance or _decay_radius(lags, radius), height])


def _autocorrelation(z: Floats, reach: int) -> Floats:
    """Lags of -1 to `reach` rows and -`reach` to `reach` columns, with zeros outside the image."""
    rows, columns = (fft.next_fast_len(side + reach, real=True) for side in z.shape)
    # One axis at a time, to skip the rows that are only padding and the lags that are not needed.
    power = squared_magnitude(fft.fft(fft.rfft(z, columns), rows, axis=0, overwrite_x=True))
    down = fft.ihfft(power, axis=0)[: reach + 1]
    lags = fft.irfft(down, columns).take(np.arange(-reach, reach + 1), axis=1) / z.size
    return np.vstack([lags[1, ::-1], lags])


@kernel
def _highest_peak(lags: Floats, radius: int, threshold: float) -> tuple[float, float]:
    """The distance and height of the highest local maximum but the origin, or zeros."""
    distance, height = 0.0, threshold
    for y in range(radius + 1):
        for x in range(2 * radius + 1):
            value = lags[y + 1, x + 1]
            if value < height or not 0 < y * y + (x - radius) ** 2 <= radius * radius:
                continue
            highest = value
            for neighbour in range(9):
                highest = max(highest, lags[y + neighbour // 3, x + neighbour % 3])
            if value == highest:
                distance, height = np.hypot(y, x - radius), value
    return distance, height if distance else 0.0


def _decay_radius(lags: Floats, radius: int) -> int:
    """The first whole radius at which the mean over all directions is below 1/e."""
    for limit in (min(32, radius), radius):  # most textures decay early
        y, x = np.mgrid[: limit + 1, -limit : limit + 1]
        once = (y > 0) | (x > 0)
        rings = np.hypot(y, x).round().astype(int)[once] - 1
        means = np.bincount(rings, lags[y + 1, x + radius + 1][once]) / np.bincount(rings)
        decayed = np.flatnonzero(means[:limit] < 1 / np.e)
        if len(decayed):
            return int(decayed[0]) + 1
    return radius


ACF = FeatureSet(
    summary="Contrast, coarseness and regularity from the autocorrelation function",
    source="Fujii et al. 2003",
    metric="euclidean",
    describe=_properties,
    parameters={
        "threshold": Parameter(0.1, "the lowest peak that counts as periodic", bounds=(0.01, 1))
    },
)
