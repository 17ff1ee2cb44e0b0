"""A level's spectrum and circular autocorrelation, which decide every linear filter's energy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from texsim_features.compiling import kernel
from texsim_features.picture import Level
from texsim_features.vectors import Floats

Doubles = NDArray[np.float64]
Complexes = NDArray[np.complex64]

# Up to this lag, summing over pixels is quicker than two Fourier transforms, and more precise.
DIRECT_REACH = 4


def spectrum(level: Level) -> Complexes:
    """The half of the Fourier transform that `rfft2` keeps, divided by the number of pixels."""
    return level.shared(_spectrum)


def power_spectrum(level: Level) -> Floats:
    return level.shared(_power_spectrum)


def autocorrelation(level: Level, reach: int) -> NDArray[Any]:
    """The mean of z(p) z(p + d), for d of 0 to `reach` rows and -`reach` to `reach` columns."""
    if reach <= DIRECT_REACH:
        return level.shared(_direct_autocorrelation, reach)
    return half_plane(level.shared(_whole_autocorrelation), reach)


def half_plane(periodic: NDArray[Any], reach: int) -> NDArray[Any]:
    """The lags that `autocorrelation` lists, from periodic arrays whose origin is at [0, 0]."""
    rows = periodic.take(np.arange(reach + 1), axis=-2, mode="wrap")
    return rows.take(np.arange(-reach, reach + 1), axis=-1, mode="wrap")


def squared_magnitude(values: Complexes) -> Floats:
    magnitude: Floats = np.abs(values)
    magnitude *= magnitude
    return magnitude


@kernel
def semivariogram(image: Floats, reach: int) -> Doubles:
    """Half the mean squared difference at each lag: the variance less the autocovariance.

    Borders are periodic, and lags are laid out as in `autocorrelation`.
    """
    rows, columns = image.shape
    sums = np.zeros((reach + 1, 2 * reach + 1))
    wrapped = np.empty(columns + 2 * reach, np.float32)
    for y in range(rows):
        row, middle = image[y], wrapped[reach:]
        for x in range(columns):
            middle[x] = row[x]
        for x in range(reach):
            wrapped[x], middle[columns + x] = row[(x - reach) % columns], row[x % columns]
        for down in range(reach + 1):
            above = image[(y - down) % rows]
            for shift in range(2 * reach + 1 if down else reach):
                shifted, total = wrapped[shift:], np.float32(0)
                for x in range(columns):
                    difference = above[x] - shifted[x]
                    total += difference * difference
                sums[down, shift] += total / (2 * image.size)
    for shift in range(reach):
        sums[0, 2 * reach - shift] = sums[0, shift]
    return sums


def _spectrum(level: Level) -> Complexes:
    transform: Complexes = fft.rfft2(level.z, norm="forward")
    return transform


def _power_spectrum(level: Level) -> Floats:
    return squared_magnitude(spectrum(level))


def _whole_autocorrelation(level: Level) -> Floats:
    whole: Floats = fft.irfft2(power_spectrum(level), level.z.shape, norm="forward")
    return whole


def _direct_autocorrelation(level: Level, reach: int) -> Doubles:
    differences = semivariogram(level.z, reach)
    variance = float(differences.any())  # z is normalised, unless it is flat
    return variance - differences
