"""The exact distances, summed in float64, which no float32 input can overflow."""

from collections.abc import Callable
from functools import partial

import numpy as np

from texsim_indexes.layout import Distances, Integers, Layout, Words
from texsim_indexes.rows import Rows
from texsim_numerics.vectors import Floats, Metric, SparseVector, Vector, check_metric

# Rounding off the last 22 bits of a distance hides the order of its sum, so d(a, b) is d(b, a)
# and rows that tie on paper tie here. Nine digits are left.
ROUNDED_OFF = 1 << 22
BLOCK = 256  # rows at a time, which stay in the processor's cache

# Slots and a limit -> a query's distances to those rows. One over the limit may be infinity.
Measure = Callable[[Integers, float], Distances]


def distance(a: Vector, b: Vector, metric: Metric) -> float:
    """The exact distance, as a search returns it.

    Chi-square is 0.5 * sum((x - y)^2 / (x + y)), with 0/0 = 0. Cosine is 1 - cos(angle).

    >>> distance(np.float32([1, 0]), np.float32([0, 1]), "chi-square")
    1.0
    """
    check_metric(metric)
    layout = Layout.of(b if isinstance(b, SparseVector) else a, metric)
    row = np.frombuffer(layout.pack(b).tobytes(), np.int32)  # read-only, as stored rows are
    measure = _measure_of(layout, layout.pack(a), row, np.array([0, len(row)]))
    return float(layout.reported(measure(np.array([0]), np.inf))[0])


def measure_of(rows: Rows, query: Words) -> Measure:
    return _measure_of(rows.layout, query, rows.words, rows.starts)


def pairwise(rows: Rows, slots: Integers) -> Distances:
    matrix = np.zeros((len(slots), len(slots)))
    step = max(len(slots), 1) if rows.layout.sparse else BLOCK
    for first in range(0, len(slots), step):
        end = min(first + step, len(slots))
        for i in range(end - 1):
            columns = slice(max(first, i + 1), end)
            matrix[i, columns] = measure_of(rows, rows.row(slots[i]))(slots[columns], np.inf)
    return matrix + matrix.T


def shortlist(rows: Rows, query: Words, slots: Integers, n: int) -> Integers:
    """Those of these ascending slots that may be among the `n` nearest, by float32 dot products."""
    if rows.layout.needs_kernels or len(slots) <= 2 * n:
        return slots
    values, first, end = query.view(np.float32), slots[0], slots[-1] + 1
    with np.errstate(all="ignore"):  # a row that overflows stays on the list
        query_square = float(values @ values)
        if query_square > 1e30:
            return slots
        if end - first < 3 * len(slots):
            scores = rows.squared_norms[first:end] - 2 * np.vecdot(rows.matrix[first:end], values)
            scores = scores if len(scores) == len(slots) else scores[slots - first]
        else:
            dots = [np.vecdot(rows.matrix.take(part, 0), values) for part in _blocks(slots)]
            scores = rows.squared_norms[slots] - 2 * np.concatenate(dots)
        nth = float(np.partition(scores, n - 1)[n - 1])
        # A score is off by at most (length + 2) * 2^-24 * (|query| + |row|)^2, and |row| is at
        # most |query| + distance. Both the n-th score and the one compared with it may be off.
        error = (len(values) + 2) * 2**-24 * (8 * query_square + 2 * abs(nth + query_square))
        return slots.compress(~(scores > nth + 3 * error + 1e-30))


def _measure_of(layout: Layout, query: Words, words: Words, starts: Integers) -> Measure:
    if layout.needs_kernels:
        from texsim_indexes.compiled.distances import prepare, scan  # numba is slow to import

        return partial(scan, prepare(query, layout), words, starts)
    matrix = words[: starts[-1]].view(np.float32).reshape(-1, layout.length)
    return lambda slots, _: _euclidean(matrix, query.view(np.float32), slots)


def _euclidean(matrix: Floats, query: Floats, slots: Integers) -> Distances:
    if len(slots) > BLOCK:
        return np.concatenate([_euclidean(matrix, query, part) for part in _blocks(slots)])
    differences = matrix.take(slots, 0).astype(np.float64)
    differences -= query.astype(np.float64)
    bits = np.sqrt(np.vecdot(differences, differences)).view(np.int64)
    return np.asarray((bits + ROUNDED_OFF // 2) & -ROUNDED_OFF).view(np.float64)


def _blocks(slots: Integers) -> list[Integers]:
    return [slots[first : first + BLOCK] for first in range(0, len(slots), BLOCK)]
