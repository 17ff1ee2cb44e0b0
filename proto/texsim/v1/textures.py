"""The messages of textures.proto, which documents each field."""

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any

from texsim.errors import Failure, InvalidArgument

Metadata = Mapping[str, str | Sequence[str]]  # lists travel in `metadata_lists`


@dataclass(frozen=True)
class Image:
    content: bytes
    shape: Sequence[int] = ()
    dtype: str = ""


@dataclass(frozen=True)
class Vector:
    """A dense or sparse vector. `tolist()` and `numpy.asarray()` give every bin."""

    values: bytes = field(repr=False)
    length: int
    indices: bytes = field(default=b"", repr=False)

    def tolist(self) -> list[float]:
        count = len(self.values) // 4
        values = struct.unpack(f"<{count}f", self.values)
        if count == self.length:
            return list(values)
        dense = [0.0] * self.length
        for index, value in zip(struct.unpack(f"<{count}i", self.indices), values, strict=True):
            dense[index] = value
        return dense

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        import numpy  # only numpy calls this, so the client does not depend on it

        return numpy.array(self.tolist(), dtype or numpy.float32)


def as_vector(source: Any) -> Vector:
    """From a flat array, a sequence of numbers or a `texsim_features.SparseVector`."""
    if isinstance(source, Vector):
        return source
    if hasattr(source, "indices") and hasattr(source, "length"):
        indices = source.indices.astype("<i4").tobytes()
        return Vector(source.values.astype("<f4").tobytes(), source.length, indices)
    if hasattr(source, "__array__"):
        values = source.__array__()
        if values.ndim != 1 or values.dtype.kind not in "biuf":
            raise InvalidArgument(f"a vector is a flat array of numbers, not {values.shape}")
        return Vector(values.astype("<f4", copy=False).tobytes(), len(values))
    try:
        return Vector(struct.pack(f"<{len(source)}f", *source), len(source))
    except (struct.error, TypeError, OverflowError) as error:
        raise InvalidArgument(f"a vector is a flat sequence of numbers: {error}") from error


@dataclass(frozen=True)
class Region:
    """In fractions of the upright image's width and height, from its top left."""

    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class Query:
    image: Image | None = None
    id: str | None = None
    vector: Vector | None = None
    region: Region | None = None


class Operator(StrEnum):
    EQUALS = auto()
    PRESENT = auto()
    BELOW = auto()
    AT_MOST = auto()
    ABOVE = auto()
    AT_LEAST = auto()
    ID_STARTS_WITH = auto()
    ID_CONTAINS = auto()


@dataclass(frozen=True)
class Condition:
    key: str
    values: Sequence[str]
    negate: bool = False
    operator: Operator = Operator.EQUALS


@dataclass(frozen=True)
class SearchOptions:
    features: Mapping[str, float] = field(default_factory=dict)
    n: int | None = None
    where: Sequence[Condition] = ()
    exact: bool = False
    offset: int = 0
    max_distance: float | None = None
    group_by: str = ""
    diversity: float = 0.0


@dataclass  # a frozen one takes three times as long to make
class Hit:
    id: str
    distance: float
    metadata: Metadata


@dataclass(frozen=True)
class SearchResult:
    hits: Sequence[Hit]
    exact: bool
    error: Failure | None = None
    unknown_keys: Sequence[str] = ()


@dataclass(frozen=True)
class SearchResults:
    results: Sequence[SearchResult]


@dataclass(frozen=True)
class Comparison:
    distance: float


@dataclass(frozen=True)
class Source:
    """The file that a texture came from. `path` is below `folder`."""

    folder: str
    path: str
    size: int
    modified_ns: int


@dataclass(frozen=True)
class Precondition:
    """What must hold of the stored texture at the moment of a write."""

    absent: bool = False  # overwrite nothing
    digest: str | None = None  # it exists, with this digest
    folder: str | None = None  # overwrite nothing that came from another folder


@dataclass(frozen=True)
class Texture:
    id: str
    metadata: Metadata
    digest: str
    byte_count: int
    source: Source | None = None


@dataclass(frozen=True)
class Textures:
    textures: Sequence[Texture]


@dataclass(frozen=True)
class TexturePage(Textures):
    next_page_token: str
    unknown_keys: Sequence[str] = ()


@dataclass(frozen=True)
class SourcePage:
    ids: Sequence[str]
    digests: Sequence[str]
    folders: Sequence[str]
    paths: Sequence[str]
    sizes: Sequence[int]
    modified_ns: Sequence[int]
    next_page_token: str


@dataclass(frozen=True)
class TextureUpdate:
    """A change that leaves the image and vectors alone. `metadata` is merged into the stored."""

    id: str
    metadata: Metadata = field(default_factory=dict)
    remove: Sequence[str] = ()
    replace_metadata: bool = False
    source: Source | None = None
    new_id: str | None = None
    precondition: Precondition | None = None


@dataclass(frozen=True)
class IngestItem:
    id: str
    image: Image | None = None
    metadata: Metadata = field(default_factory=dict)
    vectors: Mapping[str, Vector] = field(default_factory=dict)
    source: Source | None = None
    precondition: Precondition | None = None
    replace_metadata: bool | None = None


@dataclass(frozen=True)
class IngestRequest:
    collection: str
    items: Sequence[IngestItem]


class Outcome(StrEnum):
    CREATED = auto()
    REPLACED = auto()
    UNCHANGED = auto()
    DELETED = auto()
    FAILED = auto()
    UPDATED = auto()


@dataclass(frozen=True)
class ItemResult:
    id: str
    outcome: Outcome
    error: Failure | None = None


@dataclass(frozen=True)
class ItemResults:
    results: Sequence[ItemResult]
