"""Whether unjudged textures crowd people's choices out of real searches.

Any growth pushes judged textures out of a top 10, so what matters is what takes their places.
An unjudged hit earns what people said of the judged textures nearest to it, unless it is a near
copy, or is of a kind that is far more common among unjudged textures than among judged ones, or
keeps apart from the judged ones.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from texsim_evaluation.judgements import Floats
from texsim_evaluation.rankings import Mask, People
from texsim_server.collections.following.snapshot import Snapshot
from texsim_server.collections.searching.ranking import Ranker
from texsim_server.quality.judged import Judged
from texsim_server.serving.cancellation import checkpoint

KEPT_HITS, COPIED_HITS, UNJUDGED_HITS = "kept-hits", "copied-hits", "unjudged-hits"
DEPTH = 10
MAX_QUERIES, MAX_UNJUDGED = 300, 400  # sampled; keys are hashes, so the lowest are a fair sample
PROXIES = 3  # the judged textures that speak for an unjudged one
COPY_REACH = 0.4  # of the distance from the query to its third judged neighbour
CHANCE_COPIES = 0.1  # how many textures growth may put within that reach of one
APART, MINGLED = 0.3, 0.5  # the `_mingling` at which unjudged hits earn nothing, and in full


@dataclass(frozen=True)
class Crowding:
    readings: dict[str, float]
    error: float = 0  # the standard error of kept-hits


@dataclass(frozen=True)
class Excess:
    """A range of ratios, and the share of its unjudged textures that growth explains."""

    low: float
    high: float
    explained: float


@dataclass(frozen=True)
class Neighbourhood:
    """The judged textures nearest to one texture."""

    places: NDArray[np.intp]
    distances: Floats

    @classmethod
    def of(cls, distances: Floats) -> "Neighbourhood":
        places = np.argsort(distances, kind="stable")[:DEPTH]
        places = places[np.isfinite(distances[places])]
        return cls(places, distances[places])

    @property
    def scale(self) -> float:
        return float(self.distances[:PROXIES][-1])

    @property
    def ratio(self) -> float:
        """Near 0 for a copy of one judged texture. Near 1 for what is no more like any one."""
        return float(self.distances[0] / self.scale) if self.scale else 0.0


class Outcome(NamedTuple):
    """Counts of one query's hits."""

    alone: float  # good ones, in a search of the judged textures alone
    alone_by_proxy: float  # the same, as their proxies would have it
    judged: float  # good judged ones, in the real search
    by_proxy: float  # good unjudged ones
    at_best: float  # the same, if each were as good as the hits that it displaces
    unjudged: float
    copied: float
    near_query: float  # the query's judged hits, once for each unjudged hit that is no copy
    near_hits: float  # those unjudged hits' own judged hits


def measure_crowding(judged: Judged, ranker: Ranker, served: Floats) -> Crowding:
    """`served` holds the ranker's distances between the judged textures."""
    searches = _Searches(judged, ranker, served)
    outcomes = np.array([searches.outcome(*query) for query in searches.queries()])
    if not len(outcomes):
        return Crowding({})
    mean = Outcome(*outcomes.mean(axis=0).tolist())
    readings = {COPIED_HITS: mean.copied / DEPTH, UNJUDGED_HITS: mean.unjudged / DEPTH}
    if not mean.alone:
        return Crowding(readings)
    # Proxies lie farther from the query than the hit does, and so they underrate it.
    correction = max(mean.alone / mean.alone_by_proxy, 1) if mean.alone_by_proxy else 1
    # Nor can new textures make up for a flood, by being rated above the hits that they displace.
    worth = min(correction * mean.by_proxy / mean.at_best, 1) if mean.at_best else 0
    worth *= float(np.interp(_mingling(mean), [APART, MINGLED], [0, 1]))
    each = Outcome(*outcomes.T)
    alone, found = np.asarray(each.alone), each.judged + worth * np.asarray(each.at_best)
    kept = float(found.sum() / alone.sum())
    error = math.sqrt(np.sum((found - kept * alone) ** 2)) / float(alone.sum())
    return Crowding({KEPT_HITS: min(kept, 1.0)} | readings, error)


def _mingling(mean: Outcome) -> float:
    """About 1 or more after growth: a new texture has judged neighbours as the query beside it has.

    Junk is near to many queries, but nearer still to other junk.
    """
    return mean.near_hits / mean.near_query if mean.near_query else 1.0


class _Searches:
    def __init__(self, judged: Judged, ranker: Ranker, served: Floats) -> None:
        self._ranker, self._snapshot = ranker, judged.snapshot
        self._similarity = judged.truth.similarity
        self._keys = np.array(judged.keys, np.int64)
        self._places = {key: place for place, key in enumerate(judged.keys)}
        self._judged = [
            Neighbourhood.of(np.where(self._keys == key, np.inf, row))
            for key, row in zip(judged.keys, served, strict=True)
        ]
        self._neighbourhood = cache(self._find_neighbourhood)
        self._judged_hits = cache(self._count_judged_hits)
        ratios, count = self._sample_unjudged()
        self._excesses = _excesses(self._judged, ratios)
        self._copy_reach = _copy_reach(self._judged, growth=1 + count / len(self._judged))

    def queries(self) -> list[tuple[int, Mask]]:
        """Each one's place, and people's choices for it: their top 10, or its whole class."""
        is_whole = self._has_every_vector(self._keys)
        queries = []
        for place in filter(is_whole.__getitem__, np.argsort(self._keys).tolist()):
            people = People.of(self._similarity, np.array([place]))
            if people.has_preference[0]:
                queries.append((place, people.ahead[0] < min(DEPTH, people.listed[0, 0])))
            if len(queries) == MAX_QUERIES:
                break
        return queries

    def outcome(self, query: int, is_chosen: Mask) -> Outcome:
        def by_proxy(near: Neighbourhood) -> float:
            return float(is_chosen[near.places[near.places != query][:PROXIES]].mean())

        checkpoint()
        key, neighbours = int(self._keys[query]), self._judged[query]
        hits = self._search(key)
        between = self._ranker.distances(self._snapshot, [key, *hits])
        good, earned, trusted, unjudged, copied = 0, 0.0, 0.0, 0, 0
        near_hits = 0
        for rank, hit in enumerate(hits, 1):
            if hit in self._places:
                good += is_chosen[self._places[hit]]
                continue
            unjudged += 1
            if between[rank, :rank].min() <= self._copy_reach * neighbours.scale:
                copied += 1
            else:
                near = self._neighbourhood(hit)
                trust = self._trust(near.ratio)
                earned += trust * by_proxy(near)
                trusted += trust
                near_hits += self._judged_hits(hit)
        alone = is_chosen[neighbours.places].sum()
        alone_by_proxy = sum(by_proxy(self._judged[place]) for place in neighbours.places)
        at_best = trusted * alone / len(neighbours.places)
        near_query = (len(hits) - unjudged) * (unjudged - copied)
        return Outcome(
            alone, alone_by_proxy, good, earned, at_best, unjudged, copied, near_query, near_hits
        )

    def _count_judged_hits(self, key: int) -> int:
        if not self._has_every_vector([key])[0]:
            return DEPTH  # it cannot be searched by, and gets the benefit of the doubt
        return sum(hit in self._places for hit in self._search(key))

    def _has_every_vector(self, keys: Sequence[int] | NDArray[np.int64]) -> Mask:
        indexes = map(self._snapshot.index, self._ranker.features)
        return np.asarray(np.all([index.contains(keys) for index in indexes], axis=0))

    def _search(self, key: int) -> list[int]:
        """As a caller's search by id does."""
        query = [self._snapshot.index(feature).vector(key) for feature in self._ranker.features]
        found = self._ranker.nearest(self._snapshot, query, DEPTH + 1)
        ids = map(self._snapshot.table.id_of, found.keys.tolist())
        ranked = sorted(zip(found.distances.tolist(), ids, found.keys.tolist(), strict=True))
        return [hit for _, _, hit in ranked if hit != key][:DEPTH]

    def _find_neighbourhood(self, key: int) -> Neighbourhood:
        checkpoint()
        return Neighbourhood.of(_distances_from(self._snapshot, self._ranker, key, self._keys))

    def _trust(self, ratio: float) -> float:
        return min((e.explained for e in self._excesses if e.low <= ratio <= e.high), default=1.0)

    def _sample_unjudged(self) -> tuple[Floats, float]:
        """The ratios of some that lie among the judged textures, and how many do in all."""
        unjudged = np.setdiff1d(self._snapshot.table.keys(), self._keys)
        sample = [self._neighbourhood(key) for key in unjudged[:MAX_UNJUDGED].tolist()]
        ratios = [
            near.ratio
            for near in sample
            if len(near.places) and near.distances[0] <= self._judged[near.places[0]].distances[-1]
        ]
        return np.array(ratios), len(unjudged) * len(ratios) / max(len(sample), 1)


def _excesses(judged: Sequence[Neighbourhood], sampled: Floats) -> list[Excess]:
    """Where the unjudged textures' ratios are more common than growth explains.

    However many textures like the judged ones are added, a quarter of them fall in each quartile
    of the judged ones' ratios. Copies fill the lowest, and junk the highest.
    """
    if not len(sampled):
        return []
    usual = np.array([each.ratio for each in judged])
    lower, upper = np.quantile(usual, [0.25, 0.75]).tolist()
    by_chance = 3 * math.sqrt(0.25 * 0.75 * (1 / len(usual) + 1 / len(sampled)))
    excesses = []
    for low, high in [(0.0, lower), (upper, 1.0)]:
        expected, found = (np.mean((low <= each) & (each <= high)) for each in (usual, sampled))
        if found > expected + by_chance:
            excesses.append(Excess(low, high, float(expected / found)))
    return excesses


def _copy_reach(judged: Sequence[Neighbourhood], growth: float) -> float:
    """Shorter where growth alone brings textures close, as it does in few dimensions.

    The number within a distance grows as its power of the dimension, which is estimated from the
    judged textures (Levina and Bickel 2004).
    """
    logarithms = [
        np.log(each.distances[-1] / each.distances[:-1]).mean()
        for each in judged
        if each.distances[0] > 0
    ]
    if not logarithms:
        return COPY_REACH
    one_over_dimension = float(np.median(logarithms))
    return min(COPY_REACH, math.pow(CHANCE_COPIES / (PROXIES * growth), one_over_dimension))


def _distances_from(
    snapshot: Snapshot, ranker: Ranker, key: int, keys: NDArray[np.int64]
) -> Floats:
    """One row of `Ranker.distances`. Infinite for a texture that the ranker cannot find."""
    held = [snapshot.index(feature).contains([key])[0] for feature in ranker.features]
    total = np.full(len(keys), 0.0 if any(held) else np.inf)
    terms = zip(ranker.weights.items(), ranker.factors(snapshot), held, strict=True)
    for (feature, weight), factor, is_held in terms:
        index = snapshot.index(feature)
        distances = index.distances_to(index.vector(key), keys) if is_held else np.nan
        total += np.nan_to_num(factor * distances, nan=weight)
    return total
