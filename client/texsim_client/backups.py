"""Calls that copy whole collections out and in."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import grpc

from texsim.errors import AlreadyExists, InvalidArgument
from texsim.v1.backups import CHUNK_BYTES, SIGNATURE, BackupChunk, Contents
from texsim.wire import read
from texsim_client.connection import Connection, File, Retries, request
from texsim_client.inputs import as_list
from texsim_client.replacing import replacing

OnProgress = Callable[[int, int], object]


class BackupCalls(Connection):
    def backup(
        self,
        file: File,
        collections: str | Sequence[str] = (),
        on_progress: OnProgress = lambda done, total: None,
    ) -> Mapping[str, int]:
        """Save every collection, or those named. Gives the number of textures in each.

        An older backup at `file` is replaced once the new one is whole and on disk. Progress
        counts textures.
        """
        path = Path(file).resolve()
        if not path.parent.is_dir():
            raise InvalidArgument(f"there is no folder {path.parent} for the backup")
        if path.exists() and not _is_replaceable(path):
            raise AlreadyExists(f"{path} exists and is not a texsim backup: name another file")
        retries = Retries(self, safe=True)
        while True:
            try:
                with replacing(path) as partial:
                    return self._download(partial, as_list(collections), on_progress)
            except grpc.RpcError as error:
                retries.wait_or_raise(error)

    def _download(
        self, file: IO[bytes], collections: Sequence[str], on_progress: OnProgress
    ) -> dict[str, int]:
        textures: Counter[str] = Counter()
        responses = self._start("Backup", request("Backup", collections=collections))
        try:
            for response in responses:
                chunk = read(BackupChunk, response)
                file.write(chunk.content)
                textures.update(chunk.textures)
                on_progress(textures.total(), chunk.total)
        finally:
            responses.cancel()
        return dict(textures)

    def restore(
        self,
        file: File,
        collections: str | Sequence[str] = (),
        on_progress: OnProgress = lambda done, total: None,
    ) -> Mapping[str, int]:
        """Add a backup's collections, or those named. Gives the number of textures in each.

        Nothing changes if one of them exists already, or the file is damaged. Progress counts
        bytes.
        """
        retries = Retries(self, safe=False)
        while True:
            with Path(file).open("rb") as source:
                upload = _Upload(source, as_list(collections), on_progress)
                try:
                    return read(Contents, self._start("Restore", iter(upload))).textures
                except grpc.RpcError as error:
                    if upload.error:
                        raise upload.error from None
                    retries.wait_or_raise(error)


class _Upload:
    """gRPC reads requests on a thread of its own, and would swallow an error raised there."""

    def __init__(
        self, source: IO[bytes], collections: Sequence[str], on_progress: OnProgress
    ) -> None:
        self._first = request("Restore", collections=collections)
        self._source = source
        self._size = os.fstat(source.fileno()).st_size
        self._on_progress = on_progress
        self.error: Exception | None = None

    def __iter__(self) -> Iterator[Any]:
        yield self._first
        sent = 0
        try:
            while content := self._source.read(CHUNK_BYTES):
                self._on_progress(sent, self._size)
                yield request("Restore", content=content)
                sent += len(content)
        except Exception as error:
            self.error = error


def _is_replaceable(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(SIGNATURE)) in (SIGNATURE, b"")
