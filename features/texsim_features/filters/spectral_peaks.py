"""Complex Gabor filters tuned to the texture's own strongest frequencies."""

import cv2
import numpy as np
from scipy import fft

from texsim_features.definition import FeatureSet, Parameter
from texsim_features.filters.banks import HALF_HEIGHT, bell
from texsim_features.filters.second_order import Doubles, power_spectrum
from texsim_features.picture import Level
from texsim_numerics.vectors import Floats

FEWEST_CYCLES = 4  # across the shorter side


def _tuned_energies(level: Level, peaks: int) -> Doubles:
    rows, columns = level.z.shape
    half = power_spectrum(level)
    power = np.hstack([half, half[-np.arange(rows), (columns - 1) // 2 : 0 : -1]])
    down, across = fft.fftfreq(rows), fft.fftfreq(columns)
    heights = _peak_heights(power)
    energies = np.zeros(peaks)
    for rank in range(peaks):
        row, column = np.unravel_index(heights.argmax(), heights.shape)
        if heights[row, column] == 0:
            break
        heights[row, column] = 0
        if 2 * column % columns == 0:
            heights[-row, column] = 0  # its mirror image
        width = np.hypot(down[row], across[column]) / (3 * HALF_HEIGHT)  # an octave of bandwidth
        energies[rank] = _passed(down, row, width) @ power @ _passed(across, column, width)
    return energies


def _peak_heights(power: Floats) -> Floats:
    """One half of the spectrum, zero but for 3 x 3 local maxima away from the origin."""
    rows, columns = power.shape
    around = np.pad(power, 1, "wrap")[:, : columns // 2 + 3]
    half = around[1:-1, 1:-1]
    heights: Floats = half * (half >= cv2.dilate(around, np.ones((3, 3), np.uint8))[1:-1, 1:-1])
    lowest = FEWEST_CYCLES / min(rows, columns) - 1e-9
    down, across = np.abs(fft.fftfreq(rows)), fft.rfftfreq(columns)
    across = across[across < lowest]
    heights[:, : len(across)] *= np.hypot(down[:, None], across) >= lowest
    return heights


def _passed(frequencies: Doubles, centre: np.intp, width: float) -> Floats:
    """The share of power that a Gaussian passes, along one periodic axis."""
    offsets = (frequencies - frequencies[centre] + 0.5) % 1 - 0.5
    shares = bell(offsets / width) ** 2
    return shares.round(12).astype(np.float32)  # else products underflow, which is very slow


GABOR_BOVIK = FeatureSet(
    summary="Energies of Gabor filters tuned to the strongest spectral peaks",
    source="Bovik et al. 1990",
    metric="euclidean",
    describe=_tuned_energies,
    parameters={"peaks": Parameter(4, "spectral peaks to tune to", bounds=(1, 16))},
    departures="The thesis gives mask sizes but nothing that would produce them, so each filter "
    "is an isotropic Gaussian, an octave wide, centred on a peak.",
)
