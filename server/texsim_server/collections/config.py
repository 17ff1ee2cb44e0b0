"""A collection's settings, as stored. A field added with a default needs no migration."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import cast, get_args

import numpy as np

from texsim.errors import Choice, FailedPrecondition, InvalidArgument
from texsim.rankers import RankerLike, parse_ranker, ranker_text
from texsim.v1.collections import SuppliedFeature
from texsim_features import Feature, Metric, Picture, registry
from texsim_features.picture import MIN_SIZE
from texsim_server.serving import limits
from texsim_server.stores.protocol import SERVER, RecordStore
from texsim_server.stores.records import Records

DEFAULT_FEATURES = ("look", "perceptual", "colour")  # of a new collection; the first is its ranker
MODEL = "model"  # the kind of record that holds a collection's own model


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
    head: "HeadEntry | None" = None  # for a feature that is computed from the vectors of others


@dataclass(frozen=True)
class HeadEntry:
    inputs: tuple[FeatureEntry, ...]
    meanings: tuple[str, ...]  # of the inputs, when it was trained
    ranker: str  # what it was trained on top of, and what searches return to when it goes


@dataclass(frozen=True)
class TrainingReport:
    feature: str
    textures: int
    replaced: bool
    measure: str = ""
    before: float | None = None
    after: float | None = None
    truth: str = ""
    ranker: str = ""


@dataclass(frozen=True)
class LastTraining:
    """What it changed, so that it can be undone. Once it has been, both lists are empty."""

    name: str
    report: TrainingReport
    added: tuple[FeatureEntry, ...]
    removed: tuple[FeatureEntry, ...]
    old_ranker: str


@dataclass(frozen=True)
class Config:
    name: str
    scope: str  # random, so that a collection made again under an old name starts clean
    size: int
    features: tuple[FeatureEntry, ...]
    ranker: str = ""  # the default of searches; if empty, the first feature
    is_normalised: bool = False  # whether ids and metadata are in NFC, unlike those of format 1
    last_training: LastTraining | None = None

    @property
    def can_undo(self) -> bool:
        return bool(self.last_training and self.last_training.added)

    @property
    def kept_for_undo(self) -> tuple[FeatureEntry, ...]:
        return self.last_training.removed if self.last_training else ()

    @property
    def head_entry(self) -> FeatureEntry | None:
        """A collection has one at most."""
        return next((entry for entry in self.features if entry.head), None)

    @property
    def default_ranker(self) -> str:
        return self.ranker or self.features[0].name

    def without_head(self, ranker: str) -> str:
        """The ranker, with what the head was trained on top of in the head's place."""
        weights, entry = parse_ranker(ranker), self.head_entry
        if entry is None or entry.head is None or entry.name not in weights:
            return ranker
        weight, base = weights.pop(entry.name), entry.head.ranker
        if not weights:
            return base
        return ranker_text({**weights, base: weights.get(base, 0) + weight / _total(base)})

    def entry(self, name: str) -> FeatureEntry:
        """By its spec, or by the set's name if only one feature has it."""
        spec = name.lower()
        if all(entry.name != spec for entry in self.features):
            spec = Feature.parse(spec).spec
        matches = [entry for entry in self.features if entry.name == spec]
        matches = matches or [e for e in self.features if e.name.partition(":")[0] == spec]
        if len(matches) != 1:
            has = " ".join(entry.name for entry in self.features)
            raise FailedPrecondition(
                f"collection {self.name!r} has no feature {spec}, only: {has}. Add it first",
                Choice("add", [spec]),
            )
        return matches[0]

    def weights(self, ranker: RankerLike) -> dict[FeatureEntry, float]:
        """The features that count, the heaviest first. By default, of the collection's ranker."""
        given = parse_ranker(ranker) or parse_ranker(self.default_ranker)
        limits.check_count(given, "features", limits.MAX_FEATURES)
        weights: dict[FeatureEntry, float] = {}
        for name, weight in given.items():
            entry = self.entry(name)
            if weight:
                weights[entry] = weights.get(entry, 0) + weight
        return dict(sorted(weights.items(), key=lambda pair: (-pair[1], pair[0].name)))

    def with_ranker(self, ranker: str) -> "Config":
        if not ranker:
            return self
        weights = {entry.name: weight for entry, weight in self.weights(ranker).items()}
        return replace(self, ranker=ranker_text(weights))


def _total(ranker: str) -> float:
    return sum(parse_ranker(ranker).values())


def configs_in(store: RecordStore) -> Records[Config]:
    return Records(store, SERVER, "collection", Config)


def check_weights(entries: Sequence[FeatureEntry]) -> None:
    """Fail at once if a network's weights cannot be had. No per-level feature runs a network."""
    for feature in (Feature.parse(entry.name) for entry in entries if not entry.supplied_as):
        if not feature.definition.per_level:
            feature.extract(Picture(np.zeros((MIN_SIZE, MIN_SIZE), np.uint8), MIN_SIZE))


def built_in_entry(feature: Feature) -> FeatureEntry:
    model = "" if feature.fitted is None else feature.identity
    return FeatureEntry(feature.spec, feature.metric, feature.identity, model)


def supplied_entry(supplied: SuppliedFeature) -> FeatureEntry:
    name, metric = supplied.name.lower(), supplied.metric.lower()
    limits.check_name(name, "feature")
    if name in registry.names():
        raise InvalidArgument(f"{name} is a built-in feature: give yours another name")
    if metric not in get_args(Metric):
        raise InvalidArgument(
            f"the metric is chi-square, euclidean or cosine, not {supplied.metric!r}"
        )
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
    """A mix among `specs` stands for its features."""
    specs = [name for spec in specs for name in parse_ranker(spec) or [spec]]
    limits.check_count([*specs, *supplied], "features", limits.MAX_FEATURES)
    entries = list(dict.fromkeys(built_in_entry(Feature.parse(spec)) for spec in specs))
    entries += map(supplied_entry, supplied)
    if len({entry.name for entry in entries}) < len(entries):
        raise InvalidArgument("two supplied features have the same name")
    return entries
