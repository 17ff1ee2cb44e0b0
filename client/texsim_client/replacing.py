"""Writing a file that appears whole or not at all, however the program ends."""

import glob
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

PRIVATE = 0o600


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A private file that takes the place of `path` once it is complete and on disk.

    Where the system allows, it has no name until then, so that a kill leaves nothing behind.
    Elsewhere, the next write to the same path removes what a kill left.
    """
    prefix = f".{path.name[:50]}."
    for leftover in path.parent.glob(glob.escape(prefix) + "[0-9a-f]" * 8 + ".partial"):
        leftover.unlink(missing_ok=True)
    partial = path.with_name(f"{prefix}{secrets.token_hex(4)}.partial")
    try:
        unnamed = _unnamed_file(path.parent)
        if unnamed is None:
            partial.touch(PRIVATE)
        with unnamed or partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
            if unnamed:
                _name(unnamed, partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    if os.name == "posix":  # a rename is durable only once its folder is
        with _opened(path.parent) as folder:
            os.fsync(folder)


def _unnamed_file(folder: Path) -> BinaryIO | None:
    """Only Linux has them, and not on every file system."""
    if hasattr(os, "O_TMPFILE"):
        with suppress(OSError):
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_WRONLY, PRIVATE), "wb")
    return None


def _name(file: BinaryIO, path: Path) -> None:
    # Python follows the link in /proc only when it is given a folder's descriptor.
    with _opened(path.parent) as folder:
        os.link(f"/proc/self/fd/{file.fileno()}", path.name, dst_dir_fd=folder)


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
