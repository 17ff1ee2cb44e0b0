"""The messages of backups.proto, which documents each field."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

SIGNATURE = b"texsim backup\n"
CHUNK_BYTES = 2**20 - 2**10  # with its other fields, a message counts as small


@dataclass(frozen=True)
class BackupChunk:
    content: bytes
    textures: Mapping[str, int]
    total: int


@dataclass(frozen=True)
class RestoreRequest:
    content: bytes
    collections: Sequence[str]


@dataclass(frozen=True)
class Contents:
    textures: Mapping[str, int]
