"""The one reader of a collection's change log. It keeps the table and the indexes in step."""

import logging
import threading
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import ExitStack

import numpy as np

from texsim.errors import Cancelled
from texsim_features import Vector
from texsim_server.collections.features import StoredFeature, sources_of
from texsim_server.collections.following.snapshot import Snapshot
from texsim_server.collections.following.table import DELETED, Table
from texsim_server.collections.originals import Originals
from texsim_server.serving.admission import long_wait
from texsim_server.serving.cancellation import checkpoint, holding
from texsim_server.stores.protocol import Keys, Page, Store, to_json

LOG_STEP = 500  # textures
LOG_READS = 4  # for one snapshot, so that endless deletions cannot hold up a search
EXTRACTION_STEP = 64
LOAD_BYTES = 16 * 2**20
FEW_EXTRACTIONS = 8  # so few may hold up writes while an index joins

# Reports a stage, how much of it is done, and out of how much. Raises if the work is cancelled.
Progress = Callable[[str, int, int], None]

log = logging.getLogger(__name__)


class Follower:
    """Nothing is loaded until a snapshot is asked for, and then only the indexes that it names."""

    def __init__(self, store: Store, scope: str, originals: Originals) -> None:
        self._store = store
        self._scope = scope
        self._originals = originals
        self._snapshot: Snapshot | None = None  # None while it is not known to be up to date
        self._lock = threading.Lock()  # over the three below
        self._cursor: Hashable = None
        self._table = Table()
        self._followed: list[StoredFeature] = []

    def snapshot(
        self, features: Sequence[StoredFeature] = (), progress: Progress | None = None
    ) -> Snapshot:
        """With every write that has been acknowledged, and with these features' indexes."""
        store, snapshot = self._store, self._snapshot
        if snapshot is None or (store.shared and store.cursor(self._scope) != snapshot.cursor):
            with holding(self._lock):
                snapshot = self._advance()
        while absent := [feature for feature in features if feature not in snapshot.indexes]:
            if closed := [feature for feature in absent if feature.is_closed]:
                raise closed[0].removed()
            snapshot = self._open(absent, progress)
        return snapshot

    def catch_up(self) -> None:
        """A writer calls this before it answers, so that searches need not ask the store."""
        try:
            with self._lock:
                if self._cursor is not None:
                    self._advance()
        except Cancelled:
            pass  # the write is safe in the store, and the next search will catch up
        except Exception:
            log.exception("cannot follow the change log")

    def _advance(self) -> Snapshot:
        """Apply the log to its end, and swap in a snapshot. The caller holds the lock."""
        self._followed = _still_open(self._followed)
        try:
            # A texture that has gone may have been renamed, after the end of the log was read.
            for _ in range(LOG_READS if self._store.shared else 1):
                if not self._apply_log():
                    break
        except BaseException:
            self._snapshot = None
            raise
        indexes = {feature: feature.index.snapshot() for feature in _still_open(self._followed)}
        self._snapshot = Snapshot(self._cursor, self._table, indexes)
        return self._snapshot

    def _apply_log(self) -> bool:
        """Says whether any texture has gone."""
        store, scope = self._store, self._scope
        while self._cursor is None or (changes := store.changes(scope, self._cursor)) is None:
            self._load_table()
        ids = sorted(changes.ids)
        for start in range(0, len(ids), LOG_STEP):
            self._apply(ids[start : start + LOG_STEP])
        self._cursor = changes.cursor
        return any(self._table.key_of(id) is None for id in ids)

    def _load_table(self) -> None:
        cursor, table = self._store.cursor(self._scope), Table()
        for page in self._store.scan(self._scope):
            checkpoint()
            table = table.changed(page)
        self._cursor, self._table, self._followed = cursor, table, []

    def _apply(self, ids: Sequence[str]) -> None:
        """Bring these textures to their state in the store. It is safe to do so twice."""
        checkpoint()
        old_keys = {id: key for id in ids if (key := self._table.key_of(id)) is not None}
        rows = self._store.rows_by_id(self._scope, list(old_keys))
        rows = {id: row for id, row in rows.items() if row.key == old_keys[id]}
        new = [id for id in ids if id not in rows]
        textures = self._originals.with_vectors(sources_of(self._followed), new)
        rows |= {id: texture.row for id, texture in textures.items()}

        removed = [key for id, key in old_keys.items() if id not in rows or rows[id].key != key]
        for feature in list(self._followed):
            stored = {
                source.identity: {
                    t.row.key: t.vectors.get(source.identity) for t in textures.values()
                }
                for source in feature.sources
            }
            try:
                _change_index(feature, removed, feature.from_stored(stored))
            except Exception:
                log.exception("cannot update an index", extra={"feature": feature.name})
                self._followed.remove(feature)  # the next search by it opens it again
        new_keys = [rows[id].key if id in rows else DELETED for id in ids]
        metadata = [to_json(rows[id].metadata) if id in rows else "{}" for id in ids]
        self._table = self._table.changed(Page(new_keys, ids, metadata))

    def _open(self, features: Sequence[StoredFeature], progress: Progress | None) -> Snapshot:
        """Fill these indexes while writes go on, and then follow them."""
        with long_wait(), ExitStack() as locks:
            for feature in sorted(features, key=lambda feature: feature.identity):
                locks.enter_context(holding(feature.opening))
            snapshot = self.snapshot()
            features = [feature for feature in features if feature not in snapshot.indexes]
            while self._fill(features, snapshot.table, progress) > FEW_EXTRACTIONS:
                snapshot = self.snapshot()
            with holding(self._lock):
                features = [feature for feature in features if feature not in self._followed]
                if self._table is not snapshot.table:
                    self._fill(features, self._table, None)
                self._followed += features
                return self._advance()

    def _fill(
        self, features: Sequence[StoredFeature], table: Table, progress: Progress | None
    ) -> int:
        """Make these indexes hold the table's keys. Gives the number of images that it read."""
        for feature in features:
            index = feature.index.snapshot()
            if np.count_nonzero(index.contains(table.keys())) < len(index):
                _change_index(feature, np.setdiff1d(index.keys(), table.keys()).tolist(), {})
        keys = _unindexed(table.keys(), features).tolist()
        sources = {source.identity: source for source in sources_of(features)}
        start, step, extracted = 0, EXTRACTION_STEP, 0
        while start < len(keys):
            checkpoint()
            part = keys[start : start + step]
            stored = {name: self._store.vectors(self._scope, name, part) for name in sources}
            lacking = {
                name: source.extractor
                for name, source in sources.items()
                if source.extractor and len(stored[name]) < len(part)
            }
            ids = [table.id_of(k) for k in part if any(k not in stored[name] for name in lacking)]
            if progress:
                progress("extracting" if ids or extracted else "indexing", start, len(keys))
            start += len(part)
            extracted += self._originals.extract(list(lacking.values()), ids)
            stored |= {name: self._store.vectors(self._scope, name, part) for name in lacking}
            for feature in features:
                _change_index(feature, [], feature.from_stored(stored))
            size = sum(len(vector) for vectors in stored.values() for vector in vectors.values())
            fitting = min(LOAD_BYTES * len(part) // (size + 1), 2 * step, 4096)
            step = EXTRACTION_STEP if lacking else max(fitting, 16)
        return extracted


def _still_open(features: Sequence[StoredFeature]) -> list[StoredFeature]:
    """A feature can be dropped at any moment, and its index then ignores changes."""
    return [feature for feature in features if not feature.is_closed]


def _unindexed(keys: Keys, features: Sequence[StoredFeature]) -> Keys:
    """Those that one of these indexes lacks."""
    is_held = np.ones(len(keys), bool)
    for feature in features:
        is_held &= feature.index.snapshot().contains(keys)
    return keys[~is_held]


def _change_index(
    feature: StoredFeature, removed: Sequence[int], vectors: Mapping[int, Vector]
) -> None:
    if removed or vectors:
        feature.index.replace(removed, list(vectors), list(vectors.values()))
