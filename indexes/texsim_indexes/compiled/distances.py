"""Exact chi-square and Euclidean distances to dense or sparse rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from texsim_indexes.compiled.prefetching import prefetch
from texsim_indexes.distances import ROUNDED_OFF
from texsim_indexes.layout import Distances, Integers, Layout, Words
from texsim_numerics.compiling import inlined, kernel
from texsim_numerics.vectors import Floats

CHUNK, LINE = 256, 16  # in words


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
    chi_square = layout.metric == "chi-square"
    if not layout.sparse:
        bins = row.view(np.float32)
        return Query(row, bins, 0.0, bins, chi_square, False)
    bins, facing = np.zeros(layout.length, np.float32), np.empty(CHUNK, np.float32)
    return Query(row, bins, _spread(row, bins, chi_square), facing, chi_square, True)


@inlined
def parts(row: Words, sparse: bool) -> tuple[NDArray[np.uint32], Floats]:
    """A row's indices, which are empty if it is dense, and its values."""
    half = len(row) // 2 if sparse else 0
    return row[:half].view(np.uint32), row[half:].view(np.float32)


@kernel
def scan(query: Query, words: Words, starts: Integers, slots: Integers, limit: float) -> Distances:
    """The distance to each of these rows. One that is over `limit` may be given as infinity."""
    distances = np.empty(len(slots))
    for i in range(len(slots)):
        upcoming = starts[slots[min(i + 1, len(slots) - 1)]]
        distances[i] = row_distance(query, words, starts, slots[i], upcoming, limit)
    return distances


@kernel
def row_distance(
    query: Query, words: Words, starts: Integers, slot: int, upcoming: int, limit: float
) -> float:
    """The distance to one row. Fetching the upcoming one meanwhile halves the time for it.

    It indexes `words` directly, unsigned: a slice for each chunk would cost as much as its sums.
    """
    own, bins, mass, facing, chi_square, sparse = query
    words_a_bin = 2 if sparse else 1
    start = starts[slot]
    count = (starts[slot + 1] - start) // words_a_bin
    total, outside = 0.0, mass  # outside: the query's mass in bins that the row lacks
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
