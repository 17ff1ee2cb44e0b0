"""What an index builds in the background, and when."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from texsim_indexes.journal import Journal
from texsim_indexes.layout import Integers
from texsim_indexes.rows import NO_KEYS, Rows
from texsim_indexes.searcher import TUNED_N, Searcher
from texsim_indexes.tuning import Checkpoint, sampled_recall, tuned

MOST_CODES_SCANNED = 16_000


def needs_compaction(rows: Rows) -> bool:
    removed = len(rows.keys) - rows.count
    return removed > rows.count and removed * rows.words_a_row > 1 << 18


def needs_training(searcher: Searcher) -> bool:
    """Whether the rows have become too many to scan, or have doubled since training."""
    rows = searcher.rows
    return rows.count >= searcher.exact_below and len(rows.keys) >= 2 * searcher.trained_at


def needs_extension(searcher: Searcher) -> bool:
    """Whether scanning the rows newer than the inverted file has begun to slow searches."""
    file = searcher.inverted_file
    return file is not None and len(searcher.rows.keys) - file.end > 512 + file.end // 512


def has_poor_recall(searcher: Searcher, first: int, checkpoint: Checkpoint) -> bool:
    """Whether searches miss the neighbours of rows from slot `first` on."""
    slots = first + np.flatnonzero(searcher.rows.alive[first:])
    slots = np.random.default_rng(first).permutation(slots)
    is_suspect = sampled_recall(searcher, slots[:24], TUNED_N, checkpoint) < 0.99
    return is_suspect and sampled_recall(searcher, slots[:128], TUNED_N, checkpoint) < 0.985


def trained(rows: Rows, checkpoint: Checkpoint) -> Searcher:
    """The fastest way to search these rows."""
    searcher = Searcher(rows)
    if rows.count < searcher.exact_below:
        return searcher
    if rows.layout.needs_kernels:
        from texsim_indexes.compiled.fitting import fit_codes

        searcher = replace(searcher, codes=fit_codes(rows, checkpoint))
    if searcher.codes is None or rows.count > MOST_CODES_SCANNED:
        from texsim_indexes.inverted_file import InvertedFile

        file = InvertedFile.train(searcher.points, rows.alive, checkpoint)
        searcher = replace(searcher, inverted_file=file)
    return tuned(replace(searcher, trained_at=len(rows.keys)), checkpoint)


def compacted(rows: Rows, path: Path, checkpoint: Checkpoint) -> Rows:
    """The rows that are not removed, copied to a new journal."""
    empty = Rows.of(Journal(path, rows.layout))
    return _copied(rows, np.flatnonzero(rows.alive), empty, checkpoint)


def caught_up(searcher: Searcher, before: Rows, now: Rows, checkpoint: Checkpoint) -> Searcher:
    """A searcher that was built from `before`, with the changes made since."""
    rows = now
    if searcher.rows.journal is not now.journal:
        known = len(before.keys)
        rows = searcher.rows.changed(before.keys[before.alive & ~now.alive[:known]], NO_KEYS, [])
        rows = _copied(now, known + np.flatnonzero(now.alive[known:]), rows, checkpoint)
    codes = searcher.codes and searcher.codes.extended(rows, checkpoint)
    return replace(searcher, rows=rows, codes=codes)


def _copied(source: Rows, slots: Integers, target: Rows, checkpoint: Checkpoint) -> Rows:
    step = min(1 + (1 << 22) // (1 + source.words_a_row), 4096)
    for first in range(0, len(slots), step):
        checkpoint()
        batch = slots[first : first + step]
        target = target.changed(NO_KEYS, source.keys[batch], [source.row(slot) for slot in batch])
    return target
