"""The textures that a filter admits, in order of id."""

import bisect
from collections.abc import Sequence
from itertools import islice

from texsim.v1.textures import Condition
from texsim_server.collections.collection import Collection
from texsim_server.collections.searching.filters import checked_filter, matches, unknown_keys
from texsim_server.stores.protocol import Row


class Matching:
    """As they were at one moment."""

    def __init__(self, collection: Collection, conditions: Sequence[Condition]) -> None:
        self.collection = collection
        self.where = checked_filter(conditions)
        self._snapshot = collection.snapshot()
        self.table = self._snapshot.table
        self.versions = self._snapshot.matching(self.where)
        self.unknown_keys = unknown_keys(self.table, self.where)

    def ids(self) -> list[str]:
        def in_order() -> list[str]:
            return sorted(map(self.table.id_of, self.table.keys_of(self.versions).tolist()))

        return self._snapshot.cached(("ids", self.where), in_order)

    def rows(self, after: str, count: int) -> list[Row]:
        """From the store, less those that have gone or have stopped matching since."""
        ids = self.ids()
        remaining = (ids[place] for place in range(bisect.bisect(ids, after), len(ids)))
        rows: list[Row] = []
        while wanted := list(islice(remaining, count - len(rows))):
            stored = self.collection.rows_by_id(wanted)
            found = [stored[id] for id in wanted if id in stored]
            rows += [row for row in found if matches(row.id, row.metadata, self.where)]
        return rows
