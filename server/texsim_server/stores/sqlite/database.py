"""One SQLite file, opened safely: its format, its connections and its transactions."""

import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, TypeVar

from texsim.errors import FailedPrecondition, ResourceExhausted
from texsim_server.serving.failures import DISK_FULL
from texsim_server.stores.sqlite.page_cache import PageCache
from texsim_server.stores.sqlite.reserve import Reserve
from texsim_server.stores.sqlite.schema import APPLICATION_ID, FORMAT_VERSION, migrate

OPENING_BYTES = 2**18
PAGE_BYTES = 2**14  # of a new file: storing an image takes half the time that it does with 4 KiB
CHECKPOINT_BYTES = 2**25
SHRINKING_BYTES = 2**17
LOG_BYTES = 2**27  # more than the write-ahead log holds between checkpoints
# A quota, or a cap on the size of files, shows as a failed write.
_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE, sqlite3.SQLITE_IOERR_WRITE)

Result = TypeVar("Result")


class Database:
    """Any number of readers beside one writer."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._reserve = Reserve(path.parent)
        self._idle: list[sqlite3.Connection] = []
        self._writing = threading.Lock()
        with self._reserve.lent() if self._reserve.free_bytes() < OPENING_BYTES else nullcontext():
            self._open()
        self.page_cache = PageCache(path)

    def _open(self) -> None:
        is_new = not self._path.exists() or _is_blank(self._path)
        with _named_errors():
            # A cached statement would keep a copy of the last images that were bound to it.
            self._writer = self._connect(cached_statements=0)
            if is_new:
                self._writer.execute(f"PRAGMA page_size = {PAGE_BYTES}")
                self._writer.execute("PRAGMA auto_vacuum = INCREMENTAL")
            (self._page_bytes,) = self._writer.execute("PRAGMA page_size").fetchone()
            self._writer.executescript(f"""
                PRAGMA journal_mode = WAL;
                PRAGMA synchronous = FULL;
                PRAGMA fullfsync = ON;
                PRAGMA foreign_keys = ON;
                PRAGMA secure_delete = FAST;
                PRAGMA cache_size = -16000;
                PRAGMA wal_autocheckpoint = {CHECKPOINT_BYTES // self._page_bytes};
                PRAGMA journal_size_limit = 67108864;
            """)
            migrate(self._writer)

    def _connect(self, cached_statements: int = 128) -> sqlite3.Connection:
        return sqlite3.connect(
            self._path,
            60,
            isolation_level=None,
            check_same_thread=False,
            cached_statements=cached_statements,
        )

    @contextmanager
    def _reader(self) -> Iterator[sqlite3.Connection]:
        try:
            reader = self._idle.pop()
        except IndexError:
            reader = self._connect()
        try:
            yield reader
        finally:
            self._idle.append(reader)

    def rows(self, query: str, *arguments: object) -> list[Any]:
        with self._reader() as reader:
            return reader.execute(query, arguments).fetchall()

    def rows_at_once(self, queries: Sequence[tuple[Any, ...]]) -> list[list[Any]]:
        """The rows of several queries, each with its arguments, from one state of the file."""
        with self._reader() as reader, reader:
            reader.execute("BEGIN")
            return [reader.execute(query, arguments).fetchall() for query, *arguments in queries]

    def value(self, query: str, *arguments: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(query, *arguments)
        return rows[0][0] if rows else None

    def write(self, work: Callable[[sqlite3.Connection], Result], size: int | None) -> Result:
        """Run `work` as one durable transaction that adds about `size` bytes.

        With no size, it adds nothing and may use the reserve: deleting must work on a full disk.
        """
        with self._writing:
            if size is not None:
                self._make_room(size)
            with suppress(ResourceExhausted):
                return self._commit(work)
            self._empty_log()
            with self._reserve.lent() if size is None else nullcontext():
                return self._commit(work)

    def change(self, statement: str, *arguments: object, size: int | None) -> int:
        """`write` one statement. Gives the number of rows changed."""
        return self.write(lambda writer: writer.execute(statement, arguments).rowcount, size)

    def _commit(self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        with _named_errors(), self._writer:
            self._writer.execute("BEGIN IMMEDIATE")
            return work(self._writer)

    def _make_room(self, size: int) -> None:
        """Refuse what would fit the log but not the file too: such a log could never be emptied."""
        reserve = self._reserve
        needed = 2 * size + reserve.size // 4
        if reserve.free_bytes() < needed + LOG_BYTES:
            self._empty_log()
            if reserve.free_bytes() < needed and self._free_pages():
                with reserve.lent():
                    self._shrink(needed)
            if reserve.free_bytes() < needed:
                raise ResourceExhausted(DISK_FULL)
        reserve.hold()

    def _empty_log(self) -> None:
        with suppress(ResourceExhausted), _named_errors():
            self._writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()

    def _free_pages(self) -> int:
        count: int = self._writer.execute("PRAGMA freelist_count").fetchall()[0][0]
        return count

    def _shrink(self, needed: int) -> None:
        """Give pages that deletions freed back to the disk, in steps that need little room."""
        step = SHRINKING_BYTES // self._page_bytes
        for _ in range(0, self._free_pages(), step):
            with _named_errors():
                self._writer.executescript(f"PRAGMA incremental_vacuum({step})")
            self._empty_log()
            if self._reserve.free_bytes() >= needed:
                return

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
        with self._writing:
            self._writer.close()
        self.page_cache.close()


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
        if error.sqlite_errorcode in _NO_ROOM:
            raise ResourceExhausted(DISK_FULL) from error
        raise
