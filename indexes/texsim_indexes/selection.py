"""The rows that a filtered search may return."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from texsim_indexes.layout import Integers, Mask
from texsim_indexes.rows import Rows


class Selection:
    """A set of keys, prepared by `Snapshot.select` for any number of searches. It never changes."""

    def __init__(self, rows: Rows, allowed: Mask) -> None:
        self.rows, self.allowed = rows, allowed
        self._count = int(np.count_nonzero(allowed))
        self._latest: Selection | None = None

    @classmethod
    def of(cls, rows: Rows, keys: ArrayLike) -> "Selection":
        return cls(rows, np.zeros(len(rows.keys), bool)).changed(keys)

    def __len__(self) -> int:
        return self._count

    @cached_property
    def slots(self) -> Integers:
        return np.flatnonzero(self.allowed)

    @cached_property
    def bitmap(self) -> NDArray[np.uint8]:
        return np.packbits(self.allowed, bitorder="little")

    def changed(self, added: ArrayLike = (), dropped: ArrayLike = ()) -> "Selection":
        allowed = np.append(self.allowed, False)  # the extra place takes absent keys' -1
        allowed[self.rows.slots(added)] = True
        allowed[self.rows.slots(dropped)] = False
        return Selection(self.rows, allowed[:-1])

    def over(self, rows: Rows) -> "Selection":
        """The same keys among other rows, such as those that a compaction leaves."""
        if rows is self.rows:
            return self
        latest = self._latest
        if latest is None or latest.rows is not rows:
            latest = self._latest = Selection.of(rows, self.rows.keys[self.allowed])
        return latest
