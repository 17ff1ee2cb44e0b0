"""The two append-only files that hold an index's rows.

`rows` has the rows end to end; a row's *slot* is its number in that order. `rows.log` has a header,
then a pair of int64 for each change: (key, words in the row) adds one, and (-1 - slot, 0) removes
one. The header, with both files' lengths and checksums, is written last and commits a change.
"""

import logging
import os
import secrets
import struct
import weakref
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from texsim_indexes.layout import Integers, Layout, Words
from texsim_numerics.vectors import Metric

# The journal's id, sparse, length; then the size and CRC-32 of the log, and those of the rows.
HEADER = struct.Struct("<7q")
FORMAT = 3  # raise it when these files change
MOST_HELD = 1 << 30  # bytes of rows that may move to memory while the disk is full

log = logging.getLogger(__name__)


class Journal:
    """`words[:end]` are the rows. One thread appends while any number read."""

    def __init__(self, path: Path, layout: Layout, id: int | None = None) -> None:
        self.path, self.layout, self.end = path, layout, 0
        self.id = secrets.randbits(63) if id is None else id
        self.words: Words = np.frombuffer(b"", np.int32)
        self._files: list[int] = []
        self._unwritten_log = b""
        self._log_size, self._log_crc = 0, zlib.crc32(f"{FORMAT} {layout}".encode())
        self._rows_size, self._rows_crc = 0, 0

    @classmethod
    def load(cls, path: Path, metric: Metric) -> tuple[Self, Integers]:
        """The journal and its changes. Raises OSError or ValueError if it is absent or damaged."""
        content = _log_path(path).read_bytes().ljust(HEADER.size)
        id, sparse, length, log_size, log_crc, rows_size, rows_crc = HEADER.unpack_from(content)
        journal = cls(path, Layout(metric, bool(sparse), length), id)
        changes = content[HEADER.size : HEADER.size + log_size]
        journal._open()
        journal._map()
        rows = journal.words[: rows_size // 4]
        journal._count(changes, rows.view(np.uint8).data)
        if journal._totals() != (log_size, log_crc, rows_size, rows_crc):
            raise ValueError(f"{path} is damaged, or holds another kind of index")
        journal.end = len(rows)
        return journal, np.frombuffer(changes, np.int64).reshape(-1, 2)

    def append(self, changes: Integers, rows: bytes) -> None:
        """Raises OSError, having appended nothing, if neither the disk nor memory has room."""
        unwritten_rows = self.words[self._rows_size // 4 : self.end].tobytes()
        end = self.end + len(rows) // 4
        try:
            self._write(self._unwritten_log + changes.tobytes(), unwritten_rows + rows)
        except OSError as error:
            if rows and 4 * end > MOST_HELD:
                raise
            if not self._unwritten_log:
                log.warning("keeping %s in memory until it can be written: %s", self.path, error)
            self._unwritten_log += changes.tobytes()
            if rows:
                words = extended(self.words[: self.end], np.frombuffer(rows, np.int32))
                words.flags.writeable = False  # as mapped rows are, to share their compiled kernels
                self.words = words
        else:
            self._unwritten_log = b""
            if unwritten_rows or end > len(self.words):
                self._map()
        self.end = end

    def rename(self, path: Path) -> None:
        self._write(b"", b"")  # a journal with no rows has no files yet
        self.path.replace(path)
        _log_path(self.path).replace(_log_path(path))
        self.path = path

    def _write(self, changes: bytes, rows: bytes) -> None:
        if not self._files:
            delete(self.path)  # not truncated: an older snapshot may still be reading it
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._open()
        rows_file, log_file = self._files
        needed = self._rows_size + len(rows)
        if needed >= os.fstat(rows_file).st_size:
            # A hole at the end takes no space, and spares most appends a new mapping.
            os.ftruncate(rows_file, needed + needed // 16 * 4 + 4)
        _write_at(rows_file, rows, self._rows_size)
        _write_at(log_file, changes, HEADER.size + self._log_size)
        self._count(changes, rows)
        header = HEADER.pack(self.id, self.layout.sparse, self.layout.length, *self._totals())
        with suppress(OSError):  # the files then open as they were before this change
            _write_at(log_file, header, 0)

    def _count(self, changes: bytes, rows: bytes | memoryview) -> None:
        self._log_size += len(changes)
        self._log_crc = zlib.crc32(changes, self._log_crc)
        self._rows_size += len(rows)
        self._rows_crc = zlib.crc32(rows, self._rows_crc)

    def _totals(self) -> tuple[int, int, int, int]:
        return self._log_size, self._log_crc, self._rows_size, self._rows_crc

    def _open(self) -> None:
        paths = self.path, _log_path(self.path)
        self._files = [os.open(path, os.O_RDWR | os.O_CREAT, 0o666) for path in paths]
        for file in self._files:
            weakref.finalize(self, os.close, file)

    def _map(self) -> None:
        with open(self._files[0], "rb", closefd=False) as file:
            self.words = np.asarray(np.memmap(file, np.int32, "r"))


def delete(path: Path) -> None:
    path.unlink(missing_ok=True)
    _log_path(path).unlink(missing_ok=True)


def extended(array: NDArray[Any], more: NDArray[Any]) -> NDArray[Any]:
    """`array` and then `more`, in the spare room that an earlier call left if there is enough."""
    used, needed = len(array), len(array) + len(more)
    buffer = array.base
    is_ours = isinstance(buffer, np.ndarray) and buffer.flags.owndata and buffer.ndim == array.ndim
    if buffer is None or not is_ours or len(buffer) < needed:
        buffer = np.empty((2 * needed, *array.shape[1:]), array.dtype)
        buffer[:used] = array
    buffer[used:needed] = more
    return buffer[:needed]


def _log_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.log")


def _write_at(file: int, content: bytes, position: int) -> None:
    """A store through the mapping would meet a full disk with SIGBUS; a write raises OSError."""
    written = 0
    while written < len(content):
        written += os.pwrite(file, memoryview(content)[written:], position + written)
