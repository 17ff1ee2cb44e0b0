"""One transaction on a scope's textures, with its entry in the change log."""

import json
import sqlite3
from collections.abc import Sequence
from itertools import groupby

from texsim_server.stores.protocol import Write, to_json

LOG_ENTRIES = 256  # a scope. Every write brings the one follower up to date, so few are needed.
ROWS_A_STATEMENT = 64
# Lists go in and come out as JSON. A result of one row costs one release of the GIL, not one a row.
LISTED = "(SELECT value FROM json_each(?))"

_PUT_TEXTURES = """
    INSERT INTO textures VALUES {} ON CONFLICT (texture) DO UPDATE SET key = excluded.key,
    metadata = excluded.metadata, source = excluded.source, revision = excluded.revision
"""


def apply_writes(writer: sqlite3.Connection, scope: str, writes: Sequence[Write]) -> list[bool]:
    query = f"""
        SELECT json_group_array(json_array(id, texture, revision)) FROM textures
        WHERE scope = ? AND id IN {LISTED}
    """
    (listed,) = writer.execute(query, (scope, to_json([write.id for write in writes]))).fetchone()
    stored = json.loads(listed)
    rowids = {id: rowid for id, rowid, _ in stored}
    revisions = {id: revision for id, _, revision in stored}
    is_current = [revisions.get(w.id) == (w.old.revision if w.old else None) for w in writes]
    if current := [write for write, passed in zip(writes, is_current, strict=True) if passed]:
        gone = [rowids[write.id] for write in current if write.old and not write.keeps_content]
        writer.execute(f"DELETE FROM textures WHERE texture IN {LISTED}", (to_json(gone),))
        _put(writer, scope, current, rowids)
        _count(writer, scope, sum(bool(write.new) - bool(write.old) for write in current))
        _log(writer, scope, [write.id for write in current])
    return is_current


def _put(
    writer: sqlite3.Connection, scope: str, writes: Sequence[Write], rowids: dict[str, int]
) -> None:
    (first,) = writer.execute("SELECT coalesce(max(texture), 0) + 1 FROM textures").fetchone()
    textures, originals, vectors = [], [], []
    for unused, write in enumerate(writes, first):
        if (row := write.new) is None:
            continue
        rowid = rowids[row.id] if write.keeps_content else unused
        described = (to_json(row.metadata), row.source and to_json(row.source), row.revision)
        textures.append((rowid, scope, row.key, row.id, row.digest, row.byte_count, *described))
        if write.original is not None and not write.keeps_content:
            originals.append((rowid, write.original))
        vectors += [(rowid, *entry) for entry in write.vectors.items()]
    _insert(writer, _PUT_TEXTURES, textures)
    _insert(writer, "INSERT INTO originals VALUES {}", originals)
    _insert(writer, "REPLACE INTO vectors VALUES {}", vectors)


def _insert(writer: sqlite3.Connection, statement: str, rows: Sequence[Sequence[object]]) -> None:
    """Many rows a statement: each statement takes the GIL back, which stalls searches."""
    parts = (rows[at : at + ROWS_A_STATEMENT] for at in range(0, len(rows), ROWS_A_STATEMENT))
    for count, alike in groupby(parts, len):
        slots = ", ".join([f"({', '.join('?' * len(rows[0]))})"] * count)
        values = ([value for row in part for value in row] for part in alike)
        writer.executemany(statement.format(slots), values)


def _count(writer: sqlite3.Connection, scope: str, added: int) -> None:
    upsert = """
        INSERT INTO counts VALUES (?, ?)
        ON CONFLICT (scope) DO UPDATE SET textures = textures + excluded.textures
    """
    writer.execute(upsert, (scope, added))


def _log(writer: sqlite3.Connection, scope: str, ids: Sequence[str]) -> None:
    query = "SELECT coalesce(max(position), 0) + 1 FROM changes WHERE scope = ?"
    (position,) = writer.execute(query, (scope,)).fetchone()
    trim = "DELETE FROM changes WHERE scope = ? AND position <= ?"
    writer.execute(trim, (scope, position - LOG_ENTRIES))
    writer.execute("INSERT INTO changes VALUES (?, ?, ?)", (scope, position, to_json(ids)))
