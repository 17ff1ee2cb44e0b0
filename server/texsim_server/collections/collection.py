"""A collection as one server holds it."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from typing import TypeVar

from texsim.errors import Cancelled, FailedPrecondition, NotFound, ResourceExhausted
from texsim.v1 import collections as api
from texsim_features import Feature, decode
from texsim_features.thumbnails import thumbnail
from texsim_server.collections.config import Config, FeatureEntry
from texsim_server.collections.labels import Labels
from texsim_server.collections.space import Site, Space
from texsim_server.serving.admission import PATIENCE_SECONDS, reserve
from texsim_server.serving.cancellation import holding
from texsim_server.stores.protocol import Row
from texsim_server.stores.records import Records

THUMBNAIL = "thumbnail"  # kept among a texture's vectors, so that it goes when the texture does

Record = TypeVar("Record")
Content = TypeVar("Content")

log = logging.getLogger(__name__)


class Collection:
    def __init__(self, config: Config, site: Site, cores: threading.Semaphore) -> None:
        self.config = config
        self.name = config.name
        self.site = site
        self.store = site.store
        self.scope = site.scope
        self.labels = Labels(site.store, site.scope)
        self._cores = cores
        self._spaces: dict[FeatureEntry, Space] = {}

    def adopt(self, config: Config) -> None:
        """Take newer settings, and let go of the features that they no longer have."""
        old, self.config = self.config, config
        for entry in set(old.features) - set(config.features):
            self._discard(entry)

    def records(self, kind: str, shape: type[Record]) -> Records[Record]:
        return Records(self.store, self.scope, kind, shape)

    def describe(self) -> api.Collection:
        features = [
            api.CollectionFeature(e.name, e.metric, e.identity, bool(e.model), bool(e.supplied_as))
            for e in self.config.features
        ]
        return api.Collection(self.name, self.site.size, features, self.store.count(self.scope))

    def spaces(self) -> list[Space]:
        return [self.space_of(entry) for entry in self.config.features]

    def space_of(self, entry: FeatureEntry) -> Space:
        return self._spaces.get(entry) or self._spaces.setdefault(entry, Space(self.site, entry))

    def space(self, name: str = "") -> Space:
        """By its spec, or by the set's name if only one feature has it. By default the first."""
        entries = self.config.features
        if not name:
            return self.space_of(entries[0])
        spec = name.strip().lower()
        if all(entry.name != spec for entry in entries):
            spec = Feature.parse(spec).spec
        matches = [entry for entry in entries if entry.name == spec]
        matches = matches or [entry for entry in entries if entry.name.partition(":")[0] == spec]
        if len(matches) != 1:
            has = " ".join(entry.name for entry in entries)
            raise FailedPrecondition(
                f"collection {self.name!r} has no feature {spec}, only: {has}. "
                f"To add it: texsim collection update --collection {self.name} --add {spec}"
            )
        return self.space_of(matches[0])

    def discard_unused(self) -> None:
        for entry in set(self._spaces) - set(self.config.features):
            self._discard(entry)

    def _discard(self, entry: FeatureEntry) -> None:
        self.space_of(entry).discard()
        self._spaces.pop(entry, None)

    def publish(self) -> None:
        """Bring the indexes up to date after a write, so that searches need not."""
        for space in {*self.spaces(), *(s for s in list(self._spaces.values()) if s.is_open)}:
            try:
                space.catch_up()
            except Cancelled:
                continue
            except Exception:
                # The write is safe in the store, and the next search will try again.
                log.exception("could not update an index", extra={"feature": space.name})

    def row(self, id: str) -> Row:
        row = self.store.rows_by_id(self.scope, [id]).get(id)
        if row is None:
            raise self.missing(id)
        return row

    def rows(self) -> Iterator[Row]:
        """Every texture, in order of id."""
        after = ""
        while rows := self.store.list_rows(self.scope, after, 1000):
            yield from rows
            after = rows[-1].id

    def missing(self, id: str) -> NotFound:
        return NotFound(f"collection {self.name!r} has no texture {id!r}")

    def read(self, id: str, fetch: Callable[[int], Content | None], what: str) -> Content:
        """`fetch(key)` of a texture, starting again if it is replaced in between."""
        while True:
            before = self.store.cursor(self.scope)
            key = self.row(id).key
            if (content := fetch(key)) is not None:
                return content
            changes = self.store.changes(self.scope, before)
            if changes and key not in changes.present and self.row(id).key == key:
                raise FailedPrecondition(f"texture {id!r} was ingested without {what}")

    def original(self, id: str) -> bytes:
        reserve(self.row(id).byte_count)
        return self.read(id, lambda key: self.store.original(self.scope, key), "an image")

    def thumbnail(self, id: str) -> bytes:
        return self.read(id, self._thumbnail, "an image")

    def _thumbnail(self, key: int) -> bytes | None:
        if stored := self.store.vectors(self.scope, THUMBNAIL, [key]):
            return stored[key]
        with self.core():
            if (image := self.store.original(self.scope, key)) is None:
                return None
            small = thumbnail(decode(image))
        with suppress(ResourceExhausted):
            self.store.put_vectors(self.scope, THUMBNAIL, {key: small})
        return small

    def delete(self, ids: Sequence[str]) -> list[bool]:
        existed = self.store.delete_textures(self.scope, ids)
        self.publish()
        return existed

    def core(self) -> AbstractContextManager[None]:
        """Hold this around heavy work in a call's own thread: it bounds memory and the queue."""
        return holding(self._cores, PATIENCE_SECONDS)

    def close(self) -> None:
        for space in list(self._spaces.values()):
            space.close()
