"""The embedded store: one SQLite file, used by one process."""

import json
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Container, Hashable, Mapping, Sequence
from itertools import groupby, islice
from pathlib import Path
from typing import cast

import numpy as np

from texsim_server.stores.protocol import Changes, Keys, Row, Write
from texsim_server.stores.sqlite.database import Database

REMEMBERED_CHANGES = 20_000
STEP = 500  # textures a transaction in bulk deletions, so that other writes get their turn
ROW_BYTES = 256  # about what a row and its index entries take beside their content

# Lists go in and come out as JSON. A result of one row costs one release of the GIL, not one a row.
_AS_ROWS = "SELECT json_group_array(json_array(key, id, digest, byte_count, json(metadata))) FROM"
_LISTED = "(SELECT value FROM json_each(?))"
_RECORD = "scope = ? AND kind = ? AND name = ?"


class SqliteStore:
    """See `Store` for what each method promises."""

    shared = False

    def __init__(self, path: Path) -> None:
        self._db = Database(path)
        # No other process writes, so the history of changes and the leases can live in memory.
        self._histories: dict[str, _History] = {}
        self._in_order = threading.Lock()
        self._leaving: frozenset[int] = frozenset()  # the keys that the write under way removes
        self._leases: dict[str, tuple[str, float]] = {}
        self._leasing = threading.Lock()

    def record(self, scope: str, kind: str, name: str) -> bytes | None:
        query = f"SELECT value FROM records WHERE {_RECORD}"
        return cast(bytes | None, self._db.value(query, scope, kind, name))

    def record_names(self, scope: str, kind: str) -> list[str]:
        query = "SELECT name FROM records WHERE scope = ? AND kind = ? ORDER BY name"
        return [name for (name,) in self._db.rows(query, scope, kind)]

    def record_kinds(self, scope: str) -> list[str]:
        query = "SELECT DISTINCT kind FROM records WHERE scope = ? ORDER BY kind"
        return [kind for (kind,) in self._db.rows(query, scope)]

    def put_record(self, scope: str, kind: str, name: str, value: bytes) -> None:
        # Deleting a collection starts with an empty record.
        put = "REPLACE INTO records VALUES (?, ?, ?, ?)"
        self._db.change(put, scope, kind, name, value, size=len(value) or None)

    def swap_record(self, scope: str, kind: str, name: str, old: bytes | None, new: bytes) -> bool:
        if old is None:
            insert = "INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?)"
            return self._db.change(insert, scope, kind, name, new, size=len(new)) == 1
        # This is how an operation reports that the disk is full.
        update = f"UPDATE records SET value = ? WHERE {_RECORD} AND value = ?"
        return self._db.change(update, new, scope, kind, name, old, size=None) == 1

    def delete_record(self, scope: str, kind: str, name: str) -> bool:
        delete = f"DELETE FROM records WHERE {_RECORD}"
        return self._db.change(delete, scope, kind, name, size=None) == 1

    def put_textures(self, scope: str, writes: Sequence[Write]) -> list[int | None]:
        with self._in_order:
            stored = self.rows_by_id(scope, [write.row.id for write in writes])
            current = {id: row.key for id, row in stored.items()}
            previous = []
            last: dict[str, Write] = {}
            for write in writes:
                previous.append(current.get(write.row.id))
                if previous[-1] != write.row.key:
                    current[write.row.id] = write.row.key
                    last[write.row.id] = write
            new = [w for id, w in last.items() if id not in stored or stored[id].key != w.row.key]
            old = [stored[write.row.id].key for write in new if write.row.id in stored]
            self._exchange(scope, old, new)
        return previous

    def delete_textures(self, scope: str, ids: Sequence[str]) -> list[bool]:
        with self._in_order:
            stored = self.rows_by_id(scope, ids)
            self._exchange(scope, [row.key for row in stored.values()], [])
        return [stored.pop(id, None) is not None for id in ids]

    def _exchange(self, scope: str, old: Sequence[int], new: Sequence[Write]) -> None:
        if not old and not new:
            return

        def exchange(writer: sqlite3.Connection) -> None:
            delete = f"DELETE FROM textures WHERE scope = ? AND key IN {_LISTED}"
            writer.execute(delete, (scope, json.dumps(old)))
            _insert(writer, scope, new)

        self._leaving = frozenset(old)
        try:
            self._db.write(exchange, sum(map(_size_of, new)) if new else None)
            self._history(scope).note(old, [write.row.key for write in new])
        finally:
            self._leaving = frozenset()

    def _await_history(self, keys: Sequence[int], found: Container[int]) -> None:
        """Whoever sees that a key has gone will ask `changes` what replaced it."""
        if (leaving := self._leaving) and any(k in leaving and k not in found for k in keys):
            with self._in_order:
                pass

    def rows_by_id(self, scope: str, ids: Sequence[str]) -> dict[str, Row]:
        # SQLite cuts JSON text at a null character, which no id has.
        listed = json.dumps([id for id in ids if "\0" not in id])
        rows = self._rows(f"textures WHERE scope = ? AND id IN {_LISTED}", scope, listed)
        return {row.id: row for row in rows}

    def rows_by_key(self, scope: str, keys: Sequence[int]) -> dict[int, Row]:
        rows = self._rows(f"textures WHERE scope = ? AND key IN {_LISTED}", scope, json.dumps(keys))
        found = {row.key: row for row in rows}
        self._await_history(keys, found)
        return found

    def list_rows(self, scope: str, after: str, limit: int) -> list[Row]:
        page = "(SELECT * FROM textures WHERE scope = ? AND id > ? ORDER BY id LIMIT ?)"
        return sorted(self._rows(page, scope, after, limit), key=lambda row: row.id)

    def _rows(self, source: str, *arguments: object) -> list[Row]:
        listed = json.loads(self._db.value(f"{_AS_ROWS} {source}", *arguments))
        return [Row(*fields) for fields in listed]

    def count(self, scope: str) -> int:
        return self._db.value("SELECT textures FROM counts WHERE scope = ?", scope) or 0

    def keys(self, scope: str) -> Keys:
        return self._keys("textures WHERE scope = ?", scope)

    def keys_labelled(self, scope: str, label: str, value: str) -> Keys:
        return self._keys("labels WHERE scope = ? AND label = ? AND value = ?", scope, label, value)

    def _keys(self, source: str, *arguments: object) -> Keys:
        listed = self._db.value(f"SELECT group_concat(key) FROM {source}", *arguments)
        return np.fromstring(listed or "", np.int64, sep=",")

    def original(self, scope: str, key: int) -> bytes | None:
        query = "SELECT content FROM textures NATURAL JOIN originals WHERE scope = ? AND key = ?"
        return cast(bytes | None, self._db.value(query, scope, key))

    def vectors(self, scope: str, identity: str, keys: Sequence[int]) -> dict[int, bytes]:
        query = f"""
            SELECT key, content FROM textures CROSS JOIN vectors USING (texture)
            WHERE scope = ? AND identity = ? AND key IN {_LISTED}
        """
        found = dict(self._db.rows(query, scope, identity, json.dumps(keys)))
        self._await_history(keys, found)
        return found

    def put_vectors(self, scope: str, identity: str, vectors: Mapping[int, bytes]) -> None:
        put = "REPLACE INTO vectors SELECT texture, ?, ? FROM textures WHERE scope = ? AND key = ?"
        rows = [(identity, content, scope, key) for key, content in vectors.items()]
        size = sum(ROW_BYTES + len(content) for content in vectors.values())
        self._db.write(lambda writer: writer.executemany(put, rows), size)

    def keep_vectors(self, scope: str, identities: Sequence[str]) -> None:
        query = f"""
            SELECT vectors.rowid FROM textures CROSS JOIN vectors USING (texture)
            WHERE scope = ? AND identity NOT IN {_LISTED}
        """
        kept = json.dumps(identities)
        unwanted = [rowid for (rowid,) in self._db.rows(query, scope, kept)]
        # SQLite may have given a row's number to another since, so the conditions are repeated.
        delete = f"""
            DELETE FROM vectors WHERE rowid IN {_LISTED} AND identity NOT IN {_LISTED}
            AND (SELECT scope FROM textures WHERE texture = vectors.texture) = ?
        """
        for start in range(0, len(unwanted), STEP):
            part = json.dumps(unwanted[start : start + STEP])
            self._db.change(delete, part, kept, scope, size=None)

    def _history(self, scope: str) -> "_History":
        return self._histories.get(scope) or self._histories.setdefault(scope, _History())

    def cursor(self, scope: str) -> Hashable:
        return self._history(scope).position

    def changes(self, scope: str, cursor: Hashable) -> Changes | None:
        return self._history(scope).since(cast(int, cursor))

    def drop_scope(self, scope: str) -> None:
        while rows := self.list_rows(scope, "", STEP):
            self.delete_textures(scope, [row.id for row in rows])
        self._db.change("DELETE FROM records WHERE scope = ?", scope, size=None)
        self._db.change("DELETE FROM counts WHERE scope = ? AND textures = 0", scope, size=None)
        self._histories.pop(scope, None)

    def lease(self, name: str, holder: str, seconds: float) -> bool:
        with self._leasing:
            owner, until = self._leases.get(name, (holder, 0.0))
            if owner != holder and until > time.monotonic():
                return False
            self._leases[name] = (holder, time.monotonic() + seconds)
            return True

    def close(self) -> None:
        self._db.close()


def _size_of(write: Write) -> int:
    text = sum(len(key) + len(value) for key, value in write.row.metadata.items())
    return ROW_BYTES + 2 * text + write.row.byte_count + sum(map(len, write.vectors.values()))


def _insert(writer: sqlite3.Connection, scope: str, writes: Sequence[Write]) -> None:
    (first,) = writer.execute("SELECT coalesce(max(texture), 0) + 1 FROM textures").fetchone()
    textures, originals, vectors = [], [], []
    for texture, write in enumerate(writes, first):
        row = write.row
        metadata = json.dumps(row.metadata, ensure_ascii=False) if row.metadata else "{}"
        textures.append((texture, scope, row.key, row.id, row.digest, row.byte_count, metadata))
        if write.original is not None:
            originals.append((texture, write.original))
        vectors += [(texture, *entry) for entry in write.vectors.items()]
    _insert_all(writer, "textures", textures)
    _insert_all(writer, "originals", originals)
    _insert_all(writer, "vectors", vectors)


def _insert_all(writer: sqlite3.Connection, table: str, rows: Sequence[Sequence[object]]) -> None:
    """Many rows a statement: each statement takes the GIL back, which stalls searches."""
    step = 64
    parts = (rows[start : start + step] for start in range(0, len(rows), step))
    for count, alike in groupby(parts, len):
        slots = ", ".join([f"({', '.join('?' * len(rows[0]))})"] * count)
        values = ([value for row in part for value in row] for part in alike)
        writer.executemany(f"INSERT INTO {table} VALUES {slots}", values)


class _History:
    """The latest keys to come and go in one scope."""

    def __init__(self) -> None:
        self.position = 0
        self._events: deque[tuple[int, bool]] = deque(maxlen=REMEMBERED_CHANGES)
        self._lock = threading.Lock()

    def note(self, removed: Sequence[int], added: Sequence[int]) -> None:
        with self._lock:
            self._events.extend((key, False) for key in removed)
            self._events.extend((key, True) for key in added)
            self.position += len(removed) + len(added)

    def since(self, position: int) -> Changes | None:
        with self._lock:
            count = self.position - position
            if not 0 <= count <= len(self._events):
                return None
            latest = list(islice(reversed(self._events), count))
            return Changes(self.position, dict(reversed(latest)))
