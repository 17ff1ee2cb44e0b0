"""G (Fagin, Kumar and Sivakumar, 2003) and M (Bar-Ilan, Mat-Hassan and Levene, 2006).

Over the union of two top-N lists, where a texture missing from a list has rank N + 1:

    G = 1 - sum |r - r'| / (N (N + 1))
    M = 1 - sum |1/r - 1/r'| / (2 sum_{i=1..N} (1/i - 1/(N + 1)))

Since |x - y| = x + y - 2 min(x, y), each is `sum min(w(r), w(r')) / sum w(r')` for a weight w
that falls to 0 at rank N + 1. That form also holds when people's list r' is shorter than N.
"""

from collections.abc import Callable

import numpy as np

from texsim_evaluation.judgements import Floats, Integers
from texsim_evaluation.rankings import Rankings


def g_measure(rankings: Rankings, n: int) -> Floats:
    return _weighted_overlap(rankings, n, lambda rank, depth: depth + 1.0 - rank)


def m_measure(rankings: Rankings, n: int) -> Floats:
    return _weighted_overlap(rankings, n, lambda rank, depth: 1 / rank - 1 / (depth + 1))


def _weighted_overlap(
    rankings: Rankings, n: int, weight: Callable[[Integers, Integers], Floats]
) -> Floats:
    depth = rankings.depth(n)
    length = np.minimum(depth, rankings.people.listed)
    machine, people = rankings.machine_rank[:n], rankings.people_rank[:, :n]
    in_both = rankings.retrieved[:, :n] & (people <= length)
    shared = np.sum(weight(np.maximum(machine, people), depth), axis=1, where=in_both)
    possible = np.sum(weight(machine, depth), axis=1, where=machine <= length)
    scores: Floats = shared / possible
    return scores
