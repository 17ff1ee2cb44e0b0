"""Co-occurrence matrices of pixel pairs, and the histograms along their diagonals."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from texsim_features.definition import Parameter
from texsim_features.quantisers import Labels
from texsim_numerics.compiling import strict_kernel

Counts = NDArray[np.uint32]

DIRECTIONS = ((0, 1), (1, 1), (1, 0), (1, -1))
DISTANCES = Parameter(4, "how many of the pair distances 1, 2, 4, 8, 16, 32", bounds=(1, 6))


def cooccurrences(labels: Labels, count: int, distances: int) -> Iterator[Counts]:
    """For each distance, and each direction within it: counts by first and second pixel."""
    for distance in (2**power for power in range(distances)):
        for down, across in DIRECTIONS:
            yield _count_pairs(labels, count, distance * down, distance * across)


@strict_kernel
def _count_pairs(labels: Labels, count: int, down: int, across: int) -> Counts:
    width = max(labels.shape[1] - abs(across), 0)
    cells = np.empty(width, np.uint16)
    counts = np.zeros(count * count, np.uint32)
    for y in range(labels.shape[0] - down):
        first, second = labels[y][max(-across, 0) :], labels[y + down][max(across, 0) :]
        for x in range(width):
            cells[x] = first[x] * count + second[x]
        for x in range(width):
            counts[cells[x]] += 1
    return counts.reshape(count, count)


@strict_kernel
def diagonal_sums(matrix: Counts) -> Counts:
    """Two histograms of a G x G matrix: of i + j, and of j - i + G - 1."""
    count = len(matrix)
    histograms = np.zeros((2, 2 * count - 1), np.uint32)
    for i in range(count):
        sums, differences = histograms[0][i:], histograms[1][count - 1 - i :]
        for j in range(count):
            sums[j] += matrix[i, j]
            differences[j] += matrix[i, j]
    return histograms


def absolute(differences: NDArray[np.float64]) -> NDArray[np.float64]:
    """Fold distributions of signed differences, along the last axis, about their middle."""
    middle = differences.shape[-1] // 2
    folded = differences[..., middle:].copy()
    folded[..., 1:] += differences[..., middle - 1 :: -1]
    return folded
