"""The exact distances.

Chi-square is 0.5 * sum((x - y)^2 / (x + y)), with 0/0 = 0. Both metrics are summed in float64,
which no float32 input can overflow.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from texsim_indexes.journal import HEADER
from texsim_indexes.layout import Integers, Layout, Words, parts
from texsim_indexes.prefetching import prefetch
from texsim_indexes.rows import Rows
from texsim_numerics.compiling import inlined, kernel
from texsim_numerics.vectors import Floats, Metric, SparseVector, Vector

Distances = NDArray[np.float64]

# Rounding off the last 22 bits of a distance hides the order of its sum, so d(a, b) is d(b, a)
# and rows that tie on paper tie here. Nine digits are left.
ROUNDED_OFF = 1 << 22
CHUNK, LINE = 256, 16  # in words
CACHED_WORDS = 1 << 17


class Query(NamedTuple):
    """A vector made ready to be compared with many rows."""

    row: Words
    bins: Floats  # every bin, zeros too
    mass: float  # for a sparse query, the sum of its terms against a row of zeros
    facing: Floats  # `bins` again, or room for those that face a chunk of a sparse row
    chi_square: bool
    sparse: bool


def prepare(row: Words, layout: Layout) -> Query:
    row = row.copy()  # kernels would compile again for a read-only array
    if not layout.sparse:
        bins = row.view(np.float32)
        return Query(row, bins, 0.0, bins, layout.chi_square, False)
    bins, facing = np.zeros(layout.length, np.float32), np.empty(CHUNK, np.float32)
    return Query(row, bins, _spread(row, bins, layout.chi_square), facing, layout.chi_square, True)


def distance(a: Vector, b: Vector, metric: Metric) -> float:
    """The exact distance, as a search returns it.

    >>> distance(np.float32([1, 0]), np.float32([0, 1]), "chi-square")
    1.0
    """
    layout = Layout.of(b if isinstance(b, SparseVector) else a, metric)
    query, row = prepare(layout.pack(a), layout), layout.pack(b)
    record = np.concatenate([[0, len(row), 0, 0], row], dtype=np.int32)
    record.flags.writeable = False  # as stored rows are, so that both share one compiled kernel
    return float(layout.reported(scan(query, record, np.array([HEADER]), np.array([0]), np.inf))[0])


def pairwise(rows: Rows, slots: Integers) -> Distances:
    matrix = np.zeros((len(slots), len(slots)))
    # A block of rows stays in the cache while every query before its end passes over it.
    step = len(slots) if rows.layout.sparse else max(CACHED_WORDS // rows.layout.length, 256)
    for first in range(0, len(slots), max(step, 1)):
        end = min(first + step, len(slots))
        for i in range(end - 1):
            columns = slice(max(first, i + 1), end)
            query = prepare(rows.row(slots[i]), rows.layout)
            matrix[i, columns] = scan(query, rows.words, rows.starts, slots[columns], np.inf)
    return np.asarray(rows.layout.reported(matrix + matrix.T))


@kernel
def scan(query: Query, words: Words, starts: Integers, slots: Integers, limit: float) -> Distances:
    """The distance to each of these rows. One that is over `limit` may be given as infinity."""
    distances = np.empty(len(slots))
    for i in range(len(slots)):
        upcoming = starts[slots[min(i + 1, len(slots) - 1)]]
        distances[i] = row_distance(query, words, starts[slots[i]], upcoming, limit)
    return distances


@kernel
def row_distance(query: Query, words: Words, start: int, upcoming: int, limit: float) -> float:
    """The distance to one row. Fetching the upcoming one meanwhile halves the time for it.

    It indexes `words` directly, unsigned: a slice for each chunk would cost as much as its sums.
    """
    own, bins, mass, facing, chi_square, sparse = query
    words_a_bin = 2 if sparse else 1
    count = words[start - HEADER + 1] // words_a_bin
    total, outside = 0.0, mass  # outside: the query's mass in bins that the row lacks
    prefetch(words, upcoming - HEADER)
    most = 1.000001 * limit * (2 if chi_square else limit)
    # Backwards, as a pyramid's coarse levels come last and differ most: far rows are dropped early.
    for first in range((count - 1) // CHUNK * CHUNK, -1, -CHUNK):
        if total > most:
            return np.inf
        size = min(CHUNK, count - first)
        for offset in range(words_a_bin * first, words_a_bin * (first + size), LINE):
            prefetch(words, upcoming + offset)
        if sparse:
            for i in range(size):
                facing[i] = bins[np.uint32(words[np.uint64(start + first + i)])]
            outside -= _mass(facing, size, chi_square)
        values = start + first + (count if sparse else 0)
        total += _sum(facing, 0 if sparse else first, words, values, size, chi_square)
    if total + outside < 1e-3 * mass:  # the subtractions left mostly rounding error
        outside = _mass_outside(own, words, start, count, chi_square)
    total += outside
    bits = np.float64(0.5 * total if chi_square else np.sqrt(total)).view(np.int64)
    return np.int64((bits + ROUNDED_OFF // 2) & -ROUNDED_OFF).view(np.float64)


@inlined
def _value(words: Words, position: int) -> np.float64:
    return np.float64(np.int32(words[np.uint64(position)]).view(np.float32))


@kernel
def _sum(bins: Floats, first: int, words: Words, start: int, size: int, chi_square: bool) -> float:
    total = 0.0
    for i in range(size):
        x, y = np.float64(bins[np.uint64(first + i)]), _value(words, start + i)
        square = (x - y) * (x - y)
        total += square / (x + y + 1e-300) if chi_square else square
    return total


@kernel
def _mass(values: Floats, size: int, chi_square: bool) -> float:
    total = 0.0
    for i in range(size):
        x = np.float64(values[i])
        total += x if chi_square else x * x
    return total


@kernel
def _mass_outside(own: Words, words: Words, start: int, count: int, chi_square: bool) -> float:
    """The mass of the bins that the query has and the row lacks, found one by one."""
    total, half, place = 0.0, len(own) // 2, start
    for i in range(half):
        while place < start + count and words[place] < own[i]:
            place += 1
        if place == start + count or words[place] != own[i]:
            x = _value(own, half + i)
            total += x if chi_square else x * x
    return total


@kernel
def _spread(row: Words, bins: Floats, chi_square: bool) -> float:
    indices, values = parts(row, True)
    for i in range(len(values)):
        bins[indices[i]] = values[i]
    return _mass(values, len(values), chi_square)
