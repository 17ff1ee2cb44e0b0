"""Compact codes, and the proven bound that they give on a distance.

A vector is *embedded* in a Euclidean space: as it is, or by its square roots for chi-square. As
(x - y)^2 / (x + y) >= (sqrt x - sqrt y)^2, a chi-square is at least half the squared distance
there. A row's code is its coordinates on the leading principal axes, in 8 bits each. Beside it go
its *residual*, the length of what the axes miss, and its *error*, the most that rounding moved it.
By Pythagoras and the triangle inequality, two embedded vectors are at least

    sqrt(|coordinates - code|^2 + (residual - residual')^2) - error - error'

apart. That holds for any orthonormal axes, so axes that fit the data badly are only slow.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from texsim_indexes.compiled.distances import parts
from texsim_indexes.compiled.prefetching import prefetch
from texsim_indexes.journal import extended
from texsim_indexes.layout import Integers, Words
from texsim_indexes.rows import Rows
from texsim_numerics.compiling import kernel
from texsim_numerics.vectors import Floats

LIMIT = 1e12  # clipping brings no two vectors further apart, and keeps float32 sums finite
ROUNDING = 1e-4  # allowance for float32 arithmetic, relative: about a thousand roundings
RUN = 512  # columns summed at a time, so that no sum has more roundings than that allows
BLOCK_VALUES = 1 << 20

# For ranking candidates only: the typical cosine between the residuals of near neighbours, and
# how many times their bound the squared distance of near twins is taken to be.
RESIDUAL_COSINE = np.float32(0.3)
TWIN_STRETCH = np.float32(8)


class Embedding(NamedTuple):
    """Bin i becomes (its value or root - centre[i]) * scale, in column columns[i]."""

    roots: bool
    sparse: bool
    centre: Floats  # empty for sparse rows, whose zeros must stay zero
    scale: float
    columns: Words  # -1 for the light bins of a long vector, which count as residual
    width: int


@dataclass(frozen=True, eq=False)
class Codes:
    embedding: Embedding
    axes: Floats  # width x dimensions
    steps: Floats  # what one unit of a code is worth on each axis
    values: NDArray[np.int8]  # by slot
    margins: Floats  # by slot: residual, error

    @classmethod
    def from_arrays(cls, **arrays: Any) -> Self:
        return cls(Embedding(*map(arrays.pop, Embedding._fields)), **arrays)

    def to_arrays(self) -> dict[str, Any]:
        arrays = {name: getattr(self, name) for name in ("axes", "steps", "values", "margins")}
        return arrays | self.embedding._asdict()

    def extended(self, rows: Rows, checkpoint: Callable[[], None] = lambda: None) -> Self:
        """With a code for every row."""
        values, margins = self.values, self.margins
        for slots in blocks(np.arange(len(values), len(rows.keys)), self.embedding):
            checkpoint()
            coordinates, residuals, errors = self._locate(rows.words, rows.starts, slots)
            rounded = np.rint(coordinates / self.steps).clip(-127, 127)
            errors += np.linalg.norm(coordinates - rounded * self.steps.astype(np.float64), axis=1)
            values = extended(values, rounded)
            margins = extended(margins, np.column_stack([residuals, errors]))
        return replace(self, values=values, margins=margins)

    def decode(self, slots: Integers, axes: int) -> Floats:
        return self.values[slots, :axes] * self.steps[:axes]

    def project(self, row: Words) -> "Projection":
        words = np.frombuffer(row.tobytes(), np.int32)  # read-only, as stored rows are
        coordinates, residuals, errors = self._locate(words, np.array([0, len(row)]), np.array([0]))
        return Projection(coordinates[0], residuals[0], errors[0])

    def compare(self, query: "Projection", slots: Integers) -> tuple[Floats, Floats]:
        """For each row, a score that ranks it, and a lower bound on its embedded distance."""
        return _compare(query, self.values, self.steps, self.margins, slots)

    def greatest_bound(self, distance: float) -> np.float64:
        """No row within `distance` of a query has a bound above this."""
        embedded = np.sqrt(2 * distance) if self.embedding.roots else distance
        return np.float64(embedded * self.embedding.scale)

    def _locate(self, words: Words, starts: Integers, slots: Integers) -> tuple[Floats, Any, Any]:
        """The rows' coordinates and residuals, and the error that float32 may have put in both."""
        embedded, energies = embed(self.embedding, words, starts, slots)
        multiply = _sparse_product if len(slots) == 1 else np.matmul
        coordinates = np.zeros((len(slots), len(self.steps)), np.float32)
        for first in range(0, len(self.axes), RUN):
            run = slice(first, first + RUN)
            coordinates += multiply(embedded[:, run], self.axes[run])
        kept = np.vecdot(coordinates, coordinates, dtype=np.float64)
        residuals, doubts = np.sqrt(np.maximum(energies - kept, 0)), ROUNDING * energies + 1e-24
        errors = doubts / np.maximum(residuals, np.sqrt(doubts)) + ROUNDING * np.sqrt(energies)
        return coordinates, residuals, errors


class Projection(NamedTuple):
    """A query on the codes' axes."""

    coordinates: Floats
    residual: float
    error: float


def blocks(slots: Integers, embedding: Embedding) -> list[Integers]:
    size = max(BLOCK_VALUES // embedding.width, 128)
    return [slots[first : first + size] for first in range(0, len(slots), size)]


@kernel
def embed(
    embedding: Embedding, words: Words, starts: Integers, slots: Integers
) -> tuple[Floats, NDArray[np.float64]]:
    """The rows' kept columns, and each row's squared length over all its bins."""
    embedded = np.zeros((len(slots), embedding.width), np.float32)
    energies = np.empty(len(slots))
    for i, slot in enumerate(slots):
        energies[i] = _embed_row(embedding, words[starts[slot] : starts[slot + 1]], embedded[i])
    return embedded, energies


@kernel
def _embed_row(embedding: Embedding, row: Words, out: Floats) -> float:
    indices, values = parts(row, embedding.sparse)
    whole = not embedding.sparse and len(values) == len(out)
    moved = out if whole else np.empty(len(values), np.float32)
    energy = 0.0
    for i in range(len(values)):
        x = np.sqrt(np.float64(values[i])) if embedding.roots else np.float64(values[i])
        if not embedding.sparse:
            x -= embedding.centre[i]
        x = min(max(x * embedding.scale, -LIMIT), LIMIT)
        moved[i] = x
        energy += x * x
    if not whole:
        for i in range(len(values)):
            column = embedding.columns[np.int64(indices[i]) if embedding.sparse else i]
            if column >= 0:
                out[column] = moved[i]
    return energy


@kernel
def _sparse_product(row: Floats, axes: Floats) -> Floats:
    """`row @ axes` for one row. Skipping zeros halves the time of a search of sparse vectors."""
    product = np.zeros((1, axes.shape[1]), np.float32)
    for column, weight in enumerate(row[0]):
        if weight != 0:
            for i in range(axes.shape[1]):
                product[0, i] += weight * axes[column, i]
    return product


@kernel
def _compare(
    query: Projection, codes: NDArray[np.int8], steps: Floats, margins: Floats, slots: Integers
) -> tuple[Floats, Floats]:
    scores, bounds = np.empty(len(slots), np.float32), np.empty(len(slots), np.float32)
    residuals = np.empty(len(slots), np.float32)
    coordinates, dimensions = query.coordinates, len(steps)
    residual, error = np.float32(query.residual), np.float32(query.error)
    for i in range(len(slots)):
        ahead = slots[min(i + 12, len(slots) - 1)]
        prefetch(margins, 2 * ahead)
        for offset in range(0, dimensions + 1, 64):
            prefetch(codes, ahead * dimensions + offset)
        slot = np.uint64(slots[i])
        squared = np.float32(0)
        for axis in range(dimensions):
            gap = coordinates[axis] - steps[axis] * np.float32(codes[slot, axis])
            squared += gap * gap
        scores[i], residuals[i], bounds[i] = squared, margins[slot, 0], margins[slot, 1]
    for i in range(len(slots)):  # apart from the loop above, it vectorises
        gap = residuals[i] - residual
        bound = max(np.sqrt(scores[i] + gap * gap) - bounds[i] - error, np.float32(0))
        gap = residuals[i] - RESIDUAL_COSINE * residual
        scores[i] = min(scores[i] + gap * gap, TWIN_STRETCH * bound * bound)
        bounds[i] = bound
    return scores, bounds
