"""A collection's settings, as stored."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import cast, get_args

from texsim.errors import InvalidArgument
from texsim.v1.collections import SuppliedFeature
from texsim_features import Feature, Metric, registry
from texsim_server.serving import limits


@dataclass(frozen=True)
class FeatureEntry:
    name: str
    metric: Metric
    # The identity that every texture was last extracted with. A new version of the code or of a
    # shipped model gives the feature another, and is still the same entry.
    identity: str = field(compare=False)
    model: str = ""  # names the record of the collection's own model
    supplied_as: str = ""  # the identity of a feature whose vectors clients bring
    length: int = 0
    sparse: bool = False


@dataclass(frozen=True)
class Config:
    name: str
    scope: str  # random, so that a collection made again under an old name starts clean
    size: int
    features: tuple[FeatureEntry, ...]


def built_in_entry(feature: Feature) -> FeatureEntry:
    model = "" if feature.fitted is None else feature.identity
    return FeatureEntry(feature.spec, feature.metric, feature.identity, model)


def supplied_entry(supplied: SuppliedFeature) -> FeatureEntry:
    name, metric = supplied.name.lower(), supplied.metric.lower()
    limits.check_name(name, "feature")
    if name in registry.names():
        raise InvalidArgument(f"{name} is a built-in feature: give yours another name")
    if metric not in get_args(Metric):
        raise InvalidArgument(f"the metric is chi-square or euclidean, not {supplied.metric!r}")
    if supplied.sparse and metric != "chi-square":
        raise InvalidArgument("only a chi-square feature can be sparse")
    longest = limits.MAX_SPARSE_LENGTH if supplied.sparse else limits.MAX_DENSE_LENGTH
    if not 1 <= supplied.length <= longest:
        raise InvalidArgument(f"the length of {name} must be 1 to {longest:,}")
    identity = secrets.token_hex(8)
    return FeatureEntry(
        name, cast(Metric, metric), identity, "", identity, supplied.length, supplied.sparse
    )


def new_entries(specs: Sequence[str], supplied: Sequence[SuppliedFeature]) -> list[FeatureEntry]:
    limits.check_count([*specs, *supplied], "features", limits.MAX_FEATURES)
    entries = list(dict.fromkeys(built_in_entry(Feature.parse(spec)) for spec in specs))
    entries += map(supplied_entry, supplied)
    if len({entry.name for entry in entries}) < len(entries):
        raise InvalidArgument("two supplied features have the same name")
    return entries
