"""The Backups service."""

from collections.abc import Iterator, Sequence
from itertools import chain

from texsim.errors import NotFound
from texsim.v1.backups import CHUNK_BYTES, BackupChunk, Contents, RestoreRequest
from texsim_server.backups.file import Writer, read_parts
from texsim_server.backups.restoring import restore
from texsim_server.backups.saving import parts_of
from texsim_server.service import Service
from texsim_server.serving import limits


class BackupsApi:
    def __init__(self, service: Service) -> None:
        self._service = service

    def backup(self, collections: Sequence[str]) -> Iterator[BackupChunk]:
        limits.check_count(collections, "collections")
        known = self._service.collections.configs
        configs = [known.get(name) for name in sorted(set(collections))] or known.all()
        if not configs:
            # A mistyped data folder must not replace a good backup with an empty one.
            raise NotFound("there is no collection to back up")
        total = sum(self._service.store.count(config.scope) for config in configs)
        writer = Writer()
        for part in parts_of(self._service, configs):
            content = writer.encode(part)
            added = {part.collection: len(part.textures)} if part.collection else {}
            for start in range(0, len(content), CHUNK_BYTES):
                yield BackupChunk(content[start : start + CHUNK_BYTES], added, total)
                added = {}

    def restore(self, requests: Iterator[RestoreRequest]) -> Contents:
        first = next(requests, RestoreRequest(b"", ()))
        parts = read_parts(request.content for request in chain([first], requests))
        return Contents(restore(self._service, parts, first.collections))
