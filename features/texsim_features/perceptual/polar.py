"""Pooling a spectrum by frequency and direction, and an autocorrelation by lag and direction."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft, sparse

from texsim_numerics.vectors import Floats

LAG_DIRECTIONS = 4


@cache
def taper(side: int) -> Floats:
    """A Tukey window, which keeps an image's borders out of its spectrum."""
    from_edge = np.minimum(np.arange(side), np.arange(side)[::-1]) / (side / 4)
    profile = np.sin(np.minimum(from_edge, 1) * np.pi / 2) ** 2
    return np.outer(profile, profile).astype(np.float32)


def amplitudes(images: Floats) -> Floats:
    """The half-plane amplitude spectrum of each square image."""
    side = images.shape[-1]
    result: Floats = np.abs(fft.rfft2(images * taper(side), norm="ortho"))
    return result


@cache
def frequencies(side: int) -> tuple[Floats, Floats]:
    """The radius, in cycles an image, and the angle of each point of a half-plane spectrum."""
    down, across = fft.fftfreq(side, 1 / side)[:, None], fft.rfftfreq(side, 1 / side)
    return np.hypot(down, across, dtype=np.float32), np.arctan2(down, across, dtype=np.float32)


def pooled(spectra: Floats, lowest: float, step: float, rings: int, sectors: int) -> Floats:
    """Means over overlapping polar cells: ... x rings x sectors.

    The rings start at `lowest` cycles an image and lie `step` octaves apart.
    """
    *stack, side, half = spectra.shape
    cells = _cells(side, lowest, step, rings, sectors)
    means = [cells @ spectrum for spectrum in spectra.reshape(-1, side * half)]
    return np.reshape(means, (*stack, rings, sectors))


@cache
def _cells(side: int, lowest: float, step: float, rings: int, sectors: int) -> Any:
    radius, angle = (values.ravel() for values in frequencies(side))
    ring = np.log2(np.maximum(radius, 1e-3) / lowest) / step
    sector = angle * sectors / np.pi
    radial = np.maximum(1 - np.abs(ring - np.arange(rings)[:, None]), 0)
    turn = (sector - np.arange(sectors)[:, None] + sectors / 2) % sectors - sectors / 2
    angular = sparse.csr_array(np.maximum(1 - np.abs(turn), 0))
    cells = sparse.vstack([angular * weights for weights in radial], "csr", np.float32)
    cells.eliminate_zeros()
    return sparse.diags_array(1 / cells.sum(axis=1)) @ cells


def repetition(power: Floats) -> Floats:
    """The log peak and log RMS of the autocorrelation: 2 x octaves of lag x directions."""
    side = len(power)
    correlation = fft.irfft2(power)[: side // 2].ravel()
    order, starts = _lag_cells(side)
    values = correlation[order] / (correlation[0] + np.float32(1e-9))
    peak = np.maximum(np.maximum.reduceat(values, starts), 0)
    rms = np.sqrt(np.add.reduceat(values * values, starts) / np.diff(starts, append=len(values)))
    return np.log([peak + 0.03, rms + 0.002], dtype=np.float32).reshape(2, -1, LAG_DIRECTIONS)


@cache
def _lag_cells(side: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The lags of half an autocorrelation in cell order, and where each cell starts."""
    down, across = np.arange(side // 2)[:, None], fft.fftfreq(side, 1 / side).round()
    octaves = side.bit_length() - 3
    edges = (side / 2 ** np.arange(octaves + 1, 0, -1)) ** 2
    octave = np.searchsorted(edges, down**2 + across**2, side="right") - 1
    direction = np.round(np.arctan2(down, across) * LAG_DIRECTIONS / np.pi) % LAG_DIRECTIONS
    cell = (octave * LAG_DIRECTIONS + direction).ravel()
    inside = np.flatnonzero((octave >= 0) & (octave < octaves))
    order = inside[np.argsort(cell[inside], kind="stable")]
    return order, np.searchsorted(cell[order], np.arange(octaves * LAG_DIRECTIONS))
