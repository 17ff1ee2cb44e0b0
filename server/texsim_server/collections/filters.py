"""Conditions on metadata -> the textures that a search may return."""

from collections.abc import Sequence

from texsim.errors import InvalidArgument
from texsim.v1.textures import Condition
from texsim_server.collections.metadata import nfc, values_of
from texsim_server.collections.table import Table
from texsim_server.serving import limits
from texsim_server.stores.protocol import Keys, Metadata

Filter = tuple[Condition, ...]  # hashable, so that a snapshot can remember what it selects


def checked_filter(conditions: Sequence[Condition]) -> Filter:
    limits.check_count(conditions, "conditions", limits.MAX_CONDITIONS)
    limits.check_count([v for c in conditions for v in c.values], "values in conditions")
    if not all(c.key and c.values for c in conditions):
        raise InvalidArgument("a condition needs a key and at least one value")
    return tuple(Condition(nfc(c.key), tuple(map(nfc, c.values)), c.negate) for c in conditions)


def matching_keys(table: Table, where: Filter) -> Keys:
    mask = table.current
    for condition in where:
        mask = mask & (table.having(condition.key, condition.values) != condition.negate)
    return table.keys(mask)


def matches(metadata: Metadata, where: Filter) -> bool:
    return all(
        any(value in c.values for value in values_of(metadata.get(c.key, ()))) != c.negate
        for c in where
    )
