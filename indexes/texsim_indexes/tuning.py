"""Measuring recall, and finding the least effort that reaches the target."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from texsim_indexes.fitting import Checkpoint
from texsim_indexes.layout import Integers
from texsim_indexes.metrics import Distances
from texsim_indexes.snapshot import TUNED_N, Effort, Selection, Snapshot

TARGET = 0.996
PATIENCES = (3.0, 4.0, 6.0, 8.0, 12.0, 16.0, 32.0)
LEAST_PROBES = 16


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


def recall(snapshot: Snapshot, trials: Iterable[Trial], n: int) -> float:
    """The share of true neighbours that the default search finds. A tied row is as good."""
    rows, right, total = snapshot.rows, 0, 0
    for case in trials:
        if len(case.truth):
            found = snapshot.search(rows.row(case.slot), n, Selection.of(rows, None, case.hidden))
            right += int(np.count_nonzero(found.distances[:n] <= case.truth[-1]))
            total += len(case.truth)
    return right / total if total else 1.0


def sampled_recall(
    snapshot: Snapshot, slots: Integers, n: int, checkpoint: Checkpoint = lambda: None
) -> float:
    trials = []
    for slot in slots:
        checkpoint()
        trials.append(trial(snapshot, slot, n, snapshot.rows.keys[[slot]]))
    return recall(snapshot, trials, n)


def tuned(snapshot: Snapshot, checkpoint: Checkpoint) -> Snapshot:
    """The snapshot with the least effort that reaches the target, or exact if none does."""
    rows, cells = snapshot.rows, snapshot.cells
    samples = 160 if rows.live_words < 4096 * rows.live else 80
    trials = []
    for slot in np.random.default_rng(1).permutation(np.flatnonzero(rows.alive))[:samples]:
        checkpoint()
        trials.append(trial(snapshot, slot, TUNED_N, _family(snapshot, slot)))

    def first_good(efforts: Sequence[Effort], target: float) -> Effort | None:
        for effort in efforts:
            checkpoint()
            if recall(replace(snapshot, effort=effort), trials, TUNED_N) >= target:
                return effort
        return None

    probes = 0
    if cells:
        ladder = [round(LEAST_PROBES * 2 ** (step / 2)) for step in range(16)]
        efforts = [Effort(6.0, count) for count in ladder if count <= cells.count / 4]
        probes = (first_good(efforts, TARGET) or Effort(0.0)).probes
    effort = first_good([Effort(patience, probes) for patience in PATIENCES], TARGET)
    return replace(snapshot, cells=cells if probes else None, effort=effort)


def _family(snapshot: Snapshot, slot: int) -> Integers:
    """The keys of a row, its nearest few and any near copies.

    A stored row often has close relatives in the index, and a user's query may have none. Hiding
    them makes a trial as hard as such a query.
    """
    rows = snapshot.rows
    quick = replace(snapshot, effort=Effort(1.0, LEAST_PROBES // 2))
    near = quick.search(rows.row(slot), 200, Selection.of(rows, None, None))
    radius = max(near.distances[: TUNED_N + 1][-1], near.distances[-1] / 2)
    return np.append(near.keys[near.distances <= radius], rows.keys[slot])
