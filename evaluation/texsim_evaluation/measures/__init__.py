"""The measures by name. Each gives one score a query, and higher is always better."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from texsim_evaluation.judgements import Floats
from texsim_evaluation.measures import correlation, overlap, retrieval
from texsim_evaluation.rankings import People, Rankings, query_blocks


@dataclass(frozen=True)
class Measure:
    score: Callable[..., Floats]
    takes_n: bool = True
    needs_whole_ranking: bool = False
    chance: float | None = None  # where it is the same for every truth


MEASURES = {
    "g": Measure(overlap.g_measure),
    "m": Measure(overlap.m_measure),
    "precision": Measure(retrieval.precision),
    "recall": Measure(retrieval.recall),
    "ndcg": Measure(retrieval.ndcg),
    "map": Measure(retrieval.average_precision, needs_whole_ranking=True),
    "normalised-precision": Measure(retrieval.normalised_precision, needs_whole_ranking=True),
    "normalised-recall": Measure(retrieval.normalised_recall, needs_whole_ranking=True, chance=0.5),
    "spearman": Measure(correlation.spearman, False, needs_whole_ranking=True, chance=0),
    "kendall": Measure(correlation.kendall, False, needs_whole_ranking=True, chance=0),
    "footrule": Measure(correlation.footrule, False, needs_whole_ranking=True),
    "triplets": Measure(
        correlation.derived_triplet_agreement, False, needs_whole_ranking=True, chance=0.5
    ),
}


def measure_names(depths: Iterable[int]) -> list[str]:
    """Every measure of rankings, as `g@10` or `kendall`."""
    suffixes = [f"@{n}" for n in depths]
    return [
        name + suffix
        for name, measure in MEASURES.items()
        for suffix in (suffixes if measure.takes_n else [""])
    ]


def score_block(rankings: Rankings, name: str) -> Floats:
    """One measure for a block of queries; NaN for those it cannot be taken on."""
    kind, _, n = name.partition("@")
    measure = MEASURES[kind]
    with np.errstate(invalid="ignore", divide="ignore"):
        scores = measure.score(rankings, int(n)) if measure.takes_n else measure.score(rankings)
    usable = rankings.scorable & (rankings.complete | (not measure.needs_whole_ranking))
    return np.where(usable, scores, np.nan)


def query_scores(
    distances: NDArray[Any],
    similarity: NDArray[Any],
    names: Sequence[str],
    queries: ArrayLike | None = None,
) -> dict[str, Floats]:
    """Each named measure for each query; NaN where people ranked nothing for it.

    `similarity` is n x n. `distances` is too, or has just one row for each of `queries`, which
    are positions and default to all.
    """
    rows = np.arange(len(similarity)) if queries is None else np.asarray(queries, np.intp)
    if queries is not None and len(distances) == len(similarity):
        distances = distances[rows]
    scores = {name: np.empty(len(rows)) for name in names}
    for block in query_blocks(len(rows), len(similarity)):
        rankings = Rankings.of(People.of(similarity, rows[block]), distances[block])
        for name in names:
            scores[name][block] = score_block(rankings, name)
    return scores


def g_and_m(
    distances: NDArray[Any], similarity: NDArray[Any], n: int, queries: ArrayLike | None = None
) -> tuple[Floats, Floats]:
    """G and M at N for each query. The arguments are those of `query_scores`."""
    g, m = query_scores(distances, similarity, [f"g@{n}", f"m@{n}"], queries).values()
    return g, m
