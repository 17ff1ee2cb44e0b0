"""A file that grows at its end and reads as one array, even while the disk is full."""

import ctypes
import logging
import mmap
import os
import weakref
from io import FileIO
from pathlib import Path

import numpy as np

from texsim_indexes.layout import Words

MOST_HELD = 256 << 20  # bytes that may wait in memory for room on the disk

log = logging.getLogger(__name__)

# Python's own mmap can neither pass the end of a file nor put two mappings side by side.
_mmap = ctypes.CDLL(None, use_errno=True).mmap
_mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_int64]
_mmap.restype = ctypes.c_void_p
_MAP_FIXED = 0x10  # on Linux and macOS


class GrowingFile:
    """`words[:end]` is the content. One thread appends while any number read."""

    def __init__(self, path: Path, end: int) -> None:
        """Keep the file's first `end` words."""
        self.end = end
        self.words: Words = np.empty(0, np.int32)
        self._path = path
        self._file: FileIO | None = None
        self._written = end  # any words from here to `end` are held in memory
        if end:
            self._open().truncate(4 * end)
            self._map_file(end)

    def append(self, more: Words) -> None:
        """Raises OSError, having appended nothing, if neither disk nor memory has room."""
        was_held = self._written < self.end
        try:
            self._write(self.words[self._written : self.end], more)
        except OSError as error:
            if 4 * (self.end + len(more) - self._written) > MOST_HELD:
                raise
            if not was_held:
                log.warning("holding rows in memory until %s can grow: %s", self._path, error)
                self._map_memory()
            ctypes.memmove(self.words[self.end :].ctypes.data, more.ctypes.data, more.nbytes)
            self.end += len(more)
            return
        end = self.end + len(more)
        if was_held or end > len(self.words):
            self._map_file(end)
        self._written = self.end = end

    def _open(self) -> FileIO:
        if self._file is None:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.touch()
            self._file = FileIO(self._path, "r+")
            weakref.finalize(self, self._file.close)
        return self._file

    def _write(self, *parts: Words) -> None:
        """Stores through the mapping would meet a full disk with SIGBUS; a write raises."""
        file = self._open()
        try:
            file.seek(4 * self._written)
            for part in parts:
                unwritten = part.view(np.uint8)
                while len(unwritten):
                    unwritten = unwritten[file.write(unwritten.data) :]
        except OSError:
            file.truncate(4 * self._written)
            raise

    def _map_file(self, end: int) -> None:
        """Map far past the end of the file, so that most appends need no new mapping."""
        words = _reserve(max(12 * end, 1 << 18))
        _overlay(words, 0, words.nbytes, self._open())
        self.words = words

    def _map_memory(self) -> None:
        """Map the file's whole pages, and memory straight after them."""
        words = _reserve(4 * self.end + MOST_HELD)
        seam = 4 * self.end // mmap.PAGESIZE * mmap.PAGESIZE
        if seam:
            _overlay(words, 0, seam, self._open())
        _overlay(words, seam, words.nbytes, None)
        rest = self.words[seam // 4 : self.end]
        ctypes.memmove(words.ctypes.data + seam, rest.ctypes.data, rest.nbytes)
        self.words = words


def _reserve(size: int) -> Words:
    """A range of addresses, which is unmapped with all its overlays when the array is dropped."""
    return np.frombuffer(mmap.mmap(-1, size, mmap.MAP_PRIVATE, mmap.PROT_READ), np.int32)


def _overlay(words: Words, first: int, end: int, file: FileIO | None) -> None:
    """Back these bytes of the array with a file, or else with writable memory."""
    address = words.ctypes.data + first
    if file:
        backing = mmap.PROT_READ, _MAP_FIXED | mmap.MAP_SHARED, file.fileno()
    else:
        backing = (
            mmap.PROT_READ | mmap.PROT_WRITE,
            _MAP_FIXED | mmap.MAP_PRIVATE | mmap.MAP_ANON,
            -1,
        )
    if _mmap(address, end - first, *backing, 0) != address:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
