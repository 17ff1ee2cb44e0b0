"""What an index builds in the background, and when."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from texsim_indexes.cells import Cells
from texsim_indexes.fitting import Checkpoint, encoded, fit_sketch
from texsim_indexes.layout import Integers
from texsim_indexes.rows import Rows
from texsim_indexes.snapshot import TUNED_N, Effort, Snapshot
from texsim_indexes.tuning import sampled_recall, tuned

SCANNED_WORDS = 4_000_000  # a plain scan of this many takes about a millisecond
SCANNED_ROWS = 2000  # with fewer, there is too little to fit a sketch to
CELL_ROWS = 16_000
COPIED_WORDS = 1 << 22  # between checkpoints
NO_KEYS: Integers = np.empty(0, np.int64)


def exact_below(rows: Rows) -> int:
    """How many rows of this size a plain scan can serve."""
    words_a_row = 32 + rows.live_words // max(rows.live, 1)  # 32: the cost of visiting a row
    return max(SCANNED_WORDS // words_a_row, SCANNED_ROWS)


def wasteful(rows: Rows) -> bool:
    """Whether removed rows take up most of the file."""
    return rows.journal.file.end - rows.live_words > max(rows.live_words, 1 << 18)


def outgrown(snapshot: Snapshot) -> bool:
    """Whether the rows need a first sketch, or have doubled since it was fitted."""
    rows = snapshot.rows
    if snapshot.sketch is None:
        return rows.live >= exact_below(rows)
    return len(rows.keys) >= 2 * snapshot.fitted_at


def cells_lag(snapshot: Snapshot) -> bool:
    """Whether scanning the rows newer than the cells has begun to slow searches."""
    cells = snapshot.cells
    return cells is not None and len(snapshot.rows.keys) - cells.end > 1024 + cells.end // 256


def drifted(snapshot: Snapshot, checkpoint: Checkpoint) -> bool:
    """Whether the newest rows fit the sketch far worse than the oldest, or recall has fallen."""
    alive = np.flatnonzero(snapshot.rows.alive)
    newest = alive[-(len(alive) // 8 + 1) :]
    return _misfit(snapshot, newest) or _missed(snapshot, newest, checkpoint)


def strayed(snapshot: Snapshot, first: int, checkpoint: Checkpoint) -> bool:
    """Whether the rows from slot `first` on fit the sketch so badly that searches miss them."""
    slots = first + np.flatnonzero(snapshot.rows.alive[first:])
    return _misfit(snapshot, slots) and _missed(snapshot, slots, checkpoint)


def _misfit(snapshot: Snapshot, slots: Integers) -> bool:
    if snapshot.sketch is None or len(slots) == 0:
        return False
    margins = snapshot.sketch.margins
    new, old = (
        np.quantile(part.sum(axis=1), 0.75)
        for part in (margins[slots], margins[: snapshot.fitted_at])
    )
    return bool(new > 1.6 * old)


def _missed(snapshot: Snapshot, slots: Integers, checkpoint: Checkpoint) -> bool:
    if snapshot.effort is None or len(slots) == 0:
        return False
    sample = np.random.default_rng(snapshot.rows.live).choice(slots, 24)
    return sampled_recall(snapshot, sample, TUNED_N, checkpoint) < 0.98


def built(rows: Rows, checkpoint: Checkpoint) -> Snapshot:
    """The fastest way to search these rows."""
    if rows.live < exact_below(rows):
        return Snapshot(rows)
    sketch = fit_sketch(rows, checkpoint)
    cells = Cells.fit(sketch, rows.alive, checkpoint) if rows.live >= CELL_ROWS else None
    snapshot = tuned(Snapshot(rows, sketch, cells, fitted_at=len(rows.keys)), checkpoint)
    return replace(snapshot, exact_below=exact_below(rows))


def degraded(rows: Rows) -> Snapshot:
    """A way to search these rows that misses many neighbours."""
    return Snapshot(rows, fit_sketch(rows, lambda: None, dimensions=1), effort=Effort(patience=1.0))


def compacted(rows: Rows, path: Path, checkpoint: Checkpoint) -> Rows:
    """The live rows, copied to a new file."""
    return _copied(rows, np.flatnonzero(rows.alive), Rows.create(path, rows.layout), checkpoint)


def caught_up(snapshot: Snapshot, before: Rows, now: Rows, checkpoint: Checkpoint) -> Snapshot:
    """A snapshot that was built from `before`, with the changes made since."""
    rows = now
    if snapshot.rows.journal is not now.journal:
        known = len(before.keys)
        rows = snapshot.rows.changed(before.keys[before.alive & ~now.alive[:known]], NO_KEYS, [])
        rows = _copied(now, known + np.flatnonzero(now.alive[known:]), rows, checkpoint)
    sketch = snapshot.sketch and encoded(snapshot.sketch, rows, checkpoint)
    return replace(snapshot, rows=rows, sketch=sketch)


def _copied(source: Rows, slots: Integers, target: Rows, checkpoint: Checkpoint) -> Rows:
    step = min(1 + COPIED_WORDS * source.live // max(source.live_words, 1), 4096)
    for first in range(0, len(slots), step):
        checkpoint()
        batch = slots[first : first + step]
        target = target.changed(NO_KEYS, source.keys[batch], [source.row(slot) for slot in batch])
    return target
