"""The file of full rows: records that are only ever appended, each with a checksum.

A record is four header words (checksum, size, and a 64-bit label), then `size` words. The first
record holds the layout. After it, a row's label is its key, and rows are numbered by *slot* in the
order they were written. A removal has the label -1 - slot. Whatever a crash leaves, the records
before the first bad checksum are a state that the index once had.
"""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np

from texsim_indexes.growing_file import GrowingFile
from texsim_indexes.layout import Integers, Layout, Words, joined
from texsim_numerics.compiling import inlined, kernel
from texsim_numerics.vectors import METRICS

FORMAT = 0x7E5_0002  # the first record's label: raise it when records change
HEADER = 4
NOTHING: Words = np.empty(0, np.int32)


class Journal:
    """A record's *start* is where its words begin in `file.words`, after the header."""

    def __init__(self, path: Path, layout: Layout, end: int) -> None:
        self.layout = layout
        self.file = GrowingFile(path, end)

    @classmethod
    def create(cls, path: Path, layout: Layout) -> Self:
        path.unlink(missing_ok=True)  # not truncated: a search may still be reading it
        journal = cls(path, layout, 0)
        fields = np.array([METRICS.index(layout.metric), layout.sparse, layout.length], np.int32)
        journal.append(np.array([FORMAT]), [fields])
        return journal

    @classmethod
    def replay(cls, path: Path) -> tuple[Self, Integers, Integers]:
        """The journal, cut before its first bad record, and its records' labels and starts."""
        words = np.memmap(path, np.int32, "r", shape=path.stat().st_size // 4)
        labels, starts, end = _sound_records(np.asarray(words))
        if len(labels) == 0 or labels[0] != FORMAT:
            raise ValueError(f"{path} is not a journal that this version can read")
        metric, sparse, length = words[HEADER : HEADER + 3].tolist()
        journal = cls(path, Layout(METRICS[metric], bool(sparse), length), end)
        return journal, labels[1:], starts[1:]

    def append(self, labels: Integers, payloads: Sequence[Words]) -> Integers:
        """Write records and return their starts. On OSError none of them is written."""
        if len(labels) == 0:
            return labels
        headers = np.empty((len(labels), HEADER), np.int32)
        headers[:, 1] = sizes = np.array([len(payload) for payload in payloads])
        headers[:, 2], headers[:, 3] = labels, labels >> 32
        starts: Integers = np.cumsum(sizes + HEADER) - sizes
        records = joined(chain.from_iterable(zip(headers, payloads, strict=True)))
        offset = self.file.end
        _seal(records, starts, offset)
        self.file.append(records)
        return starts + offset


@inlined
def row_at(words: Words, start: int) -> Words:
    return words[start : start + words[start - HEADER + 1]]


@kernel
def _checksum(words: Words, start: int, position: int) -> np.int32:
    """Hash a record and its position in the file. It runs at the speed of memory."""
    covered = words[start - HEADER + 1 : start + words[start - HEADER + 1]]
    total = np.uint64(position)
    for i in range(len(covered)):
        salt = np.uint32(np.uint32(i + 1) * np.uint32(0x9E3779B1))
        total += np.uint64(np.uint32(np.uint32(covered[i]) ^ salt)) * np.uint64(salt)
    return np.int32((total * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32))


@kernel
def _seal(records: Words, starts: Integers, offset: int) -> None:
    for start in starts:
        records[start - HEADER] = _checksum(records, start, start + offset)


@kernel
def _sound_records(words: Words) -> tuple[Integers, Integers, int]:
    labels, starts, end = [], [], 0
    while end + HEADER <= len(words):
        start, size = end + HEADER, words[end + 1]
        if not 0 <= size <= len(words) - start or words[end] != _checksum(words, start, start):
            break
        labels.append((np.int64(words[end + 3]) << 32) | (words[end + 2] & 0xFFFFFFFF))
        starts.append(start)
        end = start + size
    return np.array(labels), np.array(starts), end
