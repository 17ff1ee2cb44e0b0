"""Aura matrices: how often each label lies in the neighbourhood of each other label."""

import numpy as np
from numpy.typing import NDArray

from texsim_features.definition import Parameter
from texsim_numerics.compiling import kernel
from texsim_numerics.vectors import Floats

NEIGHBOURHOOD = Parameter(
    21, "side of the square that label pairs are counted in", choices=tuple(range(3, 52, 2))
)


def aura_matrix(labels: NDArray[np.uint16], count: int, neighbourhood: int) -> Floats:
    """Frequencies of label pairs within `neighbourhood`, which is clipped at the border.

    The matrix is symmetric, so this is its lower triangle, row by row, with the cells off the
    diagonal doubled; chi-square distances are unchanged. A lone site is paired with itself.
    """
    if labels.max() >= count:
        raise ValueError(f"the dictionary has more than {count} textons")
    if labels.size == 1:
        labels = labels.repeat(2, axis=1)
    return _triangle(_count_pairs(np.ascontiguousarray(labels), count, neighbourhood // 2))


@kernel
def _count_pairs(labels: NDArray[np.uint16], count: int, reach: int) -> NDArray[np.int64]:
    """Slide a histogram of the neighbourhood along each row, a column's histogram at a time."""
    rows, columns = labels.shape
    side = 2 * reach + 1
    pairs = np.zeros((count, count), np.int64)
    strips = np.zeros((side + columns + reach, count), np.int16)  # column x is at side + x
    around = np.empty(count, np.int16)
    for y in range(-reach, rows):
        if y + reach < rows:
            for x in range(columns):
                strips[side + x, labels[y + reach, x]] += 1
        if y > reach:
            for x in range(columns):
                strips[side + x, labels[y - reach - 1, x]] -= 1
        if y < 0:
            continue
        around[:] = 0
        for x in range(reach):
            for other in range(count):
                around[other] += strips[side + x, other]
        for x in range(columns):
            label = labels[y, x]
            for other in range(count):
                around[other] += strips[side + x + reach, other] - strips[x + reach, other]
                pairs[label, other] += around[other]
            pairs[label, label] -= 1
    return pairs


@kernel
def _triangle(pairs: NDArray[np.int64]) -> Floats:
    count = len(pairs)
    total = pairs.sum()
    triangle = np.empty(count * (count + 1) // 2, np.float32)
    for i in range(count):
        row = triangle[i * (i + 1) // 2 :]
        for j in range(i):
            row[j] = 2 * pairs[i, j] / total
        row[i] = pairs[i, i] / total
    return triangle
