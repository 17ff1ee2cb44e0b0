"""A level's spectrum and circular autocorrelation, which decide every linear filter's energy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from texsim_features.alignment import aligned
from texsim_features.picture import Level
from texsim_numerics.compiling import kernel
from texsim_numerics.vectors import Floats

Doubles = NDArray[np.float64]
Complexes = NDArray[np.complex64]

# Up to this lag, summing over pixels is quicker than two Fourier transforms, and more precise.
DIRECT_REACH = 4
_LINE = 16  # float32 values in a cache line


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

    Borders are periodic, lags are laid out as in `autocorrelation`, and `reach` is at most 4.
    """
    rows, columns = image.shape
    kept = DIRECT_REACH + 1
    sums = np.zeros((kept, 2 * reach + 1))
    # The last few rows, each starting on a cache line, with a line spare at either end to wrap.
    recent = aligned(kept, (columns // _LINE + 3) * _LINE // 2).view(np.float32)
    for y in range(-DIRECT_REACH, rows):
        source, row = image[y % rows], recent[y % kept, _LINE:]
        for x in range(columns):
            row[x] = source[x]
        if y < 0:
            continue
        wrapped = recent[y % kept, _LINE - reach :]
        for x in range(reach):
            wrapped[x], row[columns + x] = row[(x - reach) % columns], row[x % columns]
        up1, up2 = recent[(y - 1) % kept, _LINE:], recent[(y - 2) % kept, _LINE:]
        up3, up4 = recent[(y - 3) % kept, _LINE:], recent[(y - 4) % kept, _LINE:]
        for shift in range(2 * reach + 1):
            # Loading the shifted row is the slow step, so each load serves every row above.
            shifted = wrapped[shift:]
            sum0 = sum1 = sum2 = sum3 = sum4 = np.float32(0)
            for x in range(columns):
                value = shifted[x]
                sum0 += (value - row[x]) ** 2
                sum1 += (value - up1[x]) ** 2
                sum2 += (value - up2[x]) ** 2
                if reach > 2:
                    sum3 += (value - up3[x]) ** 2
                    sum4 += (value - up4[x]) ** 2
            for down, total in enumerate((sum0, sum1, sum2, sum3, sum4)):
                sums[down, shift] += total / (2 * image.size)
    return sums[: reach + 1]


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
