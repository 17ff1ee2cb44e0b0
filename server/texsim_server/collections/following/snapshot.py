"""All that a search reads: a collection's ids, metadata and indexes at one moment."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

import texsim_indexes
from texsim_indexes.rows import Rows
from texsim_server.collections.features import StoredFeature
from texsim_server.collections.following.columns import Integers, Mask, Numbers
from texsim_server.collections.following.slots import versions_of_slots
from texsim_server.collections.following.table import Table
from texsim_server.collections.searching.filters import (
    COMPARISONS,
    LOWER_LIMITS,
    Filter,
    compared,
    passing,
)
from texsim_server.serving.cancellation import checkpoint

MAX_CACHED = 32

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Each index holds the table's keys, less those that have no vector for its feature."""

    cursor: Hashable
    table: Table
    indexes: Mapping[StoredFeature, texsim_indexes.Snapshot]
    _cache: dict[Hashable, Any] = field(default_factory=dict)
    _by_slot: dict[Hashable, Any] = field(default_factory=dict)  # outlasts a run of new filters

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
        """Limits differ from search to search, so a range costs only one pass over the slots."""
        rows = self.indexes[feature].searcher.rows
        if rows.count == 0:
            return texsim_indexes.Selection(rows, rows.alive)
        ranges = [condition for condition in where if condition.operator in COMPARISONS]
        others = tuple(condition for condition in where if condition not in ranges)
        allowed = self._passing_slots(rows, others) if others else rows.alive
        for condition in ranges:
            checkpoint()
            numbers = self._extremes(rows, condition.key, condition.operator in LOWER_LIMITS)
            passed = compared(numbers, condition)
            allowed = allowed & (~passed if condition.negate else passed)
        return texsim_indexes.Selection(rows, allowed)

    def _passing_slots(self, rows: Rows, where: Filter) -> Mask:
        versions = self._versions(rows)
        return self.cached((rows, where), lambda: passing(self.table, where)[versions] & rows.alive)

    def _extremes(self, rows: Rows, key: str, greatest: bool) -> Numbers:
        column, versions = self.table.column(key), self._versions(rows)
        name = (rows, key, greatest)
        return _kept(self._by_slot, name, lambda: column.extremes(greatest)[versions])

    def _versions(self, rows: Rows) -> Integers:
        # Not by feature: compaction gives the same snapshot of an index other rows.
        return _kept(self._by_slot, rows, lambda: versions_of_slots(self.table, rows))

    def matching(self, where: Filter) -> Integers:
        """The current versions that pass a filter."""
        table = self.table
        return self.cached(where, lambda: np.flatnonzero(table.current & passing(table, where)))

    def cached(self, name: Hashable, compute: Callable[[], Result]) -> Result:
        """What `compute` derives from this snapshot, kept for the searches that follow."""
        return _kept(self._cache, name, compute)


def _kept(cache: dict[Hashable, Any], name: Hashable, compute: Callable[[], Result]) -> Result:
    result: Result | None = cache.get(name)
    if result is None:
        if len(cache) >= MAX_CACHED:
            cache.clear()
        result = cache[name] = compute()
    return result
