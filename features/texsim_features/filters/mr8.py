"""Maximum responses: the root filter set, keeping the strongest orientation at each pixel.

The level is filtered in tiles, so a few small banks serve images of every shape. Folding a tile's
spectrum before the inverse transform gives the response at every `stride`-th pixel alone.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from texsim_features.definition import FeatureSet
from texsim_features.filters.gaussian_masks import ORIENTATIONS, RADIUS, root_masks
from texsim_features.filters.second_order import Complexes
from texsim_features.picture import Level
from texsim_numerics.compiling import kernel
from texsim_numerics.vectors import Floats

SCALES = 3
ORIENTED = SCALES * ORIENTATIONS
TILE_SIDES = (64, 128, 192, 320)


def mr8_responses(level: Level, stride: int = 1) -> Floats:
    """Eight maps: edges at three scales, bars at three, a Gaussian and a Laplacian.

    Borders are periodic. A `stride` of 2, 4 or 8 keeps that fraction of the rows and columns.
    """
    return level.shared(_responses, stride)


def sampling_stride(level: Level) -> int:
    """The largest stride that leaves 256 samples along the shorter side."""
    return max(stride for stride in (1, 2, 4, 8) if stride <= max(min(level.z.shape) / 256, 1))


def _responses(level: Level, stride: int) -> Floats:
    down, across = (_tiles(length, stride) for length in level.z.shape)
    bank = _transfer_functions(len(down[0][0]), len(across[0][0]))
    maps = []
    for rows, height in down:
        strip = level.z[rows]
        maps.append(
            [
                _filter_tile(strip.take(columns, axis=1), bank, stride, height, width)
                for columns, width in across
            ]
        )
    return np.block(maps)


def _tiles(length: int, stride: int) -> list[tuple[NDArray[np.int_], int]]:
    """Along one axis, each tile's pixels with their margins, and the samples that it yields."""
    side = next((side for side in TILE_SIDES if side >= length + 2 * RADIUS), TILE_SIDES[-1])
    span = side - 2 * RADIUS
    # Each tile samples one pixel later than the last, so no pattern stays in step with the stride.
    return [
        (
            np.arange(start - RADIUS, start + span + RADIUS) % length,
            len(range(start, min(start + span, length), stride)),
        )
        for start in range(0, length, span + (stride > 1))
    ]


@lru_cache(maxsize=8)
def _transfer_functions(rows: int, columns: int) -> Floats:
    """An even bar plus i times an odd edge has a real transfer function, and yields both."""
    edges, bars, blobs = np.split(root_masks(), [ORIENTED, 2 * ORIENTED])
    lags = np.arange(-RADIUS, RADIUS + 1)
    down, across = (np.exp(-2j * np.pi * np.outer(fft.fftfreq(n), lags)) for n in (rows, columns))
    transfers = [(down @ mask @ across.T).real for mask in (*(bars + 1j * edges), *blobs)]
    return np.array(transfers, np.float32) / np.float32(rows * columns)


def _filter_tile(tile: Floats, bank: Floats, stride: int, height: int, width: int) -> Floats:
    folded = np.zeros((len(bank), tile.shape[0] // stride, tile.shape[1] // stride), np.complex64)
    _multiply_and_fold(fft.fft2(tile), bank, folded)
    responses = fft.ifft2(folded, norm="forward", overwrite_x=True)
    maps = np.zeros((2 * SCALES + 2, height, width), np.float32)
    _keep_strongest(responses, RADIUS // stride, maps)
    return maps


@kernel
def _multiply_and_fold(spectrum: Complexes, bank: Floats, folded: Complexes) -> None:
    count, rows, columns = folded.shape
    for index in range(count):
        for row in range(len(spectrum)):
            total = folded[index, row % rows]
            for start in range(0, spectrum.shape[1], columns):
                values, gains = spectrum[row, start:], bank[index, row, start:]
                for x in range(columns):
                    total[x] += complex(values[x].real * gains[x], values[x].imag * gains[x])


@kernel
def _keep_strongest(responses: Complexes, margin: int, maps: Floats) -> None:
    _, height, width = maps.shape
    for y in range(height):
        for index in range(ORIENTED):
            both = responses[index, margin + y, margin:]
            edge, bar = maps[index // ORIENTATIONS, y], maps[SCALES + index // ORIENTATIONS, y]
            for x in range(width):
                edge[x] = max(edge[x], abs(both[x].imag))
                bar[x] = max(bar[x], abs(both[x].real))
        for blob in range(2):
            for x in range(width):
                maps[2 * SCALES + blob, y, x] = responses[
                    ORIENTED + blob, margin + y, margin + x
                ].real


def _energies(level: Level) -> Floats:
    energies: Floats = np.square(mr8_responses(level, sampling_stride(level))).mean(axis=(1, 2))
    return energies


MR8 = FeatureSet(
    summary="Energies of the strongest edge and bar responses over orientation, and of two blobs",
    source="Varma and Zisserman 2005",
    metric="euclidean",
    describe=_energies,
    departures="Levels of 512 pixels or more are averaged over a grid of at least 256 x 256 "
    "exact responses, not over every pixel. That moves an energy by up to about 2% on Pertex.",
)
