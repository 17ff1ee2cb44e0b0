"""The measures of information retrieval. `Rankings.relevant` says what counts as a hit."""

import numpy as np

from texsim_evaluation.judgements import Floats, Integers
from texsim_evaluation.rankings import Rankings


def precision(rankings: Rankings, n: int) -> Floats:
    """Hits in the top N, over N."""
    return _hits(rankings, n) / rankings.depth(n)[:, 0]


def recall(rankings: Rankings, n: int) -> Floats:
    """Hits in the top N, over the number of relevant textures."""
    scores: Floats = _hits(rankings, n) / rankings.relevant(n).sum(axis=1)
    return scores


def normalised_precision(rankings: Rankings, n: int) -> Floats:
    """Rocchio's 1 - sum (log r_i - log i) / log C(candidates, relevant)."""
    return _between_worst_and_best(rankings, n, np.log(rankings.machine_rank))


def normalised_recall(rankings: Rankings, n: int) -> Floats:
    """Rocchio's 1 - sum (r_i - i) / (relevant (candidates - relevant)): the area under the ROC."""
    return _between_worst_and_best(rankings, n, rankings.machine_rank.astype(np.float64))


def average_precision(rankings: Rankings, n: int) -> Floats:
    """The mean, over the relevant textures, of the precision at each one's rank."""
    relevant = rankings.relevant(n)
    queries, places = np.nonzero(relevant)
    found = np.arange(len(queries)) - np.searchsorted(queries, queries) + 1
    scores: Floats = np.bincount(queries, found / (places + 1), len(relevant)) / relevant.sum(1)
    return scores


def ndcg(rankings: Rankings, n: int) -> Floats:
    """sum gain / log2(rank + 1) over the top N, as a share of the best possible.

    A texture's gain is its similarity less the least in the query's row.
    """
    similarity = rankings.people.similarity
    gains = np.nan_to_num(similarity - np.fmin.reduce(similarity, axis=1, keepdims=True))
    discounts = 1 / np.log2(rankings.machine_rank[:n] + 1)
    found = np.take_along_axis(gains, rankings.order[:, :n], axis=1) * rankings.retrieved[:, :n]
    best = -np.sort(-gains, axis=1)[:, :n]
    scores: Floats = (found @ discounts) / (best @ discounts)
    return scores


def _hits(rankings: Rankings, n: int) -> Integers:
    hits: Integers = (rankings.relevant(n)[:, :n] & rankings.retrieved[:, :n]).sum(axis=1)
    return hits


def _between_worst_and_best(rankings: Rankings, n: int, cost_of_rank: Floats) -> Floats:
    relevant = rankings.relevant(n)
    count, candidates = relevant.sum(axis=1), rankings.people.candidates[:, 0]
    total = np.concatenate([[0], np.cumsum(cost_of_rank)])
    best, worst = total[count], total[candidates] - total[candidates - count]
    return np.where(count < candidates, (worst - relevant @ cost_of_rank) / (worst - best), np.nan)
