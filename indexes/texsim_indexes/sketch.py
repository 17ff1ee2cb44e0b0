"""Compact codes, and the proven bound that they give on a distance.

A vector is *embedded* in a Euclidean space: as it is, or by its square roots for chi-square. As
(x - y)^2 / (x + y) >= (sqrt x - sqrt y)^2, a chi-square is at least half the squared distance
there. A row's code is its coordinates on the leading principal axes, in 8 bits each. Beside it go
its *residual*, the length of what the axes miss, and its *error*, the most that rounding moved it.
By Pythagoras and the triangle inequality, two embedded vectors are at least

    sqrt(|coordinates - code|^2 + (residual - residual')^2) - error - error'

apart. That holds for any orthonormal axes, so a sketch that fits the data badly is only slow.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from texsim_indexes.journal import row_at
from texsim_indexes.layout import Integers, Words, parts
from texsim_indexes.prefetching import prefetch
from texsim_indexes.rows import Rows, extended
from texsim_numerics.compiling import inlined, kernel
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


class Point(NamedTuple):
    """A query, as the sketch sees it."""

    coordinates: Floats
    residual: float
    error: float


@dataclass(frozen=True, eq=False)
class Sketch:
    embedding: Embedding
    axes: Floats  # width x dimensions
    steps: Floats  # what one unit of a code is worth on each axis
    codes: NDArray[np.int8]  # by slot
    margins: Floats  # by slot: residual, error

    def covering(self, rows: Rows, end: int) -> Self:
        """This sketch with codes for every slot before `end`."""
        codes, margins = self.codes, self.margins
        for slots in blocks(np.arange(len(codes), end), self.embedding):
            embedded, energies = embed(self.embedding, rows.words, rows.starts, slots)
            coordinates = embedded[:, :RUN] @ self.axes[:RUN]
            for first in range(RUN, len(self.axes), RUN):
                coordinates += embedded[:, first : first + RUN] @ self.axes[first : first + RUN]
            more_codes, more_margins = _quantise(coordinates, energies, self.steps)
            codes, margins = extended(codes, more_codes), extended(margins, more_margins)
        return replace(self, codes=codes, margins=margins)

    def locate(self, row: Words) -> Point:
        return Point(*_project(self.embedding, self.axes, row))

    def compare(self, point: Point, slots: Integers) -> tuple[Floats, Floats]:
        """For each row, a score that ranks it, and a lower bound on its embedded distance."""
        return _compare(point, self.codes, self.steps, self.margins, slots)


def blocks(slots: Integers, embedding: Embedding) -> list[Integers]:
    size = max(BLOCK_VALUES // embedding.width, 128)
    return [slots[first : first + size] for first in range(0, len(slots), size)]


@kernel
def reach(embedding: Embedding, distance: float) -> float:
    """No row within `distance` of a query has a bound above this."""
    return (np.sqrt(2 * distance) if embedding.roots else distance) * embedding.scale


@kernel
def embed(
    embedding: Embedding, words: Words, starts: Integers, slots: Integers
) -> tuple[Floats, NDArray[np.float64]]:
    """The rows' kept columns, and each row's squared length over all its bins."""
    embedded = np.zeros((len(slots), embedding.width), np.float32)
    energies = np.empty(len(slots))
    for i, slot in enumerate(slots):
        energies[i] = _embed_row(embedding, row_at(words, starts[slot]), embedded[i])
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


@inlined
def _margins(coordinates: Floats, energy: float) -> tuple[float, float]:
    """The residual, and the error that float32 may have put in it and in the coordinates."""
    left = energy
    for i in range(len(coordinates)):
        left -= np.float64(coordinates[i]) * np.float64(coordinates[i])
    residual, doubt = np.sqrt(max(left, 0.0)), ROUNDING * energy + 1e-24
    return residual, min(np.sqrt(doubt), doubt / residual) + ROUNDING * np.sqrt(energy)


@kernel
def _project(embedding: Embedding, axes: Floats, row: Words) -> tuple[Floats, float, float]:
    embedded = np.zeros(embedding.width, np.float32)
    energy = _embed_row(embedding, row, embedded)
    coordinates = np.zeros(axes.shape[1], np.float32)
    for first in range(0, len(embedded), RUN):
        part = np.zeros(len(coordinates), np.float32)
        for column in range(first, min(first + RUN, len(embedded))):
            weight = embedded[column]
            if weight != 0:
                for i in range(len(part)):
                    part[i] += weight * axes[column, i]
        for i in range(len(part)):
            coordinates[i] += part[i]
    residual, error = _margins(coordinates, energy)
    return coordinates, residual, error


@kernel
def _quantise(
    coordinates: Floats, energies: NDArray[np.float64], steps: Floats
) -> tuple[NDArray[np.int8], Floats]:
    codes = np.empty(coordinates.shape, np.int8)
    margins = np.empty((len(codes), 2), np.float32)
    for row in range(len(codes)):
        moved = 0.0
        for i in range(len(steps)):
            code = min(max(np.rint(coordinates[row, i] / steps[i]), -127.0), 127.0)
            codes[row, i] = code
            moved += (coordinates[row, i] - code * steps[i]) ** 2
        residual, error = _margins(coordinates[row], energies[row])
        margins[row, 0], margins[row, 1] = residual, error + np.sqrt(moved)
    return codes, margins


@kernel
def _compare(
    point: Point, codes: NDArray[np.int8], steps: Floats, margins: Floats, slots: Integers
) -> tuple[Floats, Floats]:
    scores, bounds = np.empty(len(slots), np.float32), np.empty(len(slots), np.float32)
    residuals = np.empty(len(slots), np.float32)
    coordinates, dimensions = point.coordinates, len(steps)
    residual, error = np.float32(point.residual), np.float32(point.error)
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
