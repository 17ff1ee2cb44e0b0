"""The parts of one running server, short of its transports."""

import logging
import secrets
import threading
from contextlib import ExitStack
from pathlib import Path

from filelock import FileLock, Timeout

from texsim.errors import FailedPrecondition, Unavailable
from texsim_features import Feature, FeatureError
from texsim_server.backends import open_executor, redis_store
from texsim_server.collections.collection import Collection, Resources
from texsim_server.collections.config import DEFAULT_FEATURES
from texsim_server.collections.features import StoredFeature
from texsim_server.collections.operations.runner import Operations
from texsim_server.collections.operations.upgrades import Upgrades
from texsim_server.collections.registry import CollectionRegistry
from texsim_server.collections.upkeep import start_tidying
from texsim_server.extraction.warming import compile_kernels
from texsim_server.serving.access import Access
from texsim_server.serving.admission import Admission
from texsim_server.serving.cancellation import checkpoint
from texsim_server.settings import Settings
from texsim_server.stores.protocol import Store
from texsim_server.stores.sqlite.store import SqliteStore
from texsim_server.telemetry.metrics import Metrics

STORE_FILE = "texsim.sqlite"

log = logging.getLogger(__name__)


class Service:
    """`parts` closes what is opened here, in reverse order."""

    def __init__(self, settings: Settings, parts: ExitStack) -> None:
        self.settings = settings
        self.replica = secrets.token_hex(8)  # this process, as the holder of leases
        self.access = Access(settings)
        self.admission = Admission(settings.max_calls, settings.max_request_mib << 20)
        self.metrics = Metrics()

        parts.callback(_claim(settings.data).release)
        self.store = _open_store(settings)
        parts.callback(self.store.close)
        self.executor = open_executor(settings.dask, settings.workers)
        parts.callback(self.executor.close)
        cache = settings.data / ("replica-indexes" if settings.redis else "indexes")
        slots = threading.Semaphore(settings.workers), threading.Semaphore(settings.workers)
        resources = Resources(self.store, self.executor, cache, *slots, self._wait_for_upgrade)
        self.collections = CollectionRegistry(resources)
        parts.callback(self.collections.close)
        parts.callback(start_tidying(self.collections).close)
        self.operations = Operations(self.store, self.collections, self.replica)
        parts.callback(self.operations.close)
        self._upgrades = Upgrades(self.operations)

    def _wait_for_upgrade(self, collection: Collection) -> None:
        self._upgrades.wait(collection)

    def warm(self) -> None:
        """Load every index and compile the kernels in use, so that no call has to."""
        names = self.collections.configs.names()
        for name in names:
            try:
                self.warm_collection(name)
            except Exception:
                checkpoint()
                log.exception("cannot load a collection", extra={"collection": name})
        for name in () if names else DEFAULT_FEATURES:
            _compile(Feature.parse(name))

    def warm_collection(self, name: str) -> None:
        collection = self.collections.get(name)
        for feature in collection.features():
            checkpoint()
            if feature.is_outdated:
                self._upgrades.start(collection)
            else:
                _load_index(collection, feature)
            if feature.extractor:
                _compile(feature.extractor)


def _load_index(collection: Collection, feature: StoredFeature) -> None:
    try:
        index = collection.snapshot([feature]).index(feature)
    except Unavailable:
        if feature.is_closed:
            return  # an operation that resumed at this start has replaced it
        raise
    if len(index):
        index.search([index.vector(index.keys()[0])], 1)


def _compile(feature: Feature) -> None:
    """A full disk, or a network whose weights are missing, must not keep a server from starting."""
    try:
        compile_kernels(feature)
    except (OSError, FeatureError) as error:
        log.warning("not ready for use: %s", error, extra={"feature": feature.spec})


def _claim(folder: Path) -> FileLock:
    """One process to a data folder. The system lets go of the lock when the process dies."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = FileLock(folder / "texsim.lock", blocking=False, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise FailedPrecondition(
            f"another texsim is using {folder}: reach it with --server HOST:PORT, "
            "or give this one its own --data"
        ) from None
    return lock


def _open_store(settings: Settings) -> Store:
    if settings.redis and settings.originals:
        return redis_store(settings.redis, settings.originals)
    return SqliteStore(settings.data / STORE_FILE)
