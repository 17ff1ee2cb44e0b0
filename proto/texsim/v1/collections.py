"""The messages of collections.proto, which documents each field."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class SuppliedFeature:
    """A feature whose vectors you compute yourself: "chi-square", "euclidean" or "cosine"."""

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
    inputs: Sequence[str] = ()


@dataclass(frozen=True)
class Collection:
    name: str
    size: int
    features: Sequence[CollectionFeature]
    texture_count: int
    ranker: str = ""
    can_undo: bool = False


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
