"""Timing searches and scoring their answers."""

import time
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

import numpy as np

N = 10
ROUNDS = 5

Search = Callable[[Any], Iterable[Any]]  # a query -> the ids of its hits


def race(
    searches: dict[str, tuple[Search, Sequence[Any]]],
    truth: Sequence[Collection[Any]],
    clock: Callable[[], float] = time.process_time,
) -> dict[str, float]:
    """Print and return each search's mean seconds a query, over its queries.

    The searches take turns, a fifth of their queries at a time, so that all meet the same machine.
    """
    seconds = dict.fromkeys(searches, 0.0)
    answers: dict[str, list[Iterable[Any]]] = {name: [] for name in searches}
    for turn in range(ROUNDS):
        for name, (search, queries) in searches.items():
            search(queries[-1 - turn])
            share = queries[len(queries) * turn // ROUNDS : len(queries) * (turn + 1) // ROUNDS]
            start = clock()
            answers[name] += [search(query) for query in share]
            seconds[name] += (clock() - start) / len(queries)
    for name, found in answers.items():
        print(
            f"  {name:<44}{1000 * seconds[name]:9.3f} ms{1 / seconds[name]:9.1f} /s"
            f"   recall@{N} {recall(found, truth):.4f} over {min(len(found), len(truth))} queries"
        )
    return seconds


def recall(found: Sequence[Iterable[Any]], truth: Sequence[Collection[Any]]) -> float:
    pairs = zip(found, truth, strict=False)
    return float(np.mean([len(set(list(hits)[:N]) & set(right)) / N for hits, right in pairs]))


def report(what: str, ratio: float) -> None:
    print(f"  {what}: {ratio:.3g}")
