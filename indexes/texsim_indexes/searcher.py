"""The search: candidates from an inverted file or from every row, then their exact distances."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from texsim_indexes.distances import Measure, measure_of, shortlist
from texsim_indexes.layout import Distances, Integers, Words
from texsim_indexes.rows import Rows
from texsim_indexes.selection import Selection
from texsim_numerics.vectors import Floats

if TYPE_CHECKING:  # a small Euclidean index imports neither numba nor FAISS
    from texsim_indexes.compiled.codes import Codes, Projection
    from texsim_indexes.inverted_file import InvertedFile

TUNED_N = 10
FEWEST_TRAINED = 2000
CODED_AXES = 128  # how many of the codes' axes go into the inverted file


@dataclass(slots=True, eq=False)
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

    patience: float  # measure this many times as many candidates as it took to reach the last hit
    probes: int = 0  # cells of the inverted file to visit
    candidates: int = 0  # rows to take from them
    margin: float = 1.0  # visit more cells if the margin (see `InvertedFile.search`) is less


@dataclass(frozen=True, eq=False)
class Searcher:
    """The rows, and whatever has been built to search them quickly."""

    rows: Rows
    codes: "Codes | None" = None
    inverted_file: "InvertedFile | None" = None
    effort: Effort | None = None  # with none, every search is exact
    trained_at: int = 0  # how many slots there were at training

    @cached_property
    def everything(self) -> Selection:
        return Selection(self.rows, self.rows.alive)

    @cached_property
    def exact_below(self) -> int:
        """Fewer rows than this are quick to scan, or too few to train on."""
        words = 4_000_000 if self.rows.layout.needs_kernels else 1_500_000
        words_a_row = 32 + self.rows.words_a_row  # 32: the cost of visiting a row
        return max(words // words_a_row, FEWEST_TRAINED)

    def over(self, rows: Rows) -> Self:
        """This searcher, moved on to a later state of its rows."""
        return replace(self, rows=rows, codes=self.codes and self.codes.extended(rows))

    def points(self, slots: Integers) -> Floats:
        """These rows as the inverted file sees them."""
        return self.codes.decode(slots, CODED_AXES) if self.codes else self.rows.matrix[slots]

    def search(self, query: Words, n: int, selection: Selection, exact: bool = False) -> Neighbours:
        codes, effort = (self.codes, self.effort) if len(selection) > 10 * n else (None, None)
        if exact or len(selection) < self.exact_below:
            effort = None
        measure, projection = measure_of(self.rows, query), codes.project(query) if codes else None
        if effort and (found := self._probe(query, measure, projection, n, selection, effort)):
            return found
        slots, limit = selection.slots, np.inf
        if codes and projection:
            scores, bounds = codes.compare(projection, slots)
            ranked = slots[_lowest(scores, 200 * max(n, TUNED_N))]
            found, is_settled = self._rerank(measure, ranked, n, effort.patience if effort else 1)
            if effort and is_settled:
                return found
            limit = found.distances[-1]  # a row must beat this, and most bounds show it cannot
            slots = slots[bounds <= codes.greatest_bound(limit)]
        slots = shortlist(self.rows, query, slots, n)
        return self._nearest(slots, measure(slots, limit), n, exact=True)

    def _probe(
        self,
        query: Words,
        measure: Measure,
        projection: "Projection | None",
        n: int,
        selection: Selection,
        effort: Effort,
    ) -> Neighbours | None:
        """Search ever more cells until the result looks safe. None if a scan would be cheaper."""
        rows, file, depth = self.rows, self.inverted_file, max(n / TUNED_N, 1)
        if file is None:
            return None
        point = projection.coordinates[:CODED_AXES] if projection else query.view(np.float32)
        point = file.transform(point)
        newer = shortlist(rows, query, file.end + selection.allowed[file.end :].nonzero()[0], n)
        share = len(selection) / len(rows.keys)
        # A filter or a longer result needs more cells, but by measurement far from in proportion.
        probes = round(effort.probes * (depth / share) ** 0.35)
        count = int(effort.candidates * depth)
        # Scanning a row costs about as much as scanning eight of the file's codes.
        while count < len(selection) / 8 and probes / file.cells < 8 * share:
            slots, margin = file.search(point, selection, probes, count, n)
            # The query is unusually far from every row, or the filter excludes its surroundings.
            if margin < effort.margin and probes < file.cells:
                probes *= 3
                continue
            slots = np.concatenate([newer, slots])
            if self.codes and projection:
                slots = slots[self.codes.compare(projection, slots)[0].argsort()[:count]]
            found, is_settled = self._rerank(measure, slots, n, effort.patience)
            if is_settled:
                return found
            probes, count = probes * 3 // 2, 3 * count
        return None

    def _rerank(
        self, measure: Measure, ranked: Integers, n: int, patience: float
    ) -> tuple[Neighbours, bool]:
        """The best of these candidates, and whether patience ran out before they did."""
        depth = max(n, TUNED_N)
        distances = measure(ranked[: 4 * depth], np.inf)
        while True:
            limit = _nth(distances, depth)
            hits = (distances <= limit).nonzero()[0]
            wanted = int(patience * (hits[-1] + 1)) if len(hits) >= depth else len(ranked) + 1
            if len(distances) >= min(wanted, len(ranked)):
                found = self._nearest(ranked[hits], distances[hits], n, exact=False)
                return found, wanted <= len(ranked)
            distances = np.append(distances, measure(ranked[len(distances) : wanted], limit))

    def _nearest(self, slots: Integers, distances: Distances, n: int, exact: bool) -> Neighbours:
        if len(slots) > n:
            near = distances <= _nth(distances, n)
            slots, distances = slots[near], distances[near]
        order = distances.argsort()
        return Neighbours(self.rows.keys[slots[order]], distances[order], exact)


def _nth(distances: Distances, n: int) -> float:
    return float(np.partition(distances, n - 1)[n - 1]) if len(distances) >= n else np.inf


def _lowest(scores: Floats, count: int) -> Integers:
    """The places of the lowest scores, in order."""
    places = scores.argpartition(min(count, len(scores)) - 1)[:count]
    return places[scores[places].argsort()]
