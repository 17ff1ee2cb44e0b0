"""The rows of an index at one moment.

Each change makes a new `Rows`, so a search needs no lock. Successive ones share buffers, which are
written only past the end of what the earlier ones see.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from texsim_indexes.journal import Journal, extended
from texsim_indexes.layout import Integers, Layout, Mask, Words
from texsim_numerics.vectors import Floats

SortedKeys = tuple[Integers, Integers]  # ascending keys, and the slot of each
NO_KEYS: Integers = np.empty(0, np.int64)
MOST_RECENT_KEYS = 1 << 14


@dataclass(frozen=True, eq=False)
class Rows:
    """`keys`, `starts`, `alive` and `squared_norms` go by slot. A removed row keeps its slot."""

    journal: Journal
    keys: Integers
    starts: Integers  # where each row begins in `words`, and then where the last one ends
    alive: Mask
    squared_norms: Floats  # empty if the layout needs kernels
    # Keys are found by binary search, in a tenth of a dict's memory. A write copies only `recent`.
    older: SortedKeys = NO_KEYS, NO_KEYS
    recent: SortedKeys = NO_KEYS, NO_KEYS

    @classmethod
    def of(cls, journal: Journal, changes: Integers = NO_KEYS) -> Self:
        """The rows that these changes left in the journal."""
        labels, sizes = changes.reshape(-1, 2).T
        empty = cls(journal, NO_KEYS, np.zeros(1, np.int64), np.ones(0, bool), np.ones(0, "f"))
        added = labels >= 0
        return empty._with(labels[added], sizes[added])._without(-1 - labels[~added])

    @property
    def layout(self) -> Layout:
        return self.journal.layout

    @property
    def words(self) -> Words:
        return self.journal.words

    @cached_property
    def matrix(self) -> Floats:
        """Dense rows, by slot."""
        return _matrix(self.journal, 0, len(self.keys))

    @cached_property
    def count(self) -> int:
        """How many rows are not removed."""
        return int(np.count_nonzero(self.alive))

    @property
    def changes(self) -> int:
        """How many rows have been added or removed."""
        return 2 * len(self.keys) - self.count

    @property
    def words_a_row(self) -> int:
        return int(self.starts[-1]) // max(len(self.keys), 1)

    def slots(self, keys: ArrayLike) -> Integers:
        """Each key's slot, or -1 if it is absent."""
        wanted = np.asarray(keys, np.int64)
        found = np.full(len(wanted), -1)
        for sorted_keys, sorted_slots in (self.older, self.recent):
            if len(sorted_keys):
                # Of a key that was removed and added again, the last is the newest.
                places = sorted_keys.searchsorted(wanted, "right") - 1
                slots = sorted_slots[places]
                np.copyto(found, slots, where=(sorted_keys[places] == wanted) & self.alive[slots])
        return found

    def slot(self, key: int) -> int:
        """As `slots` for one key, in a fifth of the time. Raises KeyError if it is absent."""
        for sorted_keys, sorted_slots in (self.recent, self.older):
            place = int(sorted_keys.searchsorted(key, "right")) - 1
            if place >= 0 and sorted_keys.item(place) == key:
                slot: int = sorted_slots.item(place)
                if self.alive.item(slot):
                    return slot
        raise KeyError(key)

    def row(self, slot: int) -> Words:
        return self.words[self.starts[slot] : self.starts[slot + 1]]

    def changed(self, removed_keys: ArrayLike, keys: Integers, rows: Sequence[Words]) -> Self:
        """Write a change. Removing an absent key or adding a present one does nothing."""
        removed = self.slots(removed_keys)
        removed = removed[removed >= 0]
        rest = self._without(removed)
        firsts = np.sort(np.unique(keys, return_index=True)[1])
        new = firsts[rest.slots(keys[firsts]) < 0]
        if len(removed) == len(new) == 0:
            return self
        sizes = np.array([len(rows[i]) for i in new], np.int64)
        changes = np.column_stack([np.r_[-1 - removed, keys[new]], np.r_[0 * removed, sizes]])
        # Unlike np.concatenate, a join does not drop the GIL for each row, which stalls searches.
        self.journal.append(changes, b"".join([rows[i].data for i in new]))
        return rest._with(keys[new], sizes)

    def _with(self, keys: Integers, sizes: Integers) -> Self:
        first, end = len(self.keys), len(self.keys) + len(keys)
        order = keys.argsort(kind="stable")
        older, recent = self.older, _merged(self.recent, (keys[order], first + order))
        if len(recent[0]) > MOST_RECENT_KEYS:
            older, recent = _merged(older, recent), (NO_KEYS, NO_KEYS)
        squared_norms = self.squared_norms
        if not self.layout.needs_kernels:
            added = _matrix(self.journal, first, end)
            squared_norms = extended(squared_norms, np.einsum("ij,ij->i", added, added))
        return replace(
            self,
            keys=extended(self.keys, keys),
            starts=extended(self.starts, self.starts[-1] + sizes.cumsum()),
            alive=extended(self.alive, np.ones(len(keys), bool)),
            squared_norms=squared_norms,
            older=older,
            recent=recent,
        )

    def _without(self, slots: Integers) -> Self:
        if len(slots) == 0:
            return self
        alive = self.alive.copy()
        alive[slots] = False
        return replace(self, alive=alive)


def _matrix(journal: Journal, first: int, end: int) -> Floats:
    length = journal.layout.length
    return journal.words[first * length : end * length].view(np.float32).reshape(-1, length)


def _merged(earlier: SortedKeys, later: SortedKeys) -> SortedKeys:
    if len(earlier[0]) == 0:
        return later
    places = earlier[0].searchsorted(later[0], "right")
    return np.insert(earlier[0], places, later[0]), np.insert(earlier[1], places, later[1])
