"""Least squares in every window of an image: predict a pixel from its symmetric neighbour sums.

Windows start every 4 pixels, so their normal equations are assembled from sums over 4 x 4 cells,
and each product is formed once however many windows hold it. The image is worked in strips of 64
windows, which stay in cache, and every inner loop runs across the strip, so it vectorises.
"""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from texsim_features.alignment import aligned
from texsim_features.definition import Parameter
from texsim_numerics.compiling import inlined, kernel
from texsim_numerics.vectors import Floats

Doubles = NDArray[np.float64]
Offsets = Sequence[tuple[int, int]]
Pixel = TypeVar("Pixel", bound=np.generic)

SHIFT = 4
RIDGE = 1e-9  # added to each regressor's variance, which keeps flat windows finite
STRIP = 64  # windows across a strip
CELLS = STRIP + 8  # cells across a strip: a window reaches 4 further, and vectors hold up to 8


def window_parameter(default: int) -> Parameter:
    return Parameter(default, "side of a window, in pixels", choices=tuple(range(11, 22, 2)))


def at_least(image: NDArray[Pixel], side: int) -> NDArray[Pixel]:
    """The image, mirrored at its bottom and right if it is too small to hold one window."""
    if min(image.shape[-2:]) >= side:
        return image
    missing = [(0, max(side - length, 0)) for length in image.shape[-2:]]
    return np.pad(image, [(0, 0)] * (image.ndim - 2) + missing, mode="reflect")


def fit_windows(spectra: Floats, neighbourhoods: Sequence[Offsets], window: int) -> Floats:
    """Fit each of `spectra` (spectra x rows x columns) from a bias and the neighbours in all.

    A neighbourhood lists (row, column) offsets d, each standing for the sum of the pixels at d
    and -d. Only pixels whose neighbours lie inside the window count, and `window` is odd.

    The result's axes are neighbourhood, predicted spectrum, parameter, window row and window
    column. The parameters are the coefficients, spectrum by spectrum, then the error variance.
    """
    spectra = at_least(spectra, window)
    count, rows, columns = spectra.shape
    grid = ((rows - window) // SHIFT + 1, (columns - window) // SHIFT + 1)
    parameters = count * len(neighbourhoods[0]) + 1
    fitted = np.empty((len(neighbourhoods), count, parameters, *grid), np.float32)
    for offsets, out in zip(np.array(neighbourhoods), fitted, strict=True):
        top, left = np.abs(offsets).max(axis=0).tolist()
        _fit(spectra, offsets, top, left, window - 2 * top, window - 2 * left, out)
    return fitted


@kernel
def _fit(
    spectra: Floats,
    offsets: NDArray[np.int64],
    top: int,
    left: int,
    height: int,
    width: int,
    out: Floats,
) -> None:
    """Predicted pixels fill `height` x `width`, from (`top`, `left`) in their window."""
    count, parameters, rows, columns = out.shape
    size = parameters + count  # the variables: a constant, the regressors, the targets
    tall = height // SHIFT  # whole cells down a window
    variables = aligned(size, SHIFT * SHIFT * CELLS)
    for cell in range(SHIFT * SHIFT * CELLS):
        variables[0, cell] = 1
    cells = aligned(1, 4 * CELLS)[0]
    bands = aligned(size * size, (tall + 1) * STRIP)
    gram = aligned(size * size, STRIP)

    for first in range(0, columns, STRIP):
        bands[:] = 0
        for band in range(rows + tall):
            y, x = top + SHIFT * band, left + SHIFT * first
            _load_band(spectra, offsets, y, x, top, left, variables)
            oldest = band % tall
            for block in range(0, size, 3):  # three variables stay in the nearest cache
                for j in range(min(block + 3, size)):
                    for i in range(max(block, j), min(block + 3, size)):
                        pair = i * size + j
                        _cell_sums(variables[i], variables[j], height, width, cells)
                        _window_sums(cells, width // SHIFT, oldest, bands[pair], gram[pair])
            if band >= tall:
                _solve(gram, size, parameters, RIDGE * height * width)
                _store(gram, size, height * width, out, band - tall, first)


@kernel
def _load_band(
    spectra: Floats,
    offsets: NDArray[np.int64],
    y: int,
    x: int,
    top: int,
    left: int,
    variables: Doubles,
) -> None:
    """The regressors and targets on four rows from (y, x), as [variable, (row, column, cell)]."""
    count, rows, columns = spectra.shape
    length = min(SHIFT * CELLS, columns - left - x)
    for row in range(min(SHIFT, rows - top - y)):
        start = row * SHIFT * CELLS
        for s in range(count):
            for k in range(len(offsets)):
                dy, dx = offsets[k, 0], offsets[k, 1]
                ahead, behind = (
                    spectra[s, y + row + dy, x + dx :],
                    spectra[s, y + row - dy, x - dx :],
                )
                _deal(ahead, behind, 1.0, length, variables[1 + s * len(offsets) + k, start:])
            centre = spectra[s, y + row, x:]
            _deal(centre, centre, 0.5, length, variables[1 + count * len(offsets) + s, start:])


@inlined
def _deal(a: Floats, b: Floats, scale: float, length: int, out: Doubles) -> None:
    """Deal scale * (a + b) into four runs, one for each column of a cell."""
    whole = length // SHIFT
    for cell in range(whole):
        for column in range(SHIFT):
            x = SHIFT * cell + column
            out[column * CELLS + cell] = scale * (np.float64(a[x]) + b[x])
    for x in range(SHIFT * whole, length):
        out[x % SHIFT * CELLS + whole] = scale * (np.float64(a[x]) + b[x])


@inlined
def _cell_sums(a: Doubles, b: Doubles, height: int, width: int, cells: Doubles) -> None:
    """Sum a * b over each cell: whole, and cut short as a window's right or bottom edge cuts it.

    Sides are odd, so a cut cell keeps one or three of its rows or columns.
    """
    three_rows, three_columns = np.float64(height % SHIFT == 3), np.float64(width % SHIFT == 3)
    for cell in range(CELLS):
        whole0, cut0 = _row_sums(a, b, cell, three_columns)
        whole1, cut1 = _row_sums(a, b, SHIFT * CELLS + cell, three_columns)
        whole2, cut2 = _row_sums(a, b, 2 * SHIFT * CELLS + cell, three_columns)
        whole3, cut3 = _row_sums(a, b, 3 * SHIFT * CELLS + cell, three_columns)
        cells[cell] = whole0 + (whole1 + whole2) + whole3
        cells[CELLS + cell] = cut0 + (cut1 + cut2) + cut3
        cells[2 * CELLS + cell] = whole0 + three_rows * (whole1 + whole2)
        cells[3 * CELLS + cell] = cut0 + three_rows * (cut1 + cut2)


@inlined
def _row_sums(a: Doubles, b: Doubles, at: int, three_columns: float) -> tuple[float, float]:
    first = a[at] * b[at]
    middle = a[at + CELLS] * b[at + CELLS] + a[at + 2 * CELLS] * b[at + 2 * CELLS]
    return first + middle + a[at + 3 * CELLS] * b[at + 3 * CELLS], first + three_columns * middle


@inlined
def _window_sums(cells: Doubles, wide: int, oldest: int, bands: Doubles, sums: Doubles) -> None:
    """Finish the windows that end in this band, then put the band in place of the oldest.

    `bands` holds the total of the last few bands, then each of them.
    """
    replaced, edge = bands[(1 + oldest) * STRIP :], cells[CELLS + wide :]
    taps = np.float64(wide > 1), np.float64(wide > 2), np.float64(wide > 3)
    for w in range(STRIP):
        sums[w] = bands[w] + _across(cells, edge, 2 * CELLS + w, taps)
    for w in range(STRIP):
        whole = _across(cells, edge, w, taps)
        bands[w] += whole - replaced[w]
        replaced[w] = whole


@inlined
def _across(cells: Doubles, edge: Doubles, at: int, taps: tuple[float, float, float]) -> float:
    """One to four whole cells, and the cut one that follows them."""
    further = taps[0] * cells[at + 1] + taps[1] * cells[at + 2] + taps[2] * cells[at + 3]
    total: float = cells[at] + further + edge[at]
    return total


@kernel
def _solve(gram: Doubles, size: int, unknowns: int, ridge: float) -> None:
    """Gaussian elimination in place, from the lower triangle into the upper.

    Each target's column ends up holding its coefficients, and its diagonal the squared error.
    """
    for k in range(unknowns):
        pivot = k * size + k
        for w in range(STRIP):
            gram[pivot, w] = 1 / (max(gram[pivot, w], 0.0) + (ridge if k else 0.0))
        for i in range(k + 1, size):
            for w in range(STRIP):
                gram[k * size + i, w] = gram[i * size + k, w] * gram[pivot, w]
            for j in range(k + 1, i + 1):
                _subtract(gram[i * size + j], gram[k * size + i], gram[j * size + k])
    for target in range(unknowns, size):
        for k in range(unknowns - 1, 1, -1):
            for j in range(1, k):
                _subtract(gram[j * size + target], gram[k * size + target], gram[j * size + k])


@inlined
def _subtract(total: Doubles, a: Doubles, b: Doubles) -> None:
    for w in range(STRIP):
        total[w] -= a[w] * b[w]


@kernel
def _store(gram: Doubles, size: int, pixels: int, out: Floats, row: int, first: int) -> None:
    count, parameters, _, columns = out.shape
    windows = min(STRIP, columns - first)
    for s in range(count):
        target = parameters + s
        for k in range(1, parameters):
            coefficients = out[s, k - 1, row, first:]
            for w in range(windows):
                coefficients[w] = gram[k * size + target, w]
        variances = out[s, parameters - 1, row, first:]
        for w in range(windows):
            variances[w] = max(gram[target * size + target, w], 0.0) / pixels


@kernel
def moments(planes: Floats) -> Doubles:
    """The mean (row 0) and standard deviation (row 1) of each plane of parameters."""
    result = np.empty((2, len(planes)))
    for index in range(len(planes)):
        values = planes[index].ravel()
        total, squares = 0.0, 0.0
        for w in range(len(values)):
            total += values[w]
        mean = total / len(values)
        for w in range(len(values)):
            squares += (values[w] - mean) ** 2
        result[0, index] = mean
        result[1, index] = np.sqrt(squares / len(values))
    return result
