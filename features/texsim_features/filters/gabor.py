"""Fixed banks of Gabor filters. Scales run from fine to coarse, and orientations within each."""

from functools import cache, lru_cache

import numpy as np

from texsim_features.definition import FeatureSet, Parameter
from texsim_features.filters.banks import (
    HALF_HEIGHT,
    SPLINE_DEPARTURE,
    TransferBank,
    U,
    V,
    bell,
    directions,
    mask_bank,
    rotated,
)
from texsim_features.filters.second_order import Doubles
from texsim_features.picture import Level
from texsim_numerics.vectors import Floats


def fogel_sagi_masks(sigma: float) -> Doubles:
    """An odd then an even mask for each wavelength and angle."""
    y, x = np.mgrid[-8.0:9, -8.0:9]
    masks = [
        bell(np.hypot(x, y) / sigma) * wave(2 * np.pi * rotated(x, y, angle)[0] / wavelength)
        for wavelength in (4, 8)
        for angle in directions(4)
        for wave in (np.sin, np.cos)
    ]
    return np.array(masks)


def _quadrature_energies(level: Level, sigma: float) -> Floats:
    energies = mask_bank(fogel_sagi_masks, sigma).energies(level)
    return energies[0::2] + energies[1::2]


def _octaves(level: Level) -> range:
    """Down to about six cycles across the level; a tiny level still has its finest octave."""
    return range(max(int(np.log2(min(level.z.shape))) - 3, 1))


def _jain_farrokhnia(octave: int) -> tuple[float, float, float]:
    """A frequency, and the widths along and across it for bandwidths of an octave and 45°."""
    frequency = np.sqrt(2) / 4 / 2**octave
    return frequency, 0.5622 / frequency, 0.4524 / frequency


def jain_farrokhnia_masks(octave: int) -> Doubles:
    frequency, length, width = _jain_farrokhnia(octave)
    half_length, half_width = round(2 * length), round(2 * width)
    radius = int((half_length + half_width) / np.sqrt(2))  # a corner, at 45°
    y, x = np.indices((2 * radius + 1, 2 * radius + 1), float) - radius
    masks = []
    for angle in directions(4):
        along, across = rotated(x, y, angle)
        inside = (np.abs(along) < half_length + 1e-9) & (np.abs(across) < half_width + 1e-9)
        envelope = bell(along / length) * bell(across / width)
        masks.append(inside * envelope * np.cos(2 * np.pi * frequency * along))
    return np.array(masks)


@cache
def _even_transfer_functions(octave: int) -> TransferBank:
    frequency, length, width = _jain_farrokhnia(octave)
    widths = 1 / (2 * np.pi * length), 1 / (2 * np.pi * width)
    gains = [
        _lobe(frequency, angle, *widths) + _lobe(-frequency, angle, *widths)
        for angle in directions(4)
    ]
    return TransferBank(gains, gains)


def _spatial_energies(level: Level) -> Floats:
    banks = (mask_bank(jain_farrokhnia_masks, octave) for octave in _octaves(level))
    return np.concatenate([bank.energies(level) for bank in banks])


def _spectral_energies(level: Level) -> Floats:
    return np.concatenate([_even_transfer_functions(k).energies(level) for k in _octaves(level)])


@lru_cache(maxsize=8)
def _manjunath_ma(scales: int, orientations: int) -> TransferBank:
    """One-sided filters whose half-height contours touch."""
    lowest, highest = 0.05, 0.4
    ratio = (highest / lowest) ** (1 / (scales - 1))
    spread = (ratio - 1) / (ratio + 1)
    length = highest * spread / HALF_HEIGHT
    width = highest * np.tan(np.pi / (2 * orientations)) * np.sqrt(1 - spread**2) / HALF_HEIGHT
    gains, opposite_gains = (
        [
            size * _lobe(frequency / size, angle, length / size, width / size)
            for size in ratio ** np.arange(scales)
            for angle in directions(orientations)
        ]
        for frequency in (highest, -highest)
    )
    return TransferBank(gains, opposite_gains)


def _wavelet_energies(level: Level, scales: int, orientations: int) -> Floats:
    return _manjunath_ma(scales, orientations).energies(level)


def _lobe(frequency: float, angle: float, length: float, width: float) -> Doubles:
    along, across = rotated(U, V, angle)
    return bell((along - frequency) / length) * bell(across / width)


GABOR_ENERGY = FeatureSet(
    summary="Energies of 17 x 17 Gabor pairs in quadrature, at two frequencies and four angles",
    source="Fogel and Sagi 1989",
    metric="euclidean",
    describe=_quadrature_energies,
    parameters={"sigma": Parameter(8 / 3, "the envelope's width in pixels", bounds=(1, 8))},
)
GABOR_JF_SD = FeatureSet(
    summary="Energies of even Gabor masks an octave apart, each with a peak value of 1",
    source="Jain and Farrokhnia 1991",
    metric="euclidean",
    describe=_spatial_energies,
)
GABOR_JF_FD = FeatureSet(
    summary="Energies of even Gabor filters an octave apart, each with a peak gain of 1",
    source="Jain and Farrokhnia 1991",
    metric="euclidean",
    describe=_spectral_energies,
    departures=SPLINE_DEPARTURE,
)
GABOR_MM = FeatureSet(
    summary="Energies of Gabor wavelets from 0.4 down to 0.05 cycles a pixel",
    source="Manjunath and Ma 1996",
    metric="euclidean",
    describe=_wavelet_energies,
    parameters={
        "scales": Parameter(4, "frequencies in the bank", bounds=(2, 6)),
        "orientations": Parameter(6, "angles in the bank", bounds=(2, 8)),
    },
    departures="The angular width makes half-height contours touch; the thesis's equation 3.13 "
    f"misplaces a factor inside the logarithm. {SPLINE_DEPARTURE}",
)
