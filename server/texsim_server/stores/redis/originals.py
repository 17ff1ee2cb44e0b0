"""Image files in any fsspec location.

Each write has a random name of its own, so removing one never touches what another write needs.
"""

import errno
import hashlib
import os
import re
import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import fsspec
from fsspec.implementations.local import LocalFileSystem

from texsim.errors import FailedPrecondition, InvalidArgument, ResourceExhausted, Unavailable
from texsim_server.serving.cancellation import checkpoint

THREADS = 16
REMOVALS_A_STEP = 8 * THREADS
TIMEOUT_SECONDS = 20  # without one file finishing
LISTING_SECONDS = 600  # a folder of a very large collection has 400,000 files

Result = TypeVar("Result")


def new_name() -> str:
    return secrets.token_hex(12)


class ImageFiles:
    def __init__(self, url: str) -> None:
        try:
            self._files, root = fsspec.url_to_fs(url, use_listings_cache=False)
        except ImportError as error:
            raise FailedPrecondition(f"--originals needs another package: {error}") from None
        except Exception as error:
            raise InvalidArgument(f"cannot open --originals: {_cause(error)}") from None
        self._root: str = root.rstrip("/")
        self._threads = ThreadPoolExecutor(THREADS, "originals")

    def mark(self, deployment: str) -> None:
        self._each(lambda path: self._write(path, b""), [self._marker(deployment)])

    def markers(self) -> list[str]:
        """The files by which deployments have claimed this location."""
        names = [path.rpartition("/")[2] for path in self._each(self._list, [self._root])[0]]
        return [name for name in names if re.fullmatch("texsim-[0-9a-f]{24}", name)]

    def check_marker(self, deployment: str) -> None:
        """Catches a replica that was given another location, and a folder that is not mounted."""
        if self._each(self._read, [self._marker(deployment)]) == [None]:
            raise Unavailable(
                f"--originals lacks the file texsim-{deployment}, so it is not where this Redis's "
                "images are: give every replica the same location, and check that it is mounted"
            )

    def put(self, scope: str, contents: Mapping[str, bytes]) -> None:
        self._each(lambda name: self._write(self._path(scope, name), contents[name]), contents)

    def get(self, scope: str, names: Sequence[str]) -> dict[str, bytes | None]:
        contents = self._each(self._read, [self._path(scope, name) for name in names])
        return dict(zip(names, contents, strict=True))

    def remove(self, scope: str, names: Iterable[str]) -> None:
        paths = [self._path(scope, name) for name in names]
        for step in _steps(paths):
            self._each(self._remove, step)

    def remove_scope(self, scope: str) -> None:
        """A folder at a time, which bounds the memory and the length of each step."""
        folder = self._folder(scope)
        for part in self._each(self._list, [folder])[0]:
            for step in _steps(self._each(self._list, [part], LISTING_SECONDS)[0]):
                checkpoint()
                self._each(self._remove, step)
        self._each(self._remove_folder, [folder])

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _marker(self, deployment: str) -> str:
        return f"{self._root}/texsim-{deployment}"

    def _folder(self, scope: str) -> str:
        return f"{self._root}/{hashlib.sha256(scope.encode()).hexdigest()[:16]}"

    def _path(self, scope: str, name: str) -> str:
        return f"{self._folder(scope)}/{name[:2]}/{name}"

    def _each(
        self,
        action: Callable[[str], Result],
        items: Iterable[str],
        seconds: float = TIMEOUT_SECONDS,
    ) -> list[Result]:
        """On other threads: that overlaps the waits, and bounds them on storage that hangs."""
        futures = [self._threads.submit(action, item) for item in items]
        try:
            return [future.result(seconds) for future in futures]
        except Exception as error:
            for future in futures:
                future.cancel()
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise ResourceExhausted("the storage for originals is full") from None
            raise Unavailable(f"cannot use the storage for originals: {_cause(error)}") from None

    def _write(self, path: str, content: bytes) -> None:
        if isinstance(self._files, LocalFileSystem):
            _write_durably(Path(self._root), Path(path), content)
        else:
            if not self._files.async_impl:  # those are object stores, which have no folders
                self._files.makedirs(path.rpartition("/")[0], exist_ok=True)
            self._files.pipe_file(path, content)

    def _read(self, path: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return bytes(self._files.cat_file(path))
        return None

    def _list(self, folder: str) -> list[str]:
        with suppress(FileNotFoundError):
            return list(self._files.ls(folder, detail=False))
        return []

    def _remove(self, path: str) -> None:
        with suppress(FileNotFoundError):
            self._files.rm_file(path)

    def _remove_folder(self, folder: str) -> None:
        with suppress(FileNotFoundError):
            self._files.rm(folder, recursive=True)


def _steps(paths: list[str]) -> list[list[str]]:
    """Short, or other calls would time out in the queue for the threads."""
    return [paths[at : at + REMOVALS_A_STEP] for at in range(0, len(paths), REMOVALS_A_STEP)]


def _write_durably(root: Path, path: Path, content: bytes) -> None:
    """fsspec leaves a local file in the page cache."""
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    for folder in path.relative_to(root).parents:
        descriptor = os.open(root / folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _cause(error: Exception) -> str:
    """Not the error's text, which may quote the URL and its password."""
    number = error.errno if isinstance(error, OSError) else None
    return os.strerror(number) if isinstance(number, int) and number > 0 else type(error).__name__
