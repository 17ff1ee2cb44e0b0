"""Where a texture's energy lies: the envelopes of oriented bands, and their own spectra.

This is second-order scattering (Bruna and Mallat, 2013). It tells a regular grid of marks from
scattered ones, and long lines from short, which the image's own spectrum hardly can.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from texsim_features.perceptual.groups import Named
from texsim_features.perceptual.polar import amplitudes, pooled, repetition
from texsim_features.perceptual.spectrum import FLOOR
from texsim_numerics.vectors import Floats

ORIENTATIONS = 4
SCALES, FINE_SCALES = 5, 3


def envelope_statistics(z: Floats) -> Named:
    spectrum = fft.fftshift(fft.fft2(z, norm="ortho"))
    for scale in range(SCALES):
        envelopes = _envelopes(spectrum, len(z) >> (scale + 1))
        inner = envelopes[:, 1:-1, 1:-1].reshape(ORIENTATIONS, -1)
        means = inner.mean(axis=1)
        yield "band energy", np.log([means.mean(), *(means / means.mean())])
        yield "band sparseness", np.log(inner.std(axis=1) / means + 0.05)
        if scale < FINE_SCALES:
            yield from _layout(envelopes / means[:, None, None] - 1, means**2 / np.sum(means**2))


def _envelopes(spectrum: NDArray[np.complex64], side: int) -> Floats:
    """Each band fills a `side`-wide disc that touches the origin, and is inverted at that size."""
    angles = np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS
    centres = len(spectrum) / 2 + side / 2 * np.column_stack([np.sin(angles), np.cos(angles)])
    corners = np.ceil(centres - side / 2 - 1e-6).astype(int)
    bands = np.stack([spectrum[y : y + side, x : x + side] for y, x in corners])
    bands *= _disc(side)
    envelopes: Floats = np.abs(fft.ifft2(bands, norm="ortho", overwrite_x=True)) + FLOOR
    return envelopes


@cache
def _disc(side: int) -> Floats:
    offsets = np.arange(side) / (side / 2) - 1
    radius = np.hypot(offsets[:, None], offsets)
    disc: Floats = np.cos(np.minimum(radius, 1) * np.pi / 2).astype(np.float32)
    return disc


def _layout(contrasts: Floats, shares: Floats) -> Named:
    """`shares` weighs the orientations by their energy."""
    amplitude = amplitudes(contrasts) + FLOOR
    power = amplitude * amplitude
    by_direction = repetition(np.tensordot(shares, power, 1))
    yield "envelope repetition", np.sort(by_direction)[:, :, [0, -1]]

    rings = contrasts.shape[-1].bit_length() - 3
    mean, energy = (pooled(part, 2.8, 1, rings, ORIENTATIONS) for part in (amplitude, power))
    peaks = np.log(energy / mean**2).mean(axis=0)
    yield "envelope peaks", peaks
    yield "envelope peaks, any direction", np.log(np.sort(peaks) + 0.05)
    turned = [np.roll(cells, -turn, axis=1) for turn, cells in enumerate(np.log(energy))]
    yield "envelope along and across", np.tensordot(shares, turned, 1)
