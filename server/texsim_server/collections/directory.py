"""The collections of a store: finding, creating and deleting them."""

import secrets
import shutil
import threading
from collections.abc import Sequence
from pathlib import Path

from texsim_client.errors import InvalidArgument
from texsim_features.picture import MAX_SIZE, MIN_SIZE
from texsim_server import limits
from texsim_server.collections.collection import Collection
from texsim_server.collections.config import Config, FeatureEntry
from texsim_server.collections.space import Site
from texsim_server.executors import Executor
from texsim_server.stores.protocol import SERVER, Store
from texsim_server.stores.records import Records


class Directory:
    def __init__(self, store: Store, executor: Executor, cache: Path, cores: int) -> None:
        self.configs = Records(store, SERVER, "collection", Config)
        self._store = store
        self._executor = executor
        self._cache = cache
        self._cores = threading.Semaphore(cores)
        self._open: dict[str, Collection] = {}
        self._opening = threading.Lock()

    def get(self, name: str) -> Collection:
        """With its settings as they are now, which another replica may have changed."""
        collection = self._open.get(name)
        if collection is not None and collection.config is self.configs.find(name):
            return collection
        with self._opening:
            config = self.configs.find(name)
            if name in self._open and (config is None or config.scope != self._open[name].scope):
                self._forget(name)
            config = config or self.configs.get(name)
            if name not in self._open:
                cache = self._cache / config.scope
                site = Site(self._store, self._executor, config.scope, config.size, cache)
                self._open[name] = Collection(config, site, self._cores)
            self._open[name].adopt(config)
            return self._open[name]

    def create(self, name: str, size: int, features: Sequence[FeatureEntry]) -> Collection:
        limits.check_name(name, "collection")
        if not MIN_SIZE <= size <= MAX_SIZE:
            raise InvalidArgument(f"the size must be {MIN_SIZE} to {MAX_SIZE}, not {size}")
        self.configs.create(name, Config(name, secrets.token_hex(6), size, tuple(features)))
        return self.get(name)

    def delete(self, name: str) -> None:
        scope = self.get(name).scope
        # If this is interrupted, or an ingest is still writing, `tidy` finishes the job.
        self._store.put_record(SERVER, "abandoned", scope, b"")
        self.configs.delete(name)
        with self._opening:
            if name in self._open and self._open[name].scope == scope:
                self._forget(name)
        self._store.drop_scope(scope)

    def _forget(self, name: str) -> None:
        collection = self._open.pop(name)
        collection.close()
        shutil.rmtree(collection.site.cache, ignore_errors=True)

    def tidy(self) -> None:
        """Remove what deleted collections left behind. Call it before serving."""
        abandoned = self._store.record_names(SERVER, "abandoned")
        live = {config.scope for config in self.configs.all()}
        for scope in abandoned:
            if scope not in live:
                self._store.drop_scope(scope)
            self._store.delete_record(SERVER, "abandoned", scope)
        for folder in self._cache.glob("*"):
            if folder.name not in live:
                shutil.rmtree(folder, ignore_errors=True)

    def close(self) -> None:
        for collection in list(self._open.values()):
            collection.close()
