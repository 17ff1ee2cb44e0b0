"""Rotation-invariant local phase quantisation: signs of a local spectrum, turned to each pixel."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from texsim_features.definition import FeatureSet
from texsim_features.picture import Level
from texsim_features.quantisers import TIE, Labels, shares, turns
from texsim_numerics.compiling import kernel
from texsim_numerics.vectors import Floats

ORIENTATIONS = 36
WINDOW = 9
GRID = 13  # holds the window at any rotation

_REACH = GRID // 2
_LAST = GRID * GRID - 1
_PAIRS = 96  # the 85 pixels up to the grid's centre, padded to whole vector registers
_ANGLES = np.arange(ORIENTATIONS) * (2 * np.pi / ORIENTATIONS)


def _describe(level: Level) -> NDArray[Any]:
    if min(level.z.shape) < GRID:
        return np.zeros(256)
    orientations = _orientations(level.z, *_orientation_masks())
    return shares(_count_codes(level.z, orientations, _phase_masks()))


@cache
def _orientation_masks() -> tuple[Floats, Floats]:
    """For half the directions: the odd part of a 5 x 5 mask, up to its centre; and (cos, sin).

    The other half mirror them, so each sign votes for its direction or for the opposite one.
    """
    y, x = (axis.ravel()[:12] for axis in np.mgrid[-2:3, -2:3])
    angles = _ANGLES[: ORIENTATIONS // 2, None]
    phases = -2 * np.pi / 5 * (x * np.cos(angles) + y * np.sin(angles))
    masks = np.exp(-(x**2 + y**2) / 8) * np.sin(phases)
    return masks.astype(np.float32), np.hstack([np.cos(angles), np.sin(angles)], dtype=np.float32)


@cache
def _phase_masks() -> Floats:
    """By orientation: the real, then imaginary, parts of four masks, read down their columns.

    A real part is even and an imaginary part odd, so only the half up to the centre is kept.
    """
    x, y = np.mgrid[-_REACH : _REACH + 1, -_REACH : _REACH + 1].reshape(2, 1, -1)
    cos, sin = np.cos(_ANGLES)[:, None], np.sin(_ANGLES)[:, None]
    along, across = x * cos + y * sin, y * cos - x * sin
    frequencies = ((1, 0), (0, 1), (1, 1), (1, -1))
    masks = np.stack([_wave(along, u) * _wave(across, v) for u, v in frequencies], axis=1)
    halves = np.concatenate([masks.real, masks.imag], axis=1)[..., :_PAIRS]
    halves[..., _LAST // 2] /= 2  # the centre pairs with itself
    halves[..., _LAST // 2 + 1 :] = 0
    return np.ascontiguousarray(halves, np.float32)


def _wave(positions: NDArray[Any], cycles: int) -> NDArray[Any]:
    """A complex exponential across the window, zero outside it, interpolated linearly."""
    pixels = np.arange(WINDOW + 2) - (WINDOW + 1) // 2
    samples = np.exp(-2j * np.pi * cycles * pixels / WINDOW)
    samples[[0, -1]] = 0
    return np.asarray(np.interp(positions, pixels, samples))


@kernel
def _orientations(z: Floats, masks: Floats, directions: Floats) -> Labels:
    """The orientation, in steps of 10 degrees, of each pixel that has a whole grid round it."""
    height, width = z.shape[0] - 2 * _REACH, z.shape[1] - 2 * _REACH
    orientations = np.empty((height, width), np.uint8)
    differences = np.empty((12, width), np.float32)
    sum_x, sum_y = np.zeros(width, np.float32), np.zeros(width, np.float32)
    for y in range(height):
        for pair in range(12):
            down, across = pair // 5 - 2, pair % 5 - 2
            here = z[y + _REACH + down][_REACH + across :]
            opposite = z[y + _REACH - down][_REACH - across :]
            for x in range(width):
                differences[pair, x] = here[x] - opposite[x]
        for direction in range(len(masks)):
            cos, sin = directions[direction, 0], directions[direction, 1]
            for x in range(width):
                response = np.float32(0)
                for pair in range(12):
                    response += masks[direction, pair] * differences[pair, x]
                sign = np.float32(response > TIE) - np.float32(response < -TIE)
                sum_x[x] += sign * cos
                sum_y[x] += sign * sin
        for x in range(width):
            # A half circle of votes points exactly between two steps: always round it up.
            step = np.int32(
                turns(sum_x[x], sum_y[x]) * np.float32(ORIENTATIONS) + np.float32(0.501)
            )
            orientations[y, x] = step if step < ORIENTATIONS else 0
            sum_x[x], sum_y[x] = 0, 0
    return orientations


@kernel
def _count_codes(z: Floats, orientations: Labels, masks: Floats) -> NDArray[np.uint32]:
    # GRID rows of the image are interleaved in `strip`, so that the grid round any pixel is one
    # contiguous stretch. Moving down a row shifts that by one place and replaces the oldest row.
    # `mirror` is the strip backwards, so that opposite pixels are read in step.
    rows, columns = z.shape
    length = columns * GRID + rows
    strip, mirror = np.zeros(length, np.float32), np.zeros(length, np.float32)
    counts = np.zeros(256, np.uint32)
    for bottom in range(rows):
        for x in range(columns):
            place = x * GRID + bottom
            strip[np.uint64(place)] = mirror[np.uint64(length - 1 - place)] = z[bottom, x]
        y = bottom - (GRID - 1)
        if y < 0:
            continue
        for x in range(orientations.shape[1]):
            start, turn = x * GRID + y, orientations[y, x]
            forwards, backwards = np.uint64(start), np.uint64(length - 1 - start - _LAST)
            r0 = r1 = r2 = r3 = i0 = i1 = i2 = i3 = np.float32(0)
            for k in range(_PAIRS):
                here, opposite = strip[forwards + np.uint64(k)], mirror[backwards + np.uint64(k)]
                even, odd = here + opposite, here - opposite
                r0 += masks[turn, 0, k] * even
                r1 += masks[turn, 1, k] * even
                r2 += masks[turn, 2, k] * even
                r3 += masks[turn, 3, k] * even
                i0 += masks[turn, 4, k] * odd
                i1 += masks[turn, 5, k] * odd
                i2 += masks[turn, 6, k] * odd
                i3 += masks[turn, 7, k] * odd
            real = (r0 >= -TIE) | (r1 >= -TIE) << 1 | (r2 >= -TIE) << 2 | (r3 >= -TIE) << 3
            imaginary = (i0 >= -TIE) | (i1 >= -TIE) << 1 | (i2 >= -TIE) << 2 | (i3 >= -TIE) << 3
            counts[real | imaginary << 4] += 1
    return counts


RI_LPQ = FeatureSet(
    summary="Histogram of rotation-invariant local phase codes",
    source="Ojansivu, Rahtu and Heikkilä 2008",
    metric="chi-square",
    describe=_describe,
)
