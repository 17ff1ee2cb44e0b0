"""Measuring recall, and finding the least effort that reaches the target."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from texsim_indexes.fitting import Checkpoint
from texsim_indexes.layout import Integers
from texsim_indexes.metrics import Distances
from texsim_indexes.snapshot import TUNED_N, Effort, Selection, Snapshot

TARGET = 0.992
MOST_MISSES = 3  # counted for one trial, so that one odd row does not make every search slow


@dataclass(frozen=True)
class Trial:
    """A stored row as a query, with the distances that an exact search finds for it."""

    slot: int
    hidden: Integers  # keys left out of the search
    truth: Distances


def trial(snapshot: Snapshot, slot: int, n: int, hidden: Integers) -> Trial:
    rows = snapshot.rows
    found = snapshot.search(rows.row(slot), n, Selection.of(rows, None, hidden), exact=True)
    return Trial(slot, hidden, found.distances[:n])


def misses(snapshot: Snapshot, case: Trial) -> int:
    """How many true neighbours the default search lacks. A tied row is as good as a true one."""
    rows, n = snapshot.rows, len(case.truth)
    if n == 0:
        return 0
    found = snapshot.search(rows.row(case.slot), n, Selection.of(rows, None, case.hidden))
    return n - int(np.count_nonzero(found.distances[:n] <= case.truth[-1]))


def sampled_recall(
    snapshot: Snapshot, slots: Integers, n: int, checkpoint: Checkpoint = lambda: None
) -> float:
    missed = total = 0
    for slot in slots:
        checkpoint()
        case = trial(snapshot, slot, n, snapshot.rows.keys[[slot]])
        missed, total = missed + misses(snapshot, case), total + len(case.truth)
    return 1 - missed / max(total, 1)


def tuned(snapshot: Snapshot, checkpoint: Checkpoint) -> Snapshot:
    """The snapshot with the least effort that reaches the target, or exact if none does."""
    rows = snapshot.rows
    samples = 160 if rows.live_words < 4096 * rows.live else 80
    trials = []
    for slot in np.random.default_rng(1).permutation(np.flatnonzero(rows.alive))[:samples]:
        checkpoint()
        trials.append(trial(snapshot, slot, TUNED_N, _family(snapshot, slot)))
    # Relatives that the codes cannot see are harder to find than strangers, so try those too.
    related = []
    for case in trials[: samples // 2]:
        checkpoint()
        related.append(trial(snapshot, case.slot, TUNED_N, rows.keys[[case.slot]]))

    usual = np.quantile([case.truth.max(initial=0) for case in trials], 0.98)
    for attempt in ladder(snapshot, float(usual)):
        if _passes(attempt, trials, checkpoint) and _passes(attempt, related, checkpoint):
            return attempt
    return replace(snapshot, cells=None)


def ladder(snapshot: Snapshot, usual: float) -> Iterator[Snapshot]:
    """Ways to search, cheapest first."""
    if cells := snapshot.cells:
        for rung in range(14):
            probes = min(round(16 * 2 ** (rung / 2)), cells.count // 4)
            if probes >= 2.2 * cells.count**0.5:  # a margin against a lucky sample of trials
                yield replace(snapshot, effort=Effort(round(3 * 1.2**rung, 1), probes, usual))
    for patience in (3.0, 4.0, 6.0, 8.0, 12.0, 16.0, 32.0):
        yield replace(snapshot, cells=None, effort=Effort(patience))


def _passes(snapshot: Snapshot, trials: Sequence[Trial], checkpoint: Checkpoint) -> bool:
    allowance = (1 - TARGET) * TUNED_N * len(trials)
    for case in trials:
        checkpoint()
        allowance -= min(misses(snapshot, case), MOST_MISSES)
        if allowance < 0:
            return False
    return True


def _family(snapshot: Snapshot, slot: int) -> Integers:
    """The keys of a row, of its nearest rows (52 in 100,000), and of any near copies.

    A stored row often has close relatives in the index, such as other crops of its image, and a
    user's query may have none. Hiding them makes a trial as hard as such a query.
    """
    rows = snapshot.rows
    nearest = max(math.isqrt(rows.live) // 6, TUNED_N)
    quick = replace(snapshot, effort=Effort(patience=1.0, probes=8))
    near = quick.search(rows.row(slot), nearest + 200, Selection.of(rows, None, None))
    radius = max(near.distances[: nearest + 1][-1], near.distances[-1] / 2)
    return np.append(near.keys[near.distances <= radius], rows.keys[slot])
