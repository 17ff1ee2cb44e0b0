"""Measuring recall, and finding the least effort that reaches the target."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from texsim_indexes.layout import Distances, Integers, Words
from texsim_indexes.searcher import TUNED_N, Effort, Searcher

# Called between the steps of long work. It raises to stop that work.
Checkpoint = Callable[[], None]

TARGET = 0.992
MOST_MISSES = 3  # counted for one trial, so that one odd row does not make every search slow


@dataclass(frozen=True)
class Trial:
    """A stored row as a query, with the distances that an exact search finds for it."""

    query: Words
    hidden: Integers  # keys left out of the search
    truth: Distances

    def misses(self, searcher: Searcher) -> int:
        """How many true neighbours the default search lacks. A tie is as good as a true one."""
        if (n := len(self.truth)) == 0:
            return 0
        found = searcher.search(self.query, n, searcher.everything.changed(dropped=self.hidden))
        return n - int(np.count_nonzero(found.distances[:n] <= self.truth[-1]))


def sampled_recall(
    searcher: Searcher, slots: Integers, n: int, checkpoint: Checkpoint = lambda: None
) -> float:
    missed = total = 0
    for slot in slots if searcher.effort else ():
        checkpoint()
        query = searcher.rows.row(slot)
        truth = searcher.search(query, n + 1, searcher.everything, exact=True).distances[1 : n + 1]
        missed += Trial(query, searcher.rows.keys[[slot]], truth).misses(searcher)
        total += len(truth)
    return 1 - missed / max(total, 1)


def tuned(searcher: Searcher, checkpoint: Checkpoint) -> Searcher:
    """The searcher with the least effort that reaches the target, or exact if none does.

    A stored row often has close relatives in the index, such as other crops of its image, and a
    user's query may have none. So each row is tried with them and with them hidden.
    """
    rows = searcher.rows
    samples = 160 if rows.words_a_row < 4096 else 80
    relatives = max(math.isqrt(rows.count) // 6, TUNED_N)
    with_relatives, without_relatives = [], []
    slots = np.random.default_rng(1).permutation(searcher.everything.slots)[:samples]
    for slot in slots:
        checkpoint()
        query = rows.row(slot)
        near = searcher.search(query, relatives + 200, searcher.everything, exact=True)
        with_relatives.append(Trial(query, rows.keys[[slot]], near.distances[1 : TUNED_N + 1]))
        related = near.distances <= max(near.distances[relatives], near.distances[-1] / 2)
        truth = near.distances[~related][:TUNED_N]
        without_relatives.append(Trial(query, near.keys[related], truth))
    for attempt in _attempts(searcher, slots, relatives):
        if all(_passes(attempt, kind, checkpoint) for kind in (without_relatives, with_relatives)):
            return attempt
    return replace(searcher, inverted_file=None)


def _attempts(searcher: Searcher, slots: Integers, n: int) -> Iterator[Searcher]:
    """Ways to search, cheapest first."""
    if file := searcher.inverted_file:
        points = file.transform(searcher.points(slots))
        for step in range(9):
            probes = min(round(40 * 2 ** (step / 2)), file.cells // 2)
            margins = [file.search(point, searcher.everything, probes, n, n)[1] for point in points]
            margin = float(np.quantile(margins, 0.05).clip(1, 1.6))
            candidates = 12 * probes if searcher.codes else 3 * probes
            yield replace(searcher, effort=Effort(3 * 1.15**step, probes, candidates, margin))
    if searcher.codes:
        for patience in (3.0, 4.0, 6.0, 8.0, 12.0, 16.0, 32.0):
            yield replace(searcher, inverted_file=None, effort=Effort(patience))


def _passes(searcher: Searcher, trials: Sequence[Trial], checkpoint: Checkpoint) -> bool:
    allowance = (1 - TARGET) * TUNED_N * len(trials)
    for trial in trials:
        checkpoint()
        allowance -= min(trial.misses(searcher), MOST_MISSES)
        if allowance < 0:
            return False
    return True
