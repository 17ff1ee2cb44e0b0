"""The embedded store: one SQLite file, used by one process."""

import json
import threading
import time
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import cast

from texsim_server.serving.cancellation import checkpoint
from texsim_server.stores.protocol import (
    Changes,
    Page,
    Row,
    SourceFile,
    StoredTexture,
    Write,
    to_json,
)
from texsim_server.stores.sqlite.database import Database
from texsim_server.stores.sqlite.writing import LISTED, apply_writes

STEP = 500  # textures a transaction in bulk deletions, so that other writes get their turn
SCAN_STEP = 2000
ROW_BYTES = 256  # about what a row and its index entries take beside their content

_ROWS = """
    SELECT json_group_array(
        json_array(key, id, digest, byte_count, json(metadata), json(source), revision)
    ) FROM
"""
_WITH_IDS = f"WHERE scope = ? AND id IN {LISTED}"
_PAGE = "(SELECT * FROM textures WHERE scope = ? AND id > ? ORDER BY id LIMIT ?)"
_RECORD = "scope = ? AND kind = ? AND name = ?"


class SqliteStore:
    """See `Store` for what each method promises."""

    shared = False

    def __init__(self, path: Path) -> None:
        self._db = Database(path)
        self._leases: dict[str, tuple[str, float]] = {}  # in memory, as no other process writes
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

    def write(self, scope: str, writes: Sequence[Write]) -> list[bool]:
        size = sum(map(_size_of, writes)) or None
        applied = self._db.write(lambda writer: apply_writes(writer, scope, writes), size)
        if any(write.original for write in writes):
            self._db.page_cache.release_growth()
        return applied

    def read(
        self, scope: str, ids: Sequence[str], identities: Sequence[str], originals: bool = False
    ) -> dict[str, StoredTexture]:
        if not identities and not originals:
            return {id: StoredTexture(row) for id, row in self.rows_by_id(scope, ids).items()}
        vectors_query = f"""
            SELECT id, identity, content FROM textures CROSS JOIN vectors USING (texture)
            {_WITH_IDS} AND identity IN {LISTED}
        """
        images_query = f"""
            SELECT id, content FROM textures CROSS JOIN originals USING (texture) {_WITH_IDS}
        """
        listed = _listed(ids)
        rows, contents, images = self._db.rows_at_once(
            [
                (f"{_ROWS} textures {_WITH_IDS}", scope, listed),
                (vectors_query, scope, listed, to_json(identities)),
                (images_query, scope, listed if originals else "[]"),
            ]
        )
        vectors: dict[str, dict[str, bytes]] = defaultdict(dict)
        for id, identity, content in contents:
            vectors[id][identity] = content
        image_of = dict(images).get
        return {r.id: StoredTexture(r, vectors[r.id], image_of(r.id)) for r in _parsed(rows[0][0])}

    def rows_by_id(self, scope: str, ids: Sequence[str]) -> dict[str, Row]:
        listed = self._db.value(f"{_ROWS} textures {_WITH_IDS}", scope, _listed(ids))
        return {row.id: row for row in _parsed(listed)}

    def list_rows(self, scope: str, after: str, limit: int) -> list[Row]:
        rows = _parsed(self._db.value(f"{_ROWS} {_PAGE}", scope, after, limit))
        return sorted(rows, key=lambda row: row.id)

    def scan(self, scope: str) -> Iterator[Page]:
        # Neither an id nor the JSON of metadata can hold a line feed.
        query = f"""
            SELECT max(id), json_group_array(key), group_concat(id, char(10)),
            group_concat(metadata, char(10)) FROM {_PAGE}
        """
        after = ""
        while True:
            ((after, keys, ids, metadata),) = self._db.rows(query, scope, after, SCAN_STEP)
            if after is None:
                return
            yield Page(json.loads(keys), ids.split("\n"), metadata.split("\n"))

    def count(self, scope: str) -> int:
        return self._db.value("SELECT textures FROM counts WHERE scope = ?", scope) or 0

    def vectors(self, scope: str, identity: str, keys: Sequence[int]) -> dict[int, bytes]:
        query = f"""
            SELECT key, content FROM textures CROSS JOIN vectors USING (texture)
            WHERE scope = ? AND identity = ? AND key IN {LISTED}
        """
        return dict(self._db.rows(query, scope, identity, json.dumps(keys)))

    def put_vectors(self, scope: str, identity: str, vectors: Mapping[int, bytes]) -> None:
        put = "REPLACE INTO vectors SELECT texture, ?, ? FROM textures WHERE scope = ? AND key = ?"
        rows = [(identity, content, scope, key) for key, content in vectors.items()]
        size = sum(ROW_BYTES + len(content) for content in vectors.values())
        self._db.write(lambda writer: writer.executemany(put, rows), size)

    def keep_vectors(self, scope: str, identities: Sequence[str]) -> None:
        query = f"""
            SELECT vectors.rowid FROM textures CROSS JOIN vectors USING (texture)
            WHERE scope = ? AND identity NOT IN {LISTED}
        """
        kept = json.dumps(identities)
        unwanted = [rowid for (rowid,) in self._db.rows(query, scope, kept)]
        # SQLite may have given a row's number to another since, so the conditions are repeated.
        delete = f"""
            DELETE FROM vectors WHERE rowid IN {LISTED} AND identity NOT IN {LISTED}
            AND (SELECT scope FROM textures WHERE texture = vectors.texture) = ?
        """
        for start in range(0, len(unwanted), STEP):
            part = json.dumps(unwanted[start : start + STEP])
            self._db.change(delete, part, kept, scope, size=None)

    def cursor(self, scope: str) -> Hashable:
        return self._db.value("SELECT max(position) FROM changes WHERE scope = ?", scope) or 0

    def changes(self, scope: str, cursor: Hashable) -> Changes | None:
        query = "SELECT position, ids FROM changes WHERE scope = ? AND position > ? ORDER BY 1"
        entries = self._db.rows(query, scope, cursor)
        if not entries:
            is_dropped = cursor != 0 and self.cursor(scope) == 0
            return None if is_dropped else Changes(cursor, set())
        if entries[0][0] - 1 != cursor:
            return None
        return Changes(entries[-1][0], {id for _, ids in entries for id in json.loads(ids)})

    def drop_scope(self, scope: str) -> None:
        delete = """
            DELETE FROM textures WHERE texture IN
            (SELECT texture FROM textures WHERE scope = ? ORDER BY id LIMIT ?)
        """
        while self._db.change(delete, scope, STEP, size=None):
            checkpoint()
        for table in ("records", "counts", "changes"):
            self._db.change(f"DELETE FROM {table} WHERE scope = ?", scope, size=None)

    def lease(self, name: str, holder: str, seconds: float) -> bool:
        with self._leasing:
            owner, until = self._leases.get(name, (holder, 0.0))
            if owner != holder and until > time.monotonic():
                return False
            self._leases[name] = (holder, time.monotonic() + seconds)
            return True

    def close(self) -> None:
        self._db.close()


def _listed(ids: Sequence[str]) -> str:
    # SQLite cuts JSON text at a null character, which no id has.
    return json.dumps([id for id in ids if "\0" not in id])


def _parsed(listed: str) -> list[Row]:
    return [
        Row(key, id, digest, byte_count, metadata, source and SourceFile(*source), revision)
        for key, id, digest, byte_count, metadata, source, revision in json.loads(listed)
    ]


def _size_of(write: Write) -> int:
    if write.new is None:
        return 0
    content = len(write.original or b"") + sum(map(len, write.vectors.values()))
    return ROW_BYTES + 2 * len(str(write.new.metadata)) + content
