"""All that a search reads: a collection's ids, metadata and indexes at one moment."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

import texsim_indexes
from texsim_server.collections.features import StoredFeature
from texsim_server.collections.following.columns import Integers
from texsim_server.collections.following.slots import versions_of_slots
from texsim_server.collections.following.table import Table
from texsim_server.collections.searching.filters import Filter, passing

MAX_CACHED = 32

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Each index holds the table's keys, less those that have no vector for its feature."""

    cursor: Hashable
    table: Table
    indexes: Mapping[StoredFeature, texsim_indexes.Snapshot]
    _cache: dict[Hashable, Any] = field(default_factory=dict)

    def index(self, feature: StoredFeature) -> texsim_indexes.Snapshot:
        return self.indexes[feature]

    def typical_distance(self, feature: StoredFeature) -> float:
        return self.cached(feature, lambda: feature.typical_distance(self.indexes[feature]))

    def selection(self, feature: StoredFeature, where: Filter) -> texsim_indexes.Selection | None:
        """The part of a feature's index that passes a filter. None stands for all of it."""
        if not where:
            return None
        return self.cached((feature, where), lambda: self._select(feature, where))

    def _select(self, feature: StoredFeature, where: Filter) -> texsim_indexes.Selection:
        table, rows = self.table, self.indexes[feature].searcher.rows
        if rows.count == 0:
            return texsim_indexes.Selection(rows, rows.alive)
        # Not by feature: compaction gives the same snapshot of an index other rows.
        versions = self.cached(rows, lambda: versions_of_slots(table, rows))
        return texsim_indexes.Selection(rows, passing(table, where)[versions] & rows.alive)

    def matching(self, where: Filter) -> Integers:
        """The current versions that pass a filter."""
        table = self.table
        return self.cached(where, lambda: np.flatnonzero(table.current & passing(table, where)))

    def cached(self, name: Hashable, compute: Callable[[], Result]) -> Result:
        """What `compute` derives from this snapshot, kept for the searches that follow."""
        result: Result | None = self._cache.get(name)
        if result is None:
            if len(self._cache) >= MAX_CACHED:
                self._cache.clear()
            result = self._cache[name] = compute()
        return result
