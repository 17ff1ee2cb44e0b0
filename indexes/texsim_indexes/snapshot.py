"""Everything that one search reads, and the search itself."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from texsim_indexes.cells import Cells
from texsim_indexes.layout import Integers, Words
from texsim_indexes.metrics import Distances, Query, prepare, scan
from texsim_indexes.rescoring import admit, rescore
from texsim_indexes.rows import Mask, Rows
from texsim_indexes.sketch import Point, Sketch, reach
from texsim_numerics.vectors import Floats

TUNED_N = 10
CANDIDATES_A_PROBE = 10


@dataclass(frozen=True, eq=False)
class Neighbours:
    """The nearest rows, with every row that ties with the last. `distances` ascend.

    Distances are always exact. `exact` says that no nearer row can have been missed.
    """

    keys: Integers
    distances: Distances
    exact: bool


@dataclass(frozen=True)
class Effort:
    """How hard an approximate search starts out trying."""

    patience: float  # see `rescore`
    probes: int = 0  # cells to visit, if there are cells
    usual: float = np.inf  # a query whose tenth hit is further than this is unlike the trials


FIRST_GUESS = Effort(patience=2.0)  # gives an exact search the distance that rows must beat


@dataclass(frozen=True, eq=False)
class Selection:
    """The rows that a search may return."""

    allowed: Mask
    count: int

    @classmethod
    def of(cls, rows: Rows, only: ArrayLike | None, without: ArrayLike | None) -> Self:
        if only is None and without is None:
            return cls(rows.alive, rows.live)
        allowed = np.zeros(len(rows.alive) + 1, bool)  # the extra place takes absent keys' -1
        if only is None:
            allowed[:-1] = rows.alive
        else:
            allowed[rows.slots(only)] = True
        if without is not None:
            allowed[rows.slots(without)] = False
        return cls(allowed[:-1], int(np.count_nonzero(allowed[:-1])))


@dataclass(frozen=True, eq=False)
class Snapshot:
    rows: Rows
    sketch: Sketch | None = None
    cells: Cells | None = None
    effort: Effort | None = None  # with none, every search is exact
    exact_below: int = 0  # so few rows are searched exactly whatever the effort
    fitted_at: int = 0  # how many slots there were when the sketch was fitted

    def over(self, rows: Rows) -> Self:
        """This snapshot, moved on to a later state of its rows."""
        sketch = self.sketch and self.sketch.covering(rows, len(rows.keys))
        return replace(self, rows=rows, sketch=sketch)

    def search(self, row: Words, n: int, selection: Selection, exact: bool = False) -> Neighbours:
        sketch, query = self.sketch, prepare(row, self.rows.layout)
        if sketch is None or selection.count <= 2 * n:
            return self._scan(query, np.flatnonzero(selection.allowed), n, np.inf)
        point = sketch.locate(query.row)
        effort = None if exact or selection.count < self.exact_below else self.effort
        if effort and (found := self._probe(query, point, n, selection, effort)):
            return found
        slots = np.flatnonzero(selection.allowed)
        found, tried, bounds = self._rescore(query, point, slots, n, effort or FIRST_GUESS)
        if effort or tried == len(slots):
            return replace(found, exact=tried == len(slots))
        limit = found.distances[-1]
        return self._scan(query, slots[bounds <= reach(sketch.embedding, limit)], n, limit)

    def _probe(
        self, query: Query, point: Point, n: int, selection: Selection, effort: Effort
    ) -> Neighbours | None:
        """Search ever more cells until the result looks safe. None if a scan would be cheaper."""
        cells, depth = self.cells, max(n / TUNED_N, 1)
        if cells is None:
            return None
        thinning = len(selection.allowed) / selection.count
        probes = round(effort.probes * (thinning * depth) ** 0.5)
        wide = 4 * probes
        wanted = effort.probes * CANDIDATES_A_PROBE * depth
        # A few excluded rows, such as the query itself, are likely to be among the nearest.
        excluded = self.rows.live - selection.count
        spare = excluded if excluded <= 16 + selection.count**0.5 / 4 else 0
        while probes <= cells.count / 2 and wanted * thinning < selection.count / 8:
            candidates = cells.candidates(point, probes, int(wanted * thinning) + spare)
            slots, admitted = admit(candidates, selection.allowed, cells.end)
            # Fewer than expected means that the filter excludes this query's surroundings.
            if admitted >= 0.7 * wanted:
                found, tried, _ = self._rescore(query, point, slots, n, effort)
                tenth = found.distances[:TUNED_N][-1]
                if tried <= 0.6 * admitted and (tenth <= effort.usual or probes >= wide):
                    return found
            probes, wanted = 2 * probes, 3 * wanted
        return None

    def _rescore(
        self, query: Query, point: Point, slots: Integers, n: int, effort: Effort
    ) -> tuple[Neighbours, int, Floats]:
        """The best of these rows, how many were tried, and every row's bound."""
        rows, sketch = self.rows, self.sketch
        assert sketch is not None
        scores, bounds = sketch.compare(point, slots)
        for part in _likeliest_then_all(scores, 100 * max(n, TUNED_N)):
            shortlist = slots[part]
            hits, distances, tried = rescore(
                query,
                sketch.embedding,
                rows.words,
                rows.starts,
                shortlist,
                scores[part],
                bounds[part],
                max(n, TUNED_N),
                effort.patience,
            )
            if tried < len(shortlist):
                break
        return self._nearest(hits, distances, n, exact=False), tried, bounds

    def _scan(self, query: Query, slots: Integers, n: int, limit: float) -> Neighbours:
        distances = scan(query, self.rows.words, self.rows.starts, slots, limit)
        if len(slots) > 4 * n:
            near = distances <= np.partition(distances, n - 1)[n - 1]
            slots, distances = slots[near], distances[near]
        return self._nearest(slots, distances, n, exact=True)

    def _nearest(self, slots: Integers, distances: Distances, n: int, exact: bool) -> Neighbours:
        order = distances.argsort()
        if len(order) > n:
            order = order[: distances.searchsorted(distances[order[n - 1]], "right", order)]
        return Neighbours(self.rows.keys[slots[order]], distances[order], exact)


def _likeliest_then_all(scores: Floats, count: int) -> Iterator[Integers | slice]:
    """About `count` of the lowest scores, which nearly always suffice and are quicker to order."""
    if len(scores) > 8 * count:
        sample = scores[:: count // 32]
        yield np.flatnonzero(scores <= np.partition(sample, 32)[32])
    yield slice(None)
