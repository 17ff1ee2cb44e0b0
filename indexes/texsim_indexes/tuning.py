"""Measuring recall, and finding the least effort that reaches the target."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from texsim_indexes.fitting import Checkpoint
from texsim_indexes.layout import Integers
from texsim_indexes.metrics import Distances
from texsim_indexes.snapshot import TUNED_N, Effort, Selection, Snapshot

TARGET = 0.995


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


def recall(snapshot: Snapshot, trials: Iterable[Trial], n: int, checkpoint: Checkpoint) -> float:
    """The share of true neighbours that the default search finds. A tied row is as good."""
    rows, right, total = snapshot.rows, 0, 0
    for case in trials:
        checkpoint()
        if len(case.truth):
            found = snapshot.search(rows.row(case.slot), n, Selection.of(rows, None, case.hidden))
            right += int(np.count_nonzero(found.distances[:n] <= case.truth[-1]))
            total += len(case.truth)
    return right / total if total else 1.0


def sampled_recall(
    snapshot: Snapshot, slots: Integers, n: int, checkpoint: Checkpoint = lambda: None
) -> float:
    trials = (trial(snapshot, slot, n, snapshot.rows.keys[[slot]]) for slot in slots)
    return recall(snapshot, trials, n, checkpoint)


def tuned(snapshot: Snapshot, checkpoint: Checkpoint) -> Snapshot:
    """The snapshot with the least effort that reaches the target, or exact if none does."""
    rows = snapshot.rows
    samples = 160 if rows.live_words < 4096 * rows.live else 80
    trials = []
    for slot in np.random.default_rng(1).permutation(np.flatnonzero(rows.alive))[:samples]:
        checkpoint()
        trials.append(trial(snapshot, slot, TUNED_N, _family(snapshot, slot)))

    for attempt in ladder(snapshot):
        if recall(attempt, trials, TUNED_N, checkpoint) >= TARGET:
            return attempt
    return replace(snapshot, cells=None)


def ladder(snapshot: Snapshot) -> Iterator[Snapshot]:
    """Ways to search, cheapest first."""
    if cells := snapshot.cells:
        for rung in range(16):
            probes = round(16 * 2 ** (rung / 2))
            if cells.count / 32 <= probes <= cells.count / 4:
                yield replace(snapshot, effort=Effort(round(3 * 1.2**rung, 1), probes))
    for patience in (3.0, 4.0, 6.0, 8.0, 12.0, 16.0, 32.0):
        yield replace(snapshot, cells=None, effort=Effort(patience))


def _family(snapshot: Snapshot, slot: int) -> Integers:
    """The keys of a row, of the nearest two-thousandth of the index, and of any near copies.

    A stored row often has close relatives in the index, such as other crops of its image, and a
    user's query may have none. Hiding them makes a trial as hard as such a query.
    """
    rows = snapshot.rows
    nearest = max(rows.live // 2000, TUNED_N)
    quick = replace(snapshot, effort=Effort(patience=1.0, probes=8))
    near = quick.search(rows.row(slot), nearest + 200, Selection.of(rows, None, None))
    radius = max(near.distances[: nearest + 1][-1], near.distances[-1] / 2)
    return np.append(near.keys[near.distances <= radius], rows.keys[slot])
