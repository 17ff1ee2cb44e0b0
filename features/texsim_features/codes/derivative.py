"""Second-order local derivative patterns: where a derivative changes sign round a pixel."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from texsim_features.definition import FeatureSet, Parameter
from texsim_features.picture import Level
from texsim_features.quantisers import TIE, shares
from texsim_numerics.compiling import strict_kernel
from texsim_numerics.vectors import Floats

_DIRECTIONS = ((0, 1), (-1, 1), (-1, 0), (-1, -1))
_GRID = 2
_ZHANG = "Zhang, Gao, Zhao and Liu 2010"


def _cell_counts(level: Level, grid: int) -> NDArray[np.uint32]:
    """Counts by cell row, cell column, direction and code."""
    return np.stack([_count(_signs(level.z, *step), grid) for step in _DIRECTIONS], axis=2)


@strict_kernel
def _signs(z: Floats, down: int, across: int) -> NDArray[np.uint8]:
    """z(p) - z(p + step) wherever both exist: 1 if positive, 2 if negative and 0 for a tie."""
    signs = np.empty((z.shape[0] - abs(down), z.shape[1] - abs(across)), np.uint8)
    for y in range(signs.shape[0]):
        here = z[y + max(-down, 0)][max(-across, 0) :]
        there = z[y + max(down, 0)][max(across, 0) :]
        for x in range(signs.shape[1]):
            difference = here[x] - there[x]
            signs[y, x] = (difference > TIE) | (difference < -TIE) << 1
    return signs


@strict_kernel
def _count(signs: NDArray[np.uint8], grid: int) -> NDArray[np.uint32]:
    """A bit, clockwise from the top left, is set unless the two signs are both 1 or both 2."""
    height, width = signs.shape[0] - 2, max(signs.shape[1] - 2, 0)
    codes = np.empty(width, np.uint8)
    counts = np.zeros((grid, grid, 256), np.uint32)
    for y in range(height):
        above, middle, below = signs[y], signs[y + 1], signs[y + 2]
        for x in range(width):
            centre = middle[x + 1]
            codes[x] = (
                (centre & above[x] == 0)
                | (centre & above[x + 1] == 0) << 1
                | (centre & above[x + 2] == 0) << 2
                | (centre & middle[x + 2] == 0) << 3
                | (centre & below[x + 2] == 0) << 4
                | (centre & below[x + 1] == 0) << 5
                | (centre & below[x] == 0) << 6
                | (centre & middle[x] == 0) << 7
            )
        for cell in range(grid):
            tally = counts[y * grid // height, cell]
            part = codes[-(-cell * width // grid) : -(-(cell + 1) * width // grid)]
            for x in range(len(part)):
                tally[part[x]] += 1
    return counts


def _whole(level: Level) -> NDArray[Any]:
    # Summing the default grid's cells lets the two sets share one pass.
    return shares(level.shared(_cell_counts, _GRID).sum(axis=(0, 1)))


def _by_cell(level: Level, grid: int) -> NDArray[Any]:
    return shares(level.shared(_cell_counts, grid))


LDP = FeatureSet(
    summary="Histograms of second-order local derivative patterns in four directions",
    source=_ZHANG,
    metric="chi-square",
    describe=_whole,
)
LDP_SE = FeatureSet(
    summary="Local derivative pattern histograms for each cell of a grid",
    source=_ZHANG,
    metric="chi-square",
    describe=_by_cell,
    parameters={"grid": Parameter(_GRID, "cells along each side", bounds=(2, 4))},
)
