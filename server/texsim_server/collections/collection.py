"""A collection as one server holds it."""

import shutil
import threading
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from texsim.errors import FailedPrecondition, InvalidArgument, NotFound, ResourceExhausted
from texsim.rankers import ranker_text
from texsim.v1 import collections as api
from texsim_features.decoding import READING_VERSION, StoredImage
from texsim_features.thumbnails import thumbnail_of
from texsim_server.collections.config import Config, FeatureEntry, configs_in
from texsim_server.collections.features import StoredFeature
from texsim_server.collections.following.follower import Follower
from texsim_server.collections.following.snapshot import Snapshot
from texsim_server.collections.metadata import nfc
from texsim_server.collections.originals import Originals
from texsim_server.collections.searching.ranking import Ranker
from texsim_server.extraction.executors import Executor
from texsim_server.serving.admission import PATIENCE_SECONDS, reserve
from texsim_server.serving.cancellation import holding
from texsim_server.stores.protocol import Row, Store, StoredTexture
from texsim_server.stores.records import Records
from texsim_server.telemetry.searches import SearchLog

# Kept among a texture's vectors, so that it goes when the texture does.
THUMBNAIL = f"thumbnail-{READING_VERSION}"
MAX_KEPT_RANKERS = 32

Record = TypeVar("Record")


@dataclass(frozen=True)
class Resources:
    """What the collections of a server share."""

    store: Store
    executor: Executor
    cache: Path
    cpu_slots: threading.Semaphore
    analysis_slots: threading.Semaphore
    wait_for_upgrade: Callable[["Collection"], None]


class Collection:
    def __init__(self, config: Config, resources: Resources) -> None:
        self.config = config
        self.name, self.scope, self.size = config.name, config.scope, config.size
        self.store, self.executor = resources.store, resources.executor
        self.cache = resources.cache / config.scope
        self.originals = Originals(self.store, self.scope, self.size, self.executor)
        self.follower = Follower(self.store, self.scope, self.originals)
        self.searches = SearchLog()
        self._resources = resources
        self._features: dict[FeatureEntry, StoredFeature] = {}
        # Parsing them again would take a quarter of a small search.
        self._rankers: dict[Hashable, tuple[Config, Ranker]] = {}

    def adopt(self, config: Config) -> None:
        """Take newer settings, and let go of the features that they no longer have."""
        old, self.config = self.config, config
        for entry in set(old.features) - set(config.features):
            self._discard(entry)
        for entry in config.features:
            self.feature_of(entry).entry = entry  # its identity is not part of what is compared

    def change_config(self, change: Callable[[Config], Config]) -> None:
        def checked(config: Config) -> Config:
            if config.scope != self.scope:
                raise NotFound(f"collection {self.name!r} was deleted")
            return change(config)

        self.adopt(configs_in(self.store).update(self.name, checked))

    def records(self, kind: str, shape: type[Record]) -> Records[Record]:
        return Records(self.store, self.scope, kind, shape)

    def describe(self) -> api.Collection:
        features = [
            api.CollectionFeature(
                entry.name,
                entry.metric,
                entry.identity,
                trained=bool(entry.model),
                supplied=bool(entry.supplied_as),
                inputs=[each.name for each in entry.head.inputs] if entry.head else [],
            )
            for entry in self.config.features
        ]
        count, ranker = self.store.count(self.scope), self.ranker().name
        return api.Collection(self.name, self.size, features, count, ranker, self.config.can_undo)

    def features(self) -> list[StoredFeature]:
        return [self.feature_of(entry) for entry in self.config.features]

    def feature_of(self, entry: FeatureEntry) -> StoredFeature:
        return self._features.get(entry) or self._features.setdefault(
            entry, StoredFeature(entry, self.config, self.store, self.cache)
        )

    def is_stale(self, entry: FeatureEntry) -> bool:
        return StoredFeature(entry, self.config, self.store, self.cache).is_stale

    def feature(self, name: str = "") -> StoredFeature:
        """By default, the heaviest in the collection's ranker."""
        features = self.ranker(name).features
        if name and len(features) > 1:
            raise InvalidArgument(f"this takes one feature, not the mix {name[:200]!r}")
        return features[0]

    def ranker(self, given: str | Mapping[str, float] = "") -> Ranker:
        """By default, the collection's own."""
        config, key = self.config, given if isinstance(given, str) else tuple(given.items())
        made_for, ranker = self._rankers.get(key, (None, None))
        if ranker is None or made_for is not config or any(f.is_closed for f in ranker.weights):
            if len(self._rankers) >= MAX_KEPT_RANKERS:
                self._rankers.clear()
            ranker = self._new_ranker(config, given)
            self._rankers[key] = config, ranker
        return ranker

    def _new_ranker(self, config: Config, given: str | Mapping[str, float]) -> Ranker:
        weights = config.weights(given)
        name = ranker_text({entry.name: weight for entry, weight in weights.items()})
        total = sum(weights.values())
        return Ranker(name, {self.feature_of(e): weight / total for e, weight in weights.items()})

    def snapshot(self, features: Sequence[StoredFeature] = ()) -> Snapshot:
        if any(feature.is_outdated for feature in features):
            self._resources.wait_for_upgrade(self)
        return self.follower.snapshot(features)

    def discard_unused(self) -> None:
        """Let go of the features that are not in the settings, and delete all other indexes."""
        for entry in set(self._features) - set(self.config.features):
            self._discard(entry)
        used = {feature.identity for feature in self.features()}
        for folder in self.cache.glob("*"):
            if folder.name not in used:
                shutil.rmtree(folder, ignore_errors=True)

    def _discard(self, entry: FeatureEntry) -> None:
        self.feature_of(entry).discard()
        self._features.pop(entry, None)

    def rows_by_id(self, ids: Sequence[str]) -> dict[str, Row]:
        """Those that exist, under the ids that were asked for, in whatever Unicode form."""
        return {id: texture.row for id, texture in self.read(ids, ()).items()}

    def read(
        self, ids: Sequence[str], identities: Sequence[str], originals: bool = False
    ) -> dict[str, StoredTexture]:
        """As `rows_by_id`, with vectors and perhaps originals."""
        composed = {id: nfc(id) for id in ids if not id.isascii()}
        forms = list({*ids, *composed.values()}) if composed else ids
        stored = self.store.read(self.scope, forms, identities, originals)
        found = {id: stored[form] for id, form in composed.items() if form in stored}
        # The exact spelling comes first, as a collection from format 1 may have both.
        return found | {id: stored[id] for id in ids if id in stored}

    def texture(
        self, id: str, identities: Sequence[str] = (), original: bool = False
    ) -> StoredTexture:
        texture = self.read([id], identities, original).get(id)
        if texture is None:
            raise self.missing(id)
        if original and texture.original is None:
            raise FailedPrecondition(f"texture {id!r} was ingested without an image")
        return texture

    def row(self, id: str) -> Row:
        return self.texture(id).row

    def rows(self, after: str = "") -> Iterator[Row]:
        """In order of id."""
        while rows := self.store.list_rows(self.scope, after, 1000):
            yield from rows
            after = rows[-1].id

    def missing(self, id: str) -> NotFound:
        return NotFound(f"collection {self.name!r} has no texture {id!r}")

    def original(self, id: str) -> bytes:
        reserve(self.row(id).byte_count)
        return StoredImage(self.texture(id, original=True).original or b"")

    def thumbnail(self, id: str) -> bytes:
        if small := self.texture(id, [THUMBNAIL]).vectors.get(THUMBNAIL):
            return small
        with self.cpu_slot():
            texture = self.texture(id, original=True)
            small = thumbnail_of(StoredImage(texture.original or b""))
        with suppress(ResourceExhausted):
            self.store.put_vectors(self.scope, THUMBNAIL, {texture.row.key: small})
        return small

    def cpu_slot(self) -> AbstractContextManager[None]:
        """Hold this around a call's work on one image: it bounds memory and the queue."""
        return holding(self._resources.cpu_slots, PATIENCE_SECONDS)

    def analysis_slot(self) -> AbstractContextManager[None]:
        """The same for long work, such as an evaluation, which must not keep searches waiting."""
        return holding(self._resources.analysis_slots, PATIENCE_SECONDS)

    def close(self) -> None:
        for feature in list(self._features.values()):
            feature.close()
