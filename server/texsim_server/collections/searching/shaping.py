"""Neighbours -> one page of hits: near enough, one to a group, and varied."""

import math
from dataclasses import dataclass

import numpy as np

from texsim.errors import InvalidArgument
from texsim.v1.textures import SearchOptions
from texsim_indexes import Neighbours
from texsim_server.collections.following.snapshot import Snapshot
from texsim_server.collections.metadata import nfc
from texsim_server.collections.searching.examples import Examples
from texsim_server.collections.searching.filters import Filter, checked_filter
from texsim_server.collections.searching.ranking import Ranker, nearest_of
from texsim_server.serving import limits
from texsim_server.serving.admission import is_guest
from texsim_server.serving.cancellation import checkpoint

DEFAULT_HITS = 10
VARIED_HITS = 200  # the same for every page, so that pages do not overlap
DEEPEST = 4096  # neighbours to look through for groups, before measuring every texture

Ranked = list[tuple[float, str]]  # distances and ids


@dataclass(slots=True)
class Shape:
    """A search's options, checked."""

    n: int
    offset: int
    where: Filter
    exact: bool
    max_distance: float
    group_by: str
    diversity: float

    @classmethod
    def of(cls, options: SearchOptions) -> "Shape":
        n = DEFAULT_HITS if options.n is None else options.n
        if not 1 <= n <= limits.MAX_HITS:
            raise InvalidArgument(f"n must be 1 to {limits.MAX_HITS:,}, not {n}")
        if options.offset:
            deepest = limits.MAX_HITS if is_guest() else limits.MAX_DEPTH
            if not 0 < options.offset <= deepest - n:
                raise InvalidArgument(f"offset must be 0 or more, and with n at most {deepest:,}")
        farthest = math.inf if options.max_distance is None else options.max_distance
        if not farthest >= 0:
            raise InvalidArgument(f"max_distance must be 0 or more, not {farthest}")
        if not 0 <= options.diversity <= 1:
            raise InvalidArgument(f"diversity must be 0 to 1, not {options.diversity}")
        where = checked_filter(options.where) if options.where else ()
        group_by = nfc(options.group_by)
        return cls(n, options.offset, where, options.exact, farthest, group_by, options.diversity)

    @property
    def depth(self) -> int:
        """How many of the nearest hits a page is made from."""
        return max(self.offset + self.n, VARIED_HITS if self.diversity else 0)

    def page(self, snapshot: Snapshot, examples: Examples) -> tuple[Ranked, bool]:
        """The hits, and whether they are exact."""
        end, own = self.offset + self.n, examples.ids
        if self.group_by:
            ranked, exact = self._nearest_groups(snapshot, examples)
        else:
            found = examples.nearest(snapshot, self.depth + len(own), self.where, self.exact)
            ranked, exact = self._ranked(snapshot, found, own), found.exact
        if self.diversity and ranked:
            pool = ranked[:VARIED_HITS]
            ranked[:VARIED_HITS] = _varied(snapshot, examples.ranker, pool, self.diversity, end)
        return ranked[self.offset : end], exact

    def _ranked(self, snapshot: Snapshot, found: Neighbours, own: set[str]) -> Ranked:
        ids = map(snapshot.table.id_of, found.keys.tolist())
        ranked = sorted(zip(found.distances.tolist(), ids, strict=True))
        return [hit for hit in ranked if hit[0] <= self.max_distance and hit[1] not in own]

    def _nearest_groups(self, snapshot: Snapshot, examples: Examples) -> tuple[Ranked, bool]:
        """Looks through ever more neighbours, until they hold enough groups."""
        own, wanted = examples.ids, self.depth
        depth = 2 * wanted + len(own)
        while True:
            checkpoint()
            found = examples.nearest(snapshot, depth, self.where, self.exact)
            ranked = self._firsts(snapshot, self._ranked(snapshot, found, own))
            is_all = len(found.keys) < depth or found.distances[-1] > self.max_distance
            if is_all or len(ranked) >= wanted or len(ranked) == self._group_count(snapshot):
                return ranked, found.exact
            if depth >= DEEPEST:
                found = self._nearest_of_each_group(snapshot, examples)
                return self._firsts(snapshot, self._ranked(snapshot, found, own)), True
            expected = math.ceil(1.5 * depth * wanted / max(len(ranked), 1))
            depth = min(max(expected, 2 * depth), DEEPEST)

    def _firsts(self, snapshot: Snapshot, ranked: Ranked) -> Ranked:
        table = snapshot.table
        groups = table.column(self.group_by).groups(table.versions_of(id for _, id in ranked))
        firsts: dict[int, tuple[float, str]] = {}
        for group, hit in zip(groups.tolist(), ranked, strict=True):
            firsts.setdefault(group, hit)
        return list(firsts.values())

    def _group_count(self, snapshot: Snapshot) -> int:
        """Or more than is wanted, if a sample shows that."""

        def count() -> int:
            column, admitted = snapshot.table.column(self.group_by), snapshot.matching(self.where)
            sampled = len(np.unique(column.groups(admitted[:: len(admitted) // DEEPEST + 1])))
            return sampled if sampled > self.depth else len(np.unique(column.groups(admitted)))

        return snapshot.cached(("groups", self.group_by, self.where, self.depth), count)

    def _nearest_of_each_group(self, snapshot: Snapshot, examples: Examples) -> Neighbours:
        """With those that tie for it."""
        table, admitted = snapshot.table, snapshot.matching(self.where)
        versions = admitted[~np.isin(admitted, table.versions_of(examples.ids))]
        keys = table.keys_of(versions)
        distances = examples.distances(snapshot, keys)
        names, groups = np.unique(table.column(self.group_by).groups(versions), return_inverse=True)
        least = np.full(len(names), np.inf)
        np.fmin.at(least, groups, distances)
        last = np.sort(least)[: self.depth].max(initial=0)
        kept = (distances == least[groups]) & (distances <= last)
        return nearest_of(keys[kept], distances[kept], len(keys), exact=True)


def _varied(
    snapshot: Snapshot, ranker: Ranker, pool: Ranked, diversity: float, count: int
) -> Ranked:
    """The first `count` by maximal marginal relevance (Carbonell and Goldstein, 1998)."""
    table = snapshot.table
    between = ranker.distances(snapshot, table.keys_of(table.versions_of(id for _, id in pool)))
    costs = (1 - diversity) * np.array([distance for distance, _ in pool])
    order, separation = [0], between[0]
    while len(order) < min(count, len(pool)):
        costs[order[-1]] = np.inf
        order.append(int(np.argmin(costs - diversity * separation)))
        separation = np.minimum(separation, between[order[-1]])
    return [pool[place] for place in order]
