"""Changing the features of a collection while it serves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from texsim.errors import InvalidArgument, NotFound
from texsim.v1.collections import SuppliedFeature
from texsim_features import Feature
from texsim_server.collections.collection import THUMBNAIL, Collection
from texsim_server.collections.config import Config, FeatureEntry, new_entries
from texsim_server.serving import limits
from texsim_server.serving.cancellation import checkpoint
from texsim_server.stores.protocol import SERVER
from texsim_server.stores.records import Records

STEP = 64

# Reports a stage, how much of it is done, and out of how much. Raises if the work is cancelled.
Progress = Callable[[str, int, int], None]


@dataclass(frozen=True)
class Update:
    add: tuple[FeatureEntry, ...] = ()  # one with the name of a present feature takes its place
    drop: tuple[str, ...] = ()

    def applied_to(self, config: Config) -> Config:
        entries = {entry.name: entry for entry in config.features if entry.name not in self.drop}
        entries |= {entry.name: entry for entry in self.add}
        if not entries:
            raise InvalidArgument("a collection must keep at least one feature")
        limits.check_count(entries, "features", limits.MAX_FEATURES)
        return replace(config, features=tuple(entries.values()))


def plan_update(
    collection: Collection,
    add: Sequence[str],
    drop: Sequence[str],
    supplied: Sequence[SuppliedFeature],
) -> Update:
    """Check a request. Adding a feature that is there, trained or not, leaves it alone."""
    if "" in drop:
        raise InvalidArgument("name the feature to drop")
    dropped = tuple(collection.space(name).name for name in drop)
    kept = {entry.name for entry in collection.config.features} - set(dropped)
    entries = new_entries(add, supplied)
    for entry in entries:
        if entry.supplied_as and entry.name in kept:
            raise InvalidArgument(f"the collection already has a feature named {entry.name}")
    update = Update(tuple(entry for entry in entries if entry.name not in kept), dropped)
    update.applied_to(collection.config)
    return update


def apply_update(collection: Collection, update: Update, progress: Progress) -> None:
    """Extract and index first, so that the change itself is one atomic write."""
    spaces = [collection.space_of(entry) for entry in update.add]
    features = [space.feature for space in spaces if space.feature]
    _extract_missing(collection, features, progress)
    for done, space in enumerate(spaces):
        progress("indexing", done, len(spaces))
        space.catch_up()
    checkpoint()

    def change(config: Config) -> Config:
        if config.scope != collection.scope:
            raise NotFound(f"collection {collection.name!r} was deleted")
        added = tuple(replace(space.entry, identity=space.identity) for space in spaces)
        return Update(added, update.drop).applied_to(config)

    configs = Records(collection.store, SERVER, "collection", Config)
    collection.adopt(configs.update(collection.name, change))


def _extract_missing(collection: Collection, features: list[Feature], progress: Progress) -> None:
    """As `Space.vectors` would, but with progress, and decoding once for all the features."""
    site, store = collection.site, collection.store
    keys = store.keys(site.scope).tolist() if features else []
    step = max(STEP, 8 * site.executor.workers)
    for start in range(0, len(keys), step):
        progress("extracting", start, len(keys))
        part = keys[start : start + step]
        done = set(part).intersection(
            *(store.vectors(site.scope, f.identity, part) for f in features)
        )
        site.extract(features, [key for key in part if key not in done])


def sweep(collection: Collection) -> None:
    """Delete the vectors, indexes and models of features that were dropped or never finished."""
    store, entries = collection.store, collection.config.features
    collection.discard_unused()
    identities = {entry.identity for entry in entries} | {s.identity for s in collection.spaces()}
    store.keep_vectors(collection.scope, [THUMBNAIL, *identities])
    for model in set(store.record_names(collection.scope, "model")) - {e.model for e in entries}:
        store.delete_record(collection.scope, "model", model)
