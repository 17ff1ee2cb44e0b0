"""Disk space set aside, so that a full disk can still be cleared."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

MAX_RESERVE_BYTES = 8 * 2**20


class Reserve:
    """A file that only takes up room."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "texsim.reserve"
        self.size = min(MAX_RESERVE_BYTES, shutil.disk_usage(folder).total // 16)
        self._held = self._path.stat().st_size if self._path.exists() else 0

    def free_bytes(self) -> int:
        """On the disk, once the whole reserve is held."""
        return shutil.disk_usage(self._path.parent).free - max(self.size - self._held, 0)

    def hold(self) -> None:
        """As much of it as there is room for."""
        if self._held >= self.size:
            return
        size = min(self.size, self._held + shutil.disk_usage(self._path.parent).free)
        try:
            self._held = self._path.write_bytes(os.urandom(size))  # so that it cannot be compressed
        except OSError:
            self._release()  # under a quota, the store's own free pages may still take a write

    @contextmanager
    def lent(self) -> Iterator[None]:
        """What is left is taken back afterwards, before whatever filled the disk takes it."""
        self._release()
        try:
            yield
        finally:
            self.hold()

    def _release(self) -> None:
        self._path.unlink(missing_ok=True)
        self._held = 0
