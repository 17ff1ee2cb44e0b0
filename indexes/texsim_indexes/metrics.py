"""The exact distances.

Chi-square is 0.5 * sum((x - y)^2 / (x + y)), with 0/0 = 0. Both metrics are summed in float64,
which no float32 input can overflow.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from texsim_features.compiling import inlined, kernel
from texsim_features.vectors import Floats, Metric, SparseVector, Vector
from texsim_indexes.journal import row_at
from texsim_indexes.layout import Integers, Layout, Words, parts
from texsim_indexes.prefetching import prefetch
from texsim_indexes.rows import Rows

Distances = NDArray[np.float64]

# Rounding off the last 22 bits of a distance hides the order of its sum, so d(a, b) is d(b, a)
# and rows that tie on paper tie here. Nine digits are left.
ROUNDED_OFF = 1 << 22
CACHED_WORDS = 1 << 17  # a block of queries this large stays in the processor's cache


class Query(NamedTuple):
    """A vector made ready to be compared with many rows."""

    row: Words
    bins: Floats  # every bin, zeros too
    mass: float  # for a sparse query, the sum of its terms against a row of zeros
    chi_square: bool
    sparse: bool


def prepare(row: Words, layout: Layout) -> Query:
    row = row.copy()  # kernels would compile again for a read-only array
    if not layout.sparse:
        return Query(row, row.view(np.float32), 0.0, layout.chi_square, False)
    bins = np.zeros(layout.length, np.float32)
    return Query(row, bins, _spread(row, bins, layout.chi_square), layout.chi_square, True)


def distance(a: Vector, b: Vector, metric: Metric) -> float:
    """The exact distance, as a search returns it.

    >>> distance(np.float32([1, 0]), np.float32([0, 1]), "chi-square")
    1.0
    """
    layout = Layout.of(b if isinstance(b, SparseVector) else a, metric)
    row = layout.pack(b).view()
    row.flags.writeable = False  # as stored rows are, so that both share one compiled kernel
    return row_distance(prepare(layout.pack(a), layout), row)


def pairwise(rows: Rows, slots: Integers) -> Distances:
    matrix = np.zeros((len(slots), len(slots)))
    # A block of rows stays in the cache while every query before its end passes over it.
    step = len(slots) if rows.layout.sparse else max(CACHED_WORDS // rows.layout.length, 256)
    for first in range(0, len(slots), max(step, 1)):
        end = min(first + step, len(slots))
        for i in range(end - 1):
            columns = slice(max(first, i + 1), end)
            query = prepare(rows.row(slots[i]), rows.layout)
            matrix[i, columns] = scan(query, rows.words, rows.starts, slots[columns])
    return matrix + matrix.T


@kernel
def scan(query: Query, words: Words, starts: Integers, slots: Integers) -> Distances:
    """The distance to each of these rows."""
    distances = np.empty(len(slots))
    for i in range(len(slots)):
        if i + 2 < len(slots):
            prefetch_row(words, starts[slots[i + 2]])
        distances[i] = row_distance(query, row_at(words, starts[slots[i]]))
    return distances


@inlined
def prefetch_row(words: Words, start: int) -> None:
    """Ask for the beginning of a row, and leave the rest to the processor's own prefetcher."""
    for offset in range(-4, 252, 16):
        prefetch(words, start + offset)


@kernel
def row_distance(query: Query, row: Words) -> float:
    indices, values = parts(row, query.sparse)
    if query.sparse:
        total = _sparse_sum(query, indices, values)
    else:
        total = _sum(query.bins, values, query.chi_square)
    bits = np.float64(0.5 * total if query.chi_square else np.sqrt(total)).view(np.int64)
    return np.int64((bits + ROUNDED_OFF // 2) & -ROUNDED_OFF).view(np.float64)


@kernel
def _sum(a: Floats, b: Floats, chi_square: bool) -> float:
    total = 0.0
    if chi_square:
        for i in range(len(b)):
            x, y = np.float64(a[i]), np.float64(b[i])
            total += (x - y) * (x - y) / max(x + y, 1e-300)
    else:
        for i in range(len(b)):
            difference = np.float64(a[i]) - np.float64(b[i])
            total += difference * difference
    return total


@kernel
def _mass(values: Floats, chi_square: bool) -> float:
    total = 0.0
    for i in range(len(values)):
        x = np.float64(values[i])
        total += x if chi_square else x * x
    return total


@kernel
def _sparse_sum(query: Query, indices: NDArray[np.uint32], values: Floats) -> float:
    """The terms of the row's bins, and then the query's mass that lies outside them."""
    facing = np.empty(len(values), np.float32)
    for i in range(len(values)):
        facing[i] = query.bins[indices[i]]
    inside = _sum(facing, values, query.chi_square)
    outside = query.mass - _mass(facing, query.chi_square)
    if inside + outside > 1e-3 * query.mass:
        return inside + outside
    # For near twins that subtraction leaves mostly rounding error, so find the bins one by one.
    own_indices, own_values = parts(query.row, True)
    missing = own_values.copy()
    i = 0
    for j in range(len(own_indices)):
        while i < len(indices) and indices[i] < own_indices[j]:
            i += 1
        if i < len(indices) and indices[i] == own_indices[j]:
            missing[j] = 0
    return inside + _mass(missing, query.chi_square)


@kernel
def _spread(row: Words, bins: Floats, chi_square: bool) -> float:
    indices, values = parts(row, True)
    for i in range(len(values)):
        bins[indices[i]] = values[i]
    return _mass(values, chi_square)
