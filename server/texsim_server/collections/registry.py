"""The collections of a store: finding, creating and deleting them."""

import logging
import re
import secrets
import shutil
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from texsim.errors import Cancelled, InvalidArgument, ResourceExhausted, TexsimError, Unavailable
from texsim_features.picture import MAX_SIZE, MIN_SIZE
from texsim_server.collections.collection import Collection, Resources
from texsim_server.collections.config import Config, FeatureEntry, check_weights, configs_in
from texsim_server.collections.operations.updates import drop_stale_head
from texsim_server.collections.writing.editing import normalise_stored_text
from texsim_server.collections.writing.renaming import finish_renames
from texsim_server.serving import limits
from texsim_server.serving.cancellation import holding
from texsim_server.stores.protocol import SERVER, LostOriginal

ABANDONED = "abandoned"  # the kind of record that marks a scope to be removed, unless it is listed
DRAFT_SECONDS = 3600
_SCOPE = re.compile(r"[0-9a-f]{12}")

log = logging.getLogger(__name__)


def check_size(size: int) -> None:
    if not MIN_SIZE <= size <= MAX_SIZE:
        raise InvalidArgument(f"the size must be {MIN_SIZE} to {MAX_SIZE}, not {size}")


class CollectionRegistry:
    def __init__(self, resources: Resources) -> None:
        self.configs = configs_in(resources.store)
        self._store = resources.store
        self._resources = resources
        self._open: dict[str, Collection] = {}
        self._opening = threading.Lock()
        self.needs_tidying = True

    def get(self, name: str) -> Collection:
        """With its settings as they are now, which another replica may have changed."""
        found = self._open.get(name)
        if found and (not self._store.shared or found.config is self.configs.find(name)):
            return found
        with holding(self._opening):
            config = self.configs.find(name)
            if name in self._open and (config is None or config.scope != self._open[name].scope):
                self._forget(name)
            config = config or self.configs.get(name)
            if name not in self._open:
                self._open[name] = _brought_up_to_date(self.unlisted(config))
            elif self._store.shared:
                self._open[name].adopt(config)
            return self._open[name]

    def known_names(self) -> set[str]:
        """With those that another replica has deleted, which `get` lets go of."""
        return {*self.configs.names(), *list(self._open)}

    def unlisted(self, config: Config) -> Collection:
        return Collection(config, self._resources)

    def create(
        self, name: str, size: int, features: Sequence[FeatureEntry], ranker: str = ""
    ) -> Collection:
        limits.check_name(name, "collection")
        check_size(size)
        if self.configs.find(name) is None:  # else it is refused below, whatever its features
            check_weights(features)
        config = Config(name, secrets.token_hex(6), size, tuple(features), is_normalised=True)
        self.configs.create(name, config.with_ranker(ranker))
        collection = self.get(name)
        collection.snapshot(collection.features())  # so that its indexes grow with the ingest
        return collection

    def delete(self, name: str) -> None:
        with holding(self._opening):
            scope = self.configs.get(name).scope
            # If this is interrupted, or an ingest is still writing, `tidy` finishes the job.
            self._store.put_record(SERVER, ABANDONED, scope, b"")
            self.configs.delete(name)
            if name in self._open:
                self._forget(name)
        shutil.rmtree(self._resources.cache / scope, ignore_errors=True)
        try:
            self._store.drop_scope(scope)
        except Cancelled:
            self.needs_tidying = True
            raise

    def _forget(self, name: str) -> None:
        collection = self._open.pop(name)
        collection.close()
        shutil.rmtree(collection.cache, ignore_errors=True)

    @contextmanager
    def draft(self) -> Iterator[str]:
        """A scope to fill out of sight. It is removed on leaving, unless `list_draft` has run."""
        scope = secrets.token_hex(6)
        self._lease_draft(scope, scope)
        self._store.put_record(SERVER, ABANDONED, scope, b"")
        try:
            yield scope
        except Unavailable:
            raise  # the store may yet list it, so only `tidy` can tell
        except BaseException:
            self._drop_unless_listed(scope)
            raise
        self._drop_unless_listed(scope)

    def keep_draft(self, scope: str) -> None:
        """Tell replicas that start meanwhile to leave it alone."""
        if (
            not self._lease_draft(scope, scope)
            or self._store.record(SERVER, ABANDONED, scope) is None
        ):
            raise Unavailable("the restore stalled, and another replica cleared it: start again")

    def list_draft(self, config: Config) -> None:
        self.keep_draft(config.scope)
        self.configs.create(config.name, config)

    def _lease_draft(self, scope: str, holder: str, seconds: float = DRAFT_SECONDS) -> bool:
        return self._store.lease(f"drafts/{scope}", holder, seconds)

    def _drop_unless_listed(self, scope: str) -> None:
        try:
            if all(config.scope != scope for config in self.configs.all()):
                self._store.drop_scope(scope)
            self._store.delete_record(SERVER, ABANDONED, scope)
            self._lease_draft(scope, scope, 0)
        except Cancelled:
            with suppress(TexsimError):
                self._lease_draft(scope, scope, 0)
            self.needs_tidying = True
        except TexsimError as error:
            log.warning("the next start will remove what a collection left: %s", error)

    def tidy(self) -> None:
        """Remove what deletions and restores left behind."""
        self.needs_tidying = False
        folders = list(self._resources.cache.glob("*"))  # first, as a new collection may make one
        live = {config.scope for config in self.configs.all()}
        for folder in folders:
            # The data folder may have had an "indexes" folder of the user's own.
            if _SCOPE.fullmatch(folder.name) and folder.name not in live:
                shutil.rmtree(folder, ignore_errors=True)
        for scope in self._store.record_names(SERVER, ABANDONED):
            if self._lease_draft(scope, "tidy"):
                self._drop_unless_listed(scope)

    def close(self) -> None:
        for collection in list(self._open.values()):
            collection.close()


def _brought_up_to_date(collection: Collection) -> Collection:
    """Finish what a crash cut short, and take the step from format 1 that all stores share."""
    try:
        drop_stale_head(collection)
        finish_renames(collection)
        if not collection.config.is_normalised:
            normalise_stored_text(collection)
            collection.change_config(lambda config: replace(config, is_normalised=True))
    except (ResourceExhausted, LostOriginal) as error:  # it must open, or neither can be mended
        log.warning("left for the next start: %s", error, extra={"collection": collection.name})
    return collection
