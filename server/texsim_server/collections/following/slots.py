"""Which of a table's versions each slot of an index holds, so that a filter needs no look-ups."""

import weakref
from dataclasses import dataclass

import numpy as np

from texsim_indexes.rows import Rows
from texsim_server.collections.following.columns import Integers
from texsim_server.collections.following.table import Table


@dataclass(frozen=True)
class _Known:
    history: object  # of the table
    length: int
    versions: Integers


_by_journal: weakref.WeakKeyDictionary[object, _Known] = weakref.WeakKeyDictionary()


def versions_of_slots(table: Table, rows: Rows) -> Integers:
    """Meaningless for a slot that is not alive. After a write, only its changes are looked up."""
    known = _by_journal.get(rows.journal)
    versions = np.zeros(len(rows.keys), np.int64)
    first_version = 0
    if known and _is_earlier(known, table, rows):
        first_version, first_slot = known.length, len(known.versions)
        versions[:first_slot] = known.versions
        # A texture can get its vector later than its version.
        added = first_slot + np.flatnonzero(rows.alive[first_slot:])
        versions[added] = table.versions_of(map(table.id_of, rows.keys[added].tolist()))
    changed = first_version + np.flatnonzero(table.current[first_version:])
    slots = rows.slots(table.keys_of(changed))
    versions[slots[slots >= 0]] = changed[slots >= 0]
    _by_journal[rows.journal] = _Known(table.history, table.length, versions)
    return versions


def _is_earlier(known: _Known, table: Table, rows: Rows) -> bool:
    fits = known.length <= table.length and len(known.versions) <= len(rows.keys)
    return known.history is table.history and fits
