"""One SQLite file, opened safely: its format, its connections and its transactions."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from texsim_client.errors import FailedPrecondition, ResourceExhausted
from texsim_server.failures import DISK_FULL

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"txsm")

SCHEMA = f"""
BEGIN;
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
CREATE TABLE labels (
    scope TEXT, label TEXT, value TEXT, texture INTEGER, key INTEGER NOT NULL,
    PRIMARY KEY (scope, label, value, texture)
) WITHOUT ROWID;
CREATE TABLE counts (scope TEXT PRIMARY KEY, textures INTEGER NOT NULL);

CREATE TRIGGER texture_added AFTER INSERT ON textures BEGIN
    INSERT INTO labels
        SELECT new.scope, entry.key, entry.value, new.texture, new.key
        FROM json_each(new.metadata) AS entry;
    INSERT INTO counts VALUES (new.scope, 1) ON CONFLICT DO UPDATE SET textures = textures + 1;
END;
CREATE TRIGGER texture_deleted AFTER DELETE ON textures BEGIN
    DELETE FROM labels WHERE (scope, label, value, texture) IN (
        SELECT old.scope, entry.key, entry.value, old.texture FROM json_each(old.metadata) AS entry
    );
    UPDATE counts SET textures = textures - 1 WHERE scope = old.scope;
END;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class Database:
    """Any number of readers beside one writer."""

    def __init__(self, path: Path) -> None:
        self._path = path
        is_new = not path.exists() or _is_blank(path)
        self._idle: list[sqlite3.Connection] = []
        self._writing = threading.Lock()
        with _named_errors():
            self._writer = self._connect()
            self._writer.executescript("""
                PRAGMA journal_mode = WAL;
                PRAGMA synchronous = FULL;
                PRAGMA fullfsync = ON;
                PRAGMA foreign_keys = ON;
                PRAGMA cache_size = -16000;
                PRAGMA wal_autocheckpoint = 8000;
                PRAGMA journal_size_limit = 67108864;
            """)
            if is_new:
                self._writer.executescript(SCHEMA)

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self._path, 60, isolation_level=None, check_same_thread=False)

    def rows(self, query: str, *arguments: object) -> list[Any]:
        try:
            reader = self._idle.pop()
        except IndexError:
            reader = self._connect()
        try:
            return reader.execute(query, arguments).fetchall()
        finally:
            self._idle.append(reader)

    def value(self, query: str, *arguments: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(query, *arguments)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._writing, _named_errors(), self._writer:
            self._writer.execute("BEGIN IMMEDIATE")
            yield self._writer

    def change(self, statement: str, *arguments: object) -> int:
        """Run one statement durably. Gives the number of rows changed."""
        with self.transaction() as writer:
            return writer.execute(statement, arguments).rowcount

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
        with self._writing:
            self._writer.close()


def _is_blank(path: Path) -> bool:
    """Raises, without changing the file, unless it is blank or a store that we can read."""
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as reader:
            application, version, tables = reader.execute("""
                SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                FROM pragma_application_id, pragma_user_version
            """).fetchone()
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_READONLY_ROLLBACK:
            return True  # killed while first switching to WAL, the only use of a rollback journal
        raise FailedPrecondition(f"cannot open {path}: {error}") from error
    if tables and application != APPLICATION_ID:
        raise FailedPrecondition(f"{path} is not a texsim store")
    if version > FORMAT_VERSION:
        raise FailedPrecondition(
            f"{path} has format {version}, from a newer texsim; this one reads format "
            f"{FORMAT_VERSION}: upgrade texsim"
        )
    return not tables


@contextmanager
def _named_errors() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE):
            raise ResourceExhausted(DISK_FULL) from error
        raise
