"""The mean squared response to each filter of a bank, without filtering.

That energy is linear in the power spectrum, and so in the autocorrelation. A bank is therefore one
matrix, built once, which serves images of every size and shape. Borders are periodic.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from scipy import fft
from scipy.interpolate import make_interp_spline

from texsim_features.filters.second_order import (
    Doubles,
    autocorrelation,
    half_plane,
    power_spectrum,
)
from texsim_features.picture import Level
from texsim_numerics.vectors import Floats

# Eight to an octave, from the lowest frequency of the longest level to 1/2 cycle a pixel.
_OCTAVES = np.linspace(-13, -1, 97)
_KNOTS = np.append(0, 2**_OCTAVES)
_SPLINES = make_interp_spline(_OCTAVES, np.eye(len(_OCTAVES)), k=5)

# The horizontal and vertical frequencies at which a `TransferBank` takes its gains.
U, V = np.meshgrid(_KNOTS, np.append(_KNOTS, -_KNOTS))

HALF_HEIGHT = np.sqrt(2 * np.log(2))  # where `bell` is 1/2
SPLINE_DEPARTURE = (
    "Transfer functions are interpolated from a fixed grid of frequencies, "
    "which moves a photograph's energies by less than 0.3%."
)


class MaskBank:
    """Square masks. An energy is the mask's autocorrelation times the level's, summed over lags."""

    def __init__(self, masks: Doubles) -> None:
        self._reach = masks.shape[-1] - 1
        shape = [fft.next_fast_len(2 * self._reach + 1, real=True)] * 2
        lags = [fft.irfft2(np.abs(fft.rfft2(mask, shape)) ** 2, shape) for mask in masks]
        weights = np.array([half_plane(lag, self._reach) for lag in lags], np.float32)
        weights[:, 1:] *= 2  # each of these rows stands for its mirror image too
        self._weights = weights.reshape(len(masks), -1)

    def energies(self, level: Level) -> Floats:
        energies: Floats = self._weights @ autocorrelation(level, self._reach).ravel()
        return np.maximum(energies, 0)


class TransferBank:
    """Smooth transfer functions, each given by its gains at (U, V) and at (-U, -V)."""

    def __init__(self, gains: Sequence[Doubles], opposite_gains: Sequence[Doubles]) -> None:
        weights = np.square(gains) + np.square(opposite_gains)
        weights[:, (U == 0) & (V == 0)] = 0
        self._weights = weights.reshape(len(gains), -1).astype(np.float32)

    def energies(self, level: Level) -> Floats:
        energies: Floats = self._weights @ level.shared(_pooled_power).ravel()
        return np.maximum(energies, 0)


@lru_cache(maxsize=32)
def mask_bank(masks: Callable[..., Doubles], *settings: float) -> MaskBank:
    """The bank of `masks(*settings)`, built when first used."""
    return MaskBank(masks(*settings))


def rotated(x: Doubles, y: Doubles, angle: float) -> tuple[Doubles, Doubles]:
    """Coordinates along and across the direction `angle`."""
    return x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)


def directions(count: int) -> list[float]:
    return [np.pi * step / count for step in range(count)]


def bell(x: Doubles) -> Doubles:
    """A Gaussian whose peak and standard deviation are 1."""
    return np.exp(-(x**2) / 2)


def _pooled_power(level: Level) -> Floats:
    """Share out each frequency's power among the points of the grid that interpolate it."""
    rows, columns = level.z.shape
    pooled = power_spectrum(level) @ _shares(columns)
    down = _shares(rows)
    mirrored = pooled[-np.arange(len(down))]
    return np.vstack([down.T @ pooled[: len(down)], down.T @ mirrored])


@lru_cache(maxsize=20)
def _shares(length: int) -> Floats:
    """Interpolation weights, from the knots to each frequency from 0 up of an axis this long."""
    frequencies = fft.rfftfreq(length)
    shares = np.zeros((len(frequencies), len(_KNOTS)), np.float32)
    shares[0, 0] = 1
    shares[1:, 1:] = _SPLINES(np.log2(frequencies[1:]))
    shares[np.abs(shares) < 1e-7] = 0  # else products underflow, which is very slow
    shares[2 * np.arange(len(shares)) % length == 0] /= 2  # these are their own mirror images
    return shares
