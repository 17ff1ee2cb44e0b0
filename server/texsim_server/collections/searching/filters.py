"""Conditions on ids and metadata -> the textures that they admit."""

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from texsim.conditions import checked_number
from texsim.errors import InvalidArgument
from texsim.numerals import number_in
from texsim.v1.textures import Condition, Operator
from texsim_server.collections.following.columns import Mask, Numbers
from texsim_server.collections.following.table import Table
from texsim_server.collections.metadata import nfc, values_of
from texsim_server.serving import limits
from texsim_server.serving.cancellation import checkpoint
from texsim_server.stores.protocol import Metadata

Filter = tuple[Condition, ...]  # hashable, so that a snapshot can remember what it selects

ON_IDS = (Operator.ID_STARTS_WITH, Operator.ID_CONTAINS)
LOWER_LIMITS = (Operator.ABOVE, Operator.AT_LEAST)
COMPARISONS: dict[Operator, Callable[[Any, float], Any]] = {
    Operator.BELOW: operator.lt,
    Operator.AT_MOST: operator.le,
    Operator.ABOVE: operator.gt,
    Operator.AT_LEAST: operator.ge,
}


def checked_filter(conditions: Sequence[Condition]) -> Filter:
    limits.check_count(conditions, "conditions", limits.MAX_CONDITIONS)
    limits.check_count([v for c in conditions for v in c.values], "values in conditions")
    on_ids = [v for c in conditions if c.operator in ON_IDS for v in c.values]
    limits.check_count(on_ids, "parts of ids", limits.MAX_ID_PARTS)
    for condition in conditions:
        _check(condition)
    return tuple(replace(c, key=nfc(c.key), values=tuple(map(nfc, c.values))) for c in conditions)


def _check(condition: Condition) -> None:
    key, values = condition.key, condition.values
    if condition.operator in ON_IDS:
        if key or not values or not all(values):
            raise InvalidArgument("a condition on ids needs some text to look for, and no key")
    elif condition.operator is Operator.PRESENT:
        if values or not key:
            raise InvalidArgument("a condition on presence needs a key, and no value")
    elif not (key and values):
        raise InvalidArgument("a condition needs a key and at least one value")
    elif condition.operator in COMPARISONS:
        checked_number("|".join(values), key)


def passing(table: Table, where: Filter) -> Mask:
    """The versions, current or not, for which every condition holds."""
    mask = np.ones(table.length, bool)
    for condition in where:
        checkpoint()
        mask &= ~_tested(table, condition) if condition.negate else _tested(table, condition)
    return mask


def _tested(table: Table, condition: Condition) -> Mask:
    if condition.operator in ON_IDS:
        return _tested_ids(table.ids(), condition)
    column = table.column(condition.key)
    if condition.operator is Operator.PRESENT:
        return column.owners()
    if condition.operator is Operator.EQUALS:
        return column.owners(column.among(condition.values))
    return column.owners(compared(column.numbers(), condition))


def _tested_ids(ids: Sequence[str], condition: Condition) -> Mask:
    if condition.operator is Operator.ID_STARTS_WITH:
        starts = tuple(condition.values)
        return np.array([id.startswith(starts) for id in ids], bool)
    folded = list(map(str.casefold, ids))
    found = np.zeros(len(ids), bool)
    for part in map(str.casefold, condition.values):
        found |= np.array([part in id for id in folded], bool)
    return found


def compared(numbers: Numbers, condition: Condition) -> Mask:
    limit = checked_number(condition.values[0], condition.key)
    passed: Mask = COMPARISONS[condition.operator](numbers, limit)
    return passed


def matches(id: str, metadata: Metadata, where: Filter) -> bool:
    """As `passing`, for one texture."""
    return all(_holds(id, metadata, condition) != condition.negate for condition in where)


def _holds(id: str, metadata: Metadata, condition: Condition) -> bool:
    if condition.operator in ON_IDS:
        return bool(_tested_ids([id], condition)[0])
    values = values_of(metadata.get(condition.key, ()))
    if condition.operator is Operator.PRESENT:
        return bool(values)
    if condition.operator is Operator.EQUALS:
        return any(value in condition.values for value in values)
    return bool(compared(np.array(list(map(number_in, values)), float), condition).any())


def unknown_keys(table: Table, where: Filter, others: Iterable[str] = ()) -> list[str]:
    """Those that no texture has, of a filter's keys and of `others`."""
    names = dict.fromkeys([*(condition.key for condition in where), *others])
    return [name for name in names if name and not table.has_key(name)]
