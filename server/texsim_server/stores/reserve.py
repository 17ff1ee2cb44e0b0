"""Disk space set aside, so that a full disk can still be cleared."""

import os
import shutil
from pathlib import Path

MAX_RESERVE_BYTES = 8 * 2**20


class Reserve:
    """A file that only takes up room."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "reserve"
        self.size = min(MAX_RESERVE_BYTES, shutil.disk_usage(folder).total // 16)
        self._is_held = self._path.exists() and self._path.stat().st_size >= self.size

    def free_bytes(self) -> int:
        """On the disk, once the reserve is held."""
        return shutil.disk_usage(self._path.parent).free - (0 if self._is_held else self.size)

    def hold(self) -> None:
        if self._is_held:
            return
        try:
            self._path.write_bytes(os.urandom(self.size))  # which no file system can compress
            self._is_held = True
        except OSError:
            self.release()  # under a quota, the store's own free pages may still take the write

    def release(self) -> None:
        self._path.unlink(missing_ok=True)
        self._is_held = False
