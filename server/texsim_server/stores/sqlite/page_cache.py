"""Keeps newly stored images out of the system's page cache.

They are seldom read again, and would push out the indexes' rows. On a virtual machine, growing the
cache also costs several times as much as writing an image.
"""

import os
from pathlib import Path


class PageCache:
    """Close it after SQLite's connections: closing a file drops all of a process's locks on it."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("rb", buffering=0)
        self._end = path.stat().st_size

    def release_growth(self) -> None:
        """Let go of what checkpoints have added to the file since the last call."""
        start, self._end = self._end, os.fstat(self._file.fileno()).st_size
        if self._end > start and hasattr(os, "posix_fadvise"):  # macOS lacks it
            os.posix_fadvise(self._file.fileno(), start, 0, os.POSIX_FADV_DONTNEED)

    def close(self) -> None:
        self._file.close()
