"""The messages of browsing.proto, which documents each field."""

from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class File:
    content: bytes = field(repr=False)
    media_type: str
    name: str = ""
    version: str = ""


@dataclass(frozen=True)
class Mosaic:
    columns: int
    ids: Sequence[str]


@dataclass(frozen=True)
class Sample:
    ids: Sequence[str]


@dataclass(frozen=True)
class Formats:
    suffixes: Sequence[str]
