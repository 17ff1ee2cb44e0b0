"""Whether unjudged textures crowd people's choices out of real searches.

Any growth pushes judged textures out of a top 10, so what matters is what takes their places.
An unjudged hit earns what people said of the judged textures nearest to it, unless it is a near
copy, or is of a kind that is far more common among unjudged textures than among judged ones.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from texsim_evaluation.judgements import Floats
from texsim_evaluation.rankings import Mask, People
from texsim_server.collections.ranking import Ranker
from texsim_server.collections.snapshot import Snapshot
from texsim_server.quality.judged import Judged
from texsim_server.serving.cancellation import checkpoint

KEPT_HITS, COPIED_HITS, UNJUDGED_HITS = "kept-hits", "copied-hits", "unjudged-hits"
DEPTH = 10
MAX_QUERIES, MAX_UNJUDGED = 300, 400  # sampled; keys are hashes, so the lowest are a fair sample
PROXIES = 3  # the judged textures that speak for an unjudged one
COPY_REACH = 0.4  # of the distance from the query to its third judged neighbour


@dataclass(frozen=True)
class Crowding:
    readings: dict[str, float]
    error: float = 0  # the standard error of kept-hits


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


def measure_crowding(judged: Judged, ranker: Ranker, served: Floats) -> Crowding:
    """`served` holds the ranker's distances between the judged textures."""
    searches = _Searches(judged, ranker, served)
    outcomes = [searches.outcome(*query) for query in searches.queries()]
    if not outcomes:
        return Crowding({})
    alone, found, copied, unjudged = np.array(outcomes).T
    readings = {COPIED_HITS: float(copied.mean()), UNJUDGED_HITS: float(unjudged.mean())}
    if not alone.any():
        return Crowding(readings)
    kept = float(found.sum() / alone.sum())
    error = math.sqrt(np.sum((found - kept * alone) ** 2)) / float(alone.sum())
    return Crowding({KEPT_HITS: min(kept, 1.0)} | readings, error)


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
        self._excesses = self._find_excesses()

    def queries(self) -> list[tuple[int, Mask]]:
        """Each one's place, and people's choices for it: their top 10, or its whole class."""
        is_whole = np.all(
            [self._snapshot.index(f).contains(self._keys) for f in self._ranker.features], axis=0
        )
        queries = []
        for place in filter(is_whole.__getitem__, np.argsort(self._keys).tolist()):
            people = People.of(self._similarity, np.array([place]))
            if people.has_preference[0]:
                queries.append((place, people.ahead[0] < min(DEPTH, people.listed[0, 0])))
            if len(queries) == MAX_QUERIES:
                break
        return queries

    def outcome(self, query: int, is_chosen: Mask) -> tuple[float, float, float, float]:
        """Good hits among judged textures and among all; the shares of copies and of unjudged."""
        checkpoint()
        key, neighbours = int(self._keys[query]), self._judged[query]
        hits = self._search(key)
        between = self._ranker.distances(self._snapshot, [key, *hits])
        good, copied, unjudged = 0.0, 0, 0
        for rank, hit in enumerate(hits, 1):
            if hit in self._places:
                good += is_chosen[self._places[hit]]
                continue
            unjudged += 1
            if between[rank, :rank].min() <= COPY_REACH * neighbours.scale:
                copied += 1
            else:
                near = self._neighbourhood(hit)
                proxies = near.places[near.places != query][:PROXIES]
                good += is_chosen[proxies].mean() * self._trust(near.ratio)
        return is_chosen[neighbours.places].sum(), good, copied / DEPTH, unjudged / DEPTH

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
        return min((t for low, high, t in self._excesses if low <= ratio <= high), default=1.0)

    def _find_excesses(self) -> list[tuple[float, float, float]]:
        """Ranges of ratios, each with the share of its unjudged textures that growth explains.

        However many textures like the judged ones are added, a quarter of them fall in each
        quartile of the judged ones' ratios. Copies fill the lowest, and junk the highest.
        """
        usual, sampled = np.array([each.ratio for each in self._judged]), self._unjudged_ratios()
        if not len(sampled):
            return []
        lower, upper = np.quantile(usual, [0.25, 0.75]).tolist()
        by_chance = 2 * math.sqrt(0.25 * 0.75 * (1 / len(usual) + 1 / len(sampled)))
        excesses = []
        for low, high in [(0.0, lower), (upper, 1.0)]:
            expected, found = (np.mean((low <= r) & (r <= high)) for r in (usual, sampled))
            if found > expected + by_chance:
                excesses.append((low, high, float(expected / found)))
        return excesses

    def _unjudged_ratios(self) -> Floats:
        """Of a sample, less those that are too far from any judged texture to be its hit."""
        unjudged = np.setdiff1d(self._snapshot.table.keys(), self._keys)[:MAX_UNJUDGED]
        sample = map(self._neighbourhood, unjudged.tolist())
        return np.array(
            [
                near.ratio
                for near in sample
                if len(near.places)
                and near.distances[0] <= self._judged[near.places[0]].distances[-1]
            ]
        )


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
