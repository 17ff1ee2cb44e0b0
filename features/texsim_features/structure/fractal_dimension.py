"""How much the fractal dimension, by differential box counting, varies from window to window.

Windows are 17 x 17 and four pixels apart, and the top left 16 x 16 of each is tiled by cells of
side 2, 4 and 8. A least-squares slope through three evenly spaced points does not depend on the
middle one, so cells of side 4 need no counting.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from texsim_features.definition import FeatureSet
from texsim_features.filters.second_order import Doubles
from texsim_features.picture import Level
from texsim_features.quantisers import uniform_levels

WINDOW, STRIDE = 17, 4
MID_GREY = 128

Grid = NDArray[Any]


def dimension_maps(level: Level) -> list[Grid]:
    """Dimensions of the image, its bright half and its dark half, then the multifractal one."""
    rows, columns = ((side - WINDOW) // STRIDE * STRIDE + 16 for side in level.z.shape)
    grey = level.shared(uniform_levels, 256)[:rows, :columns]
    small = [_merged(extreme, grey) for extreme in (np.minimum, np.maximum)]
    large = [
        _paired(extreme, _merged(extreme, cells), 1)
        for extreme, cells in zip((np.minimum, np.maximum), small, strict=True)
    ]
    maps = []
    for darkest, brightest in ((0, 255), (MID_GREY, 255), (0, MID_GREY)):
        fine, coarse = _boxes(small, 2, darkest, brightest), _boxes(large, 8, darkest, brightest)
        maps.append(_slope(fine, coarse))
    maps.append(2 * maps[0] - _slope(_boxes(small, 2, 0, 255) ** 2, _boxes(large, 8, 0, 255) ** 2))
    return maps


def _boxes(extremes: list[Grid], side: int, darkest: int, brightest: int) -> Grid:
    """How many boxes, 16 x `side` grey levels tall, each cell's clipped surface passes through."""
    lowest, highest = (grey.clip(darkest, brightest) // (16 * side) for grey in extremes)
    boxes: Grid = (highest - lowest + 1).astype(np.uint16)
    return boxes


def _slope(fine: Grid, coarse: Grid) -> Grid:
    """Of the logarithm of each window's total, from its 2 x 2 coarse cells to its 8 x 8 fine."""
    fine = _paired(np.add, _merged(np.add, fine), 1)
    ratio = np.divide(_paired(np.add, fine, 2), _paired(np.add, coarse, 2), dtype=np.float32)
    slope: Grid = np.log2(ratio) / 2
    return slope


def _merged(combine: np.ufunc, grid: Grid) -> Grid:
    """Combine each 2 x 2 block into one."""
    grid = combine(grid[0::2], grid[1::2])
    merged: Grid = combine(grid[:, 0::2], grid[:, 1::2])
    return merged


def _paired(combine: np.ufunc, grid: Grid, gap: int) -> Grid:
    """Combine the four corners of every square whose sides are `gap` long."""
    grid = combine(grid[:-gap], grid[gap:])
    paired: Grid = combine(grid[:, :-gap], grid[:, gap:])
    return paired


def _variances(level: Level) -> Doubles:
    if min(level.z.shape) < WINDOW:
        return np.zeros(4)
    return np.array([dimensions.var() for dimensions in dimension_maps(level)])


FRACTAL_DIMENSION = FeatureSet(
    summary="Variances of four local box-counting dimensions",
    source="Chaudhuri et al. 1993",
    metric="euclidean",
    describe=_variances,
    departures="The thesis ran the MeasTex program; this follows its description instead, with "
    "cells of side 2, 4 and 8 and the swapped maximum and minimum put right.",
)
