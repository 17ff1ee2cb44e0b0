"""The tables. A new file goes through the same migrations as an old one."""

import sqlite3

APPLICATION_ID = int.from_bytes(b"txsm")

_TO_FORMAT_1 = """
CREATE TABLE records (
    scope TEXT NOT NULL, kind TEXT NOT NULL, name TEXT NOT NULL, value BLOB NOT NULL,
    UNIQUE (scope, kind, name)
);
CREATE TABLE textures (
    texture INTEGER PRIMARY KEY,
    scope TEXT NOT NULL, key INTEGER NOT NULL, id TEXT NOT NULL,
    digest TEXT NOT NULL, byte_count INTEGER NOT NULL, metadata TEXT NOT NULL,
    UNIQUE (scope, key), UNIQUE (scope, id)
);
CREATE TABLE originals (
    texture INTEGER PRIMARY KEY REFERENCES textures ON DELETE CASCADE, content BLOB NOT NULL
);
CREATE TABLE vectors (
    texture INTEGER NOT NULL REFERENCES textures ON DELETE CASCADE,
    identity TEXT NOT NULL, content BLOB NOT NULL,
    UNIQUE (texture, identity)
);
CREATE TABLE counts (scope TEXT PRIMARY KEY, textures INTEGER NOT NULL);
"""

# Files written in format 1 also have an index of the metadata, which triggers kept up.
_TO_FORMAT_2 = """
DROP TRIGGER IF EXISTS texture_added;
DROP TRIGGER IF EXISTS texture_deleted;
DROP TABLE IF EXISTS labels;
ALTER TABLE textures ADD COLUMN source TEXT;
ALTER TABLE textures ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;
CREATE TABLE changes (
    scope TEXT NOT NULL, position INTEGER NOT NULL, ids TEXT NOT NULL, UNIQUE (scope, position)
);
"""

MIGRATIONS = (_TO_FORMAT_1, _TO_FORMAT_2)
FORMAT_VERSION = len(MIGRATIONS)


def migrate(writer: sqlite3.Connection) -> None:
    """In one transaction, so that a kill leaves the old format or the new."""
    (version,) = writer.execute("PRAGMA user_version").fetchone()
    if version < FORMAT_VERSION:
        writer.executescript(f"""
            BEGIN IMMEDIATE;
            {"".join(MIGRATIONS[version:])}
            PRAGMA application_id = {APPLICATION_ID};
            PRAGMA user_version = {FORMAT_VERSION};
            COMMIT;
        """)
