"""Metadata conditions -> the keys that a search may return."""

import threading
from collections import OrderedDict
from collections.abc import Hashable, Mapping, Sequence
from functools import reduce

import numpy as np

from texsim.errors import InvalidArgument
from texsim.v1.textures import Condition
from texsim_server.serving import limits
from texsim_server.stores.protocol import Keys, Store

CACHED_LABELS = 256
MAX_PATCH = 2000  # beyond this many new textures, asking the store again is quicker


def check_conditions(conditions: Sequence[Condition]) -> None:
    limits.check_count(conditions, "conditions", limits.MAX_CONDITIONS)
    limits.check_count([v for c in conditions for v in c.values], "values in conditions")
    if not all(c.key and c.values for c in conditions):
        raise InvalidArgument("a condition needs a key and at least one value")


def meets(metadata: Mapping[str, str], conditions: Sequence[Condition]) -> bool:
    return all((metadata.get(c.key) in c.values) != c.negate for c in conditions)


class Labels:
    """Remembers which keys carry the metadata entries that were asked for lately."""

    def __init__(self, store: Store, scope: str) -> None:
        self._store = store
        self._scope = scope
        self._cache: OrderedDict[tuple[str, str], tuple[Hashable, Keys]] = OrderedDict()
        self._lock = threading.Lock()

    def select(self, conditions: Sequence[Condition]) -> tuple[Keys | None, Keys | None]:
        """The keys to keep to, and the keys to leave out. Either may include deleted ones."""
        if not conditions:
            return None, None
        now = self._store.cursor(self._scope)
        wanted = [self._matching(c, now) for c in conditions if not c.negate]
        unwanted = [self._matching(c, now) for c in conditions if c.negate]
        return (
            reduce(lambda a, b: a[np.isin(a, b)], wanted) if wanted else None,
            np.concatenate(unwanted) if unwanted else None,
        )

    def _matching(self, condition: Condition, now: Hashable) -> Keys:
        parts = [self._labelled(condition.key, value, now) for value in set(condition.values)]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def _labelled(self, label: str, value: str, now: Hashable) -> Keys:
        cursor, keys = self._cache.get((label, value), (None, None))
        if keys is None or cursor != now:
            keys = None if keys is None else self._patched(keys, cursor, label, value)
            if keys is None:
                keys = self._store.keys_labelled(self._scope, label, value)
        with self._lock:
            self._cache[label, value] = (now, keys)
            self._cache.move_to_end((label, value))
            if len(self._cache) > CACHED_LABELS:
                self._cache.popitem(last=False)
        return keys

    def _patched(self, keys: Keys, cursor: Hashable, label: str, value: str) -> Keys | None:
        changes = self._store.changes(self._scope, cursor)
        if changes is None or len(changes.present) > MAX_PATCH:
            return None
        touched = list(changes.present)
        rows = self._store.rows_by_key(self._scope, touched)
        matching = [key for key, row in rows.items() if row.metadata.get(label) == value]
        return np.concatenate([keys[~np.isin(keys, touched)], np.array(matching, np.int64)])
