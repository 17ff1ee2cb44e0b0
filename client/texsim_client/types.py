"""What calls take and return. Each class mirrors a message whose .proto file explains it."""

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum, auto
from typing import Any

from texsim_client.errors import Failure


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


@dataclass(frozen=True)
class Condition:
    key: str
    values: Sequence[str]
    negate: bool = False


@dataclass(frozen=True)
class SearchOptions:
    features: Mapping[str, float] = field(default_factory=dict)
    n: int | None = None
    where: Sequence[Condition] = ()
    exact: bool = False


@dataclass(frozen=True)
class Hit:
    id: str
    distance: float
    metadata: Mapping[str, str]


@dataclass(frozen=True)
class SearchResult:
    hits: Sequence[Hit]
    exact: bool
    error: Failure | None = None


@dataclass(frozen=True)
class SearchResults:
    results: Sequence[SearchResult]


@dataclass(frozen=True)
class Comparison:
    distance: float


@dataclass(frozen=True)
class Texture:
    id: str
    metadata: Mapping[str, str]
    digest: str
    byte_count: int


@dataclass(frozen=True)
class Textures:
    textures: Sequence[Texture]


@dataclass(frozen=True)
class TexturePage(Textures):
    next_page_token: str


@dataclass(frozen=True)
class IngestItem:
    id: str
    image: Image | None = None
    metadata: Mapping[str, str] = field(default_factory=dict)
    vectors: Mapping[str, Vector] = field(default_factory=dict)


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


@dataclass(frozen=True)
class ItemResult:
    id: str
    outcome: Outcome
    error: Failure | None = None


@dataclass(frozen=True)
class ItemResults:
    results: Sequence[ItemResult]


@dataclass(frozen=True)
class SuppliedFeature:
    """A feature whose vectors you compute yourself. `metric` is "chi-square" or "euclidean"."""

    name: str
    metric: str
    length: int
    sparse: bool = False


@dataclass(frozen=True)
class CollectionFeature:
    name: str
    metric: str
    identity: str
    trained: bool
    supplied: bool


@dataclass(frozen=True)
class Collection:
    name: str
    size: int
    features: Sequence[CollectionFeature]
    texture_count: int


@dataclass(frozen=True)
class CollectionPage:
    collections: Sequence[Collection]
    next_page_token: str


@dataclass(frozen=True)
class ParameterInfo:
    name: str
    default: str
    allowed: str
    meaning: str


@dataclass(frozen=True)
class FeatureInfo:
    name: str
    summary: str
    source: str
    metric: str
    length: int | None
    parameters: Sequence[ParameterInfo]
    cost: float | None
    g: Mapping[int, float]
    m: Mapping[int, float]
    departures: str


@dataclass(frozen=True)
class Catalogue:
    features: Sequence[FeatureInfo]


@dataclass(frozen=True)
class Training:
    feature: str
    textures: int
    replaced: bool
    measure: str = ""
    before: float | None = None
    after: float | None = None


class State(StrEnum):
    RUNNING = auto()
    SUCCEEDED = auto()
    FAILED = auto()
    CANCELLED = auto()


@dataclass(frozen=True)
class Operation:
    name: str
    collection: str
    kind: str
    state: State
    create_time: datetime
    stage: str = "waiting"
    completed: int = 0
    total: int = 0
    error: Failure | None = None
    training: Training | None = None


@dataclass(frozen=True)
class OperationPage:
    operations: Sequence[Operation]
    next_page_token: str
