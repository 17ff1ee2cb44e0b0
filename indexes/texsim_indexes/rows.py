"""The rows of an index at one moment.

Each change makes a new `Rows`, so a search needs no lock. Successive ones share buffers, which are
written only past the end of what the earlier ones see.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from texsim_indexes.journal import HEADER, NOTHING, Journal, row_at
from texsim_indexes.layout import Integers, Layout, Words
from texsim_numerics.compiling import inlined, kernel
from texsim_numerics.vectors import Vector

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Rows:
    """`keys`, `starts` and `alive` go by slot. A removed row keeps its slot."""

    journal: Journal
    keys: Integers
    starts: Integers
    alive: Mask
    table: Words  # an open-addressed hash table of slots: a dict takes ten times the memory
    live: int  # rows not removed
    live_words: int

    @classmethod
    def create(cls, path: Path, layout: Layout) -> Self:
        return cls._empty(Journal.create(path, layout))

    @classmethod
    def load(cls, path: Path) -> Self:
        journal, labels, starts = Journal.replay(path)
        added = labels >= 0
        rows = cls._empty(journal)._with(labels[added], starts[added])._less(-1 - labels[~added])
        # A key is here twice if a full disk kept its removal out of the file and it came back.
        return rows._less(
            np.flatnonzero(rows.alive & (rows.slots(rows.keys) != np.arange(len(rows.keys))))
        )

    @property
    def layout(self) -> Layout:
        return self.journal.layout

    @property
    def words(self) -> Words:
        return self.journal.file.words

    @property
    def changes(self) -> int:
        """How many rows have been added or removed."""
        return 2 * len(self.keys) - self.live

    def slots(self, keys: ArrayLike) -> Integers:
        """Each key's slot, or -1 if it is absent."""
        return _find(self.table, self.keys, self.alive, np.array(keys, np.int64))

    def row(self, slot: int) -> Words:
        start = self.starts[slot]
        return self.words[start : start + self.words[start - HEADER + 1]]

    def vector(self, slot: int) -> Vector:
        return self.layout.unpack(self.row(slot))

    def checksums(self, count: int) -> Words:
        return self.words[self.starts[:count] - HEADER]

    def changed(self, removed_keys: ArrayLike, keys: Integers, rows: Sequence[Words]) -> Self:
        """Write a change. Removing an absent key or adding a present one does nothing."""
        removed = self.slots(removed_keys)
        removed = np.unique(removed[removed >= 0])
        rest = self._less(removed)
        firsts = np.sort(np.unique(keys, return_index=True)[1])
        new = firsts[rest.slots(keys[firsts]) < 0]
        if len(new) == 0:
            with suppress(OSError):  # removing is how a full disk is cured, so it must not fail
                self.journal.append(-1 - removed, [NOTHING] * len(removed))
            return rest
        labels = np.concatenate([-1 - removed, keys[new]])
        starts = self.journal.append(labels, [NOTHING] * len(removed) + [rows[i] for i in new])
        return rest._with(keys[new], starts[len(removed) :])

    @classmethod
    def _empty(cls, journal: Journal) -> Self:
        none = np.empty(0, np.int64)
        return cls(journal, none, none, np.empty(0, bool), np.full(16, -1, np.int32), 0, 0)

    def _with(self, keys: Integers, starts: Integers) -> Self:
        all_keys = extended(self.keys, keys)
        table, first = self.table, len(self.keys)
        if 1.5 * len(all_keys) > len(table):
            table, first = np.full(2 << int(0.75 * len(all_keys)).bit_length(), -1, np.int32), 0
        _enter(table, all_keys, first)
        return replace(
            self,
            keys=all_keys,
            starts=extended(self.starts, starts),
            alive=extended(self.alive, np.ones(len(keys), bool)),
            table=table,
            live=self.live + len(keys),
            live_words=self.live_words + _record_words(self.words, starts),
        )

    def _less(self, slots: Integers) -> Self:
        if len(slots) == 0:
            return self
        alive = self.alive.copy()
        alive[slots] = False
        words = self.live_words - _record_words(self.words, self.starts[slots])
        return replace(self, alive=alive, live=self.live - len(slots), live_words=words)


def extended(array: NDArray[Any], more: NDArray[Any]) -> NDArray[Any]:
    """`array` and then `more`, in the spare room that an earlier call left if there is enough."""
    used, needed = len(array), len(array) + len(more)
    buffer = array.base
    if not isinstance(buffer, np.ndarray) or buffer.ndim != array.ndim or len(buffer) < needed:
        buffer = np.empty((2 * needed, *array.shape[1:]), array.dtype)
        buffer[:used] = array
    buffer[used:needed] = more
    return buffer[:needed]


@kernel
def _record_words(words: Words, starts: Integers) -> int:
    total = 0
    for start in starts:
        total += HEADER + len(row_at(words, start))
    return total


@inlined
def _home(key: np.int64, table: Words) -> np.int64:
    mixed = np.uint64(key ^ (key >> 32)) * np.uint64(0x9E3779B97F4A7C15)
    return np.int64(mixed >> np.uint64(32)) & (len(table) - 1)


@kernel
def _enter(table: Words, keys: Integers, first: int) -> None:
    for slot in range(first, len(keys)):
        place = _home(keys[slot], table)
        while table[place] >= 0:
            place = (place + 1) & (len(table) - 1)
        table[place] = slot


@kernel
def _find(table: Words, keys: Integers, alive: Mask, wanted: Integers) -> Integers:
    slots = np.empty(len(wanted), np.int64)
    for i, key in enumerate(wanted):
        place = _home(key, table)
        slot = table[place]
        while slot >= 0 and not (slot < len(keys) and keys[slot] == key and alive[slot]):
            place = (place + 1) & (len(table) - 1)
            slot = table[place]
        slots[i] = slot
    return slots
