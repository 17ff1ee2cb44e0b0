"""People's ranking and a machine's, side by side, for a block of queries.

Every measure reads these arrays, so the rules for ties and gaps stand here once:

- The query, and any texture that people did not compare with it, is in neither ranking.
- The machine's ties go by position, which is id order for matched judgements.
- People's ties are no ranking. Any order within a tie is right, and a tie for last place (the
  zeros of a sparse matrix, the other classes) is not on their list at all.
- A finely graded row, where nine values in ten are distinct, is a full ranking whose small
  ties are accidents of rounding. They go by position, as in the published figures.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from texsim_evaluation.judgements import Floats, Integers

Mask = NDArray[np.bool_]
_FINELY_GRADED = 0.9
_LARGEST_ACCIDENT = 5
_BLOCK_CELLS = 2**17


@dataclass(frozen=True, eq=False)
class People:
    """One row a query and one column a texture."""

    similarity: Floats  # NaN for the query and for what was not compared with it
    ahead: Integers  # how many textures people put strictly before this one
    tied: Integers  # how many share its place, itself included
    candidates: Integers  # a column: how many textures were compared with the query
    listed: Integers  # a column: the candidates less any tie for last place

    @classmethod
    def of(cls, similarity: NDArray[Any], queries: Integers) -> "People":
        rows = similarity[queries].astype(np.float64)
        rows[np.arange(len(queries)), queries] = np.nan
        order = np.argsort(-rows, axis=1, kind="stable")
        ordered = np.take_along_axis(rows, order, axis=1)
        candidates = np.isfinite(rows).sum(axis=1, keepdims=True)

        starts = np.ones(rows.shape, bool)
        starts[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
        repeats = (~starts).sum(axis=1, keepdims=True)
        first = np.flatnonzero(starts)
        sizes = np.diff(first, append=starts.size)
        ahead = np.repeat(first % rows.shape[1], sizes).reshape(rows.shape)
        tied = np.repeat(sizes, sizes).reshape(rows.shape)
        accidents = (repeats <= (1 - _FINELY_GRADED) * candidates) & (tied <= _LARGEST_ACCIDENT)
        ahead = np.where(accidents, np.arange(rows.shape[1]), ahead)
        tied[accidents] = 1

        last_tie = np.take_along_axis(tied, np.maximum(candidates - 1, 0), axis=1)
        listed = candidates - np.where(last_tie > 1, last_tie, 0)
        return cls(rows, _unsorted(ahead, order), _unsorted(tied, order), candidates, listed)

    @property
    def has_preference(self) -> Mask:
        return (self.listed[:, 0] > 0) & (self.candidates[:, 0] > 1)


@dataclass(frozen=True, eq=False)
class Rankings:
    """One row a query; column k is the texture that the machine put in place k + 1."""

    people: People
    order: Integers
    retrieved: Mask  # false past the end of the machine's list

    @classmethod
    def of(cls, people: People, distances: NDArray[Any]) -> "Rankings":
        """`distances` has a row for each of the queries; infinity is "not retrieved"."""
        known = np.where(np.isnan(distances), np.inf, distances)
        known[np.isnan(people.similarity)] = np.nan
        order = np.argsort(known, axis=1, kind="stable")
        return cls(people, order, np.isfinite(np.take_along_axis(known, order, axis=1)))

    def in_machine_order(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.take_along_axis(values, self.order, axis=1)

    @cached_property
    def machine_rank(self) -> Integers:
        return np.arange(1, self.order.shape[1] + 1)

    @cached_property
    def ahead(self) -> Integers:
        return self.in_machine_order(self.people.ahead)

    @cached_property
    def people_rank(self) -> Integers:
        """People's rank from 1, with their ties settled in the machine's order."""
        order = np.argsort(self.ahead, axis=1, kind="stable")
        return _unsorted(self.machine_rank, order)

    @cached_property
    def scorable(self) -> Mask:
        """The queries for which both sides prefer something to something else."""
        return self.people.has_preference & self.retrieved[:, 0]

    @cached_property
    def complete(self) -> Mask:
        """The queries for which the machine ranked every candidate."""
        complete: Mask = self.retrieved.sum(axis=1) == self.people.candidates[:, 0]
        return complete

    def depth(self, n: int) -> Integers:
        """A column: N, or the number of candidates where that is less."""
        return np.minimum(n, self.people.candidates)

    def relevant(self, n: int) -> Mask:
        """People's top N, and all that tie with the Nth: a whole class, for class labels."""
        return self.ahead < np.minimum(n, self.people.listed)


def query_blocks(queries: int, textures: int) -> Iterator[slice]:
    """A few queries at a time, so that the working arrays stay small."""
    step = max(1, _BLOCK_CELLS // textures)
    return (slice(start, start + step) for start in range(0, queries, step))


def _unsorted(values: Integers, order: Integers) -> Integers:
    # 16 bits hold any rank, and numpy's stable sort of them is a radix sort.
    result = np.empty(order.shape, np.int16)
    np.put_along_axis(result, order, values.astype(np.int16), axis=1)
    return result
