"""The backup file: parts, each under a running checksum. `backups.proto` gives the layout."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from google.protobuf.message import DecodeError

from texsim import wire
from texsim.errors import InvalidArgument
from texsim.v1.backups import SIGNATURE
from texsim.v1.backups_pb2 import BackupPart
from texsim.v1.textures import Metadata, Source
from texsim.wire import read
from texsim_server.serving.admission import reserve

FORMAT_VERSION = 2
MAX_PART_BYTES = 2**30


@dataclass(frozen=True)
class Texture:
    key: int
    id: str
    metadata: Metadata
    original: bytes | None
    vectors: Mapping[str, bytes]
    source: Source | None = None


@dataclass(frozen=True)
class Record:
    kind: str
    name: str
    value: bytes | None


@dataclass(frozen=True)
class Part:
    format: int = 0
    collections: Sequence[str] = ()
    collection: str = ""
    textures: Sequence[Texture] = ()
    records: Sequence[Record] = ()
    config: bytes | None = None
    operations: Sequence[bytes] = ()


END = Part()


class Writer:
    def __init__(self) -> None:
        self._checksum = hashlib.sha256()
        self._before = SIGNATURE

    def encode(self, part: Part) -> bytes:
        """The next bytes of the file."""
        message = BackupPart(**wire.plain(part)).SerializeToString()
        self._checksum.update(message)
        before, self._before = self._before, b""
        return b"".join([before, len(message).to_bytes(4), message, self._checksum.digest()])


def read_parts(chunks: Iterable[bytes]) -> Iterator[Part]:
    """Gives only parts that are intact, and ends without an error only if the file is whole."""
    reader = _Reader(iter(chunks))
    if reader.take(len(SIGNATURE)) != SIGNATURE:
        raise InvalidArgument("this is not a texsim backup")
    checksum = hashlib.sha256()
    while True:
        length = int.from_bytes(reader.take_all(4))
        if length > MAX_PART_BYTES:
            raise damaged("a part is too long")
        reserve(length, wait=True)
        message = reader.take_all(length)
        checksum.update(message)
        if reader.take_all(checksum.digest_size) != checksum.digest():
            raise damaged("a checksum is wrong")
        if not message:
            break
        try:
            part = read(Part, BackupPart.FromString(message))
        except DecodeError as error:
            raise damaged("a part cannot be read") from error
        del message
        yield part
    if reader.take(1):
        raise damaged("it goes on after its end")


def damaged(cause: object) -> InvalidArgument:
    return InvalidArgument(f"the backup is damaged: {cause}")


class _Reader:
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._rest = memoryview(b"")

    def take(self, count: int) -> bytes:
        """Fewer only at the end."""
        pieces = []
        while count:
            if not self._rest:
                if (chunk := next(self._chunks, None)) is None:
                    break
                self._rest = memoryview(chunk)
            pieces.append(self._rest[:count])
            self._rest = self._rest[count:]
            count -= len(pieces[-1])
        return b"".join(pieces)

    def take_all(self, count: int) -> bytes:
        content = self.take(count)
        if len(content) < count:
            raise InvalidArgument("the backup is truncated or damaged: it ends early")
        return content
