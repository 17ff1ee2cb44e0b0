"""Timing searches and scoring their answers."""

import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from texsim_indexes import Index

N = 10
ROUNDS = 5
RECALL = 0.99  # at which systems are compared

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
            f"  {name:<52}{1000 * seconds[name]:9.3f} ms{1 / seconds[name]:9.1f} /s"
            f"   recall@{N} {recall(found, truth):.4f} over {min(len(found), len(truth))} queries"
        )
    return seconds


def search_of(index: Index, **options: Any) -> Search:
    return lambda query: index.search([query], N, **options)[0].keys


def quickest(
    ladders: Iterable[Mapping[str, Search]],
    queries: Sequence[Any],
    truth: Sequence[Collection[Any]],
    wanted: float = RECALL,
) -> dict[str, tuple[Search, Sequence[Any]]]:
    """A system's entry in a race: its quickest setting that reaches a recall, or else its best.

    Each ladder lists settings by rising effort. They are tried on the race's own queries.
    """
    tried = []
    for ladder in ladders:
        for name, search in ladder.items():
            search(queries[0])
            start = time.process_time()
            reached = recall([search(query) for query in queries], truth)
            tried.append((-min(reached, wanted), time.process_time() - start, name, search))
            if reached >= wanted:
                break
    *_, name, search = min(tried, key=lambda trial: trial[:2])
    return {name: (search, queries)}


def recall(found: Sequence[Iterable[Any]], truth: Sequence[Collection[Any]]) -> float:
    pairs = zip(found, truth, strict=False)
    return float(np.mean([len(set(list(hits)[:N]) & set(right)) / N for hits, right in pairs]))


def report(what: str, ratio: float) -> None:
    print(f"  {what}: {ratio:.3g}")
