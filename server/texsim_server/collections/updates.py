"""Changing the features and the ranker of a collection while it serves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from texsim.errors import AlreadyExists, InvalidArgument
from texsim.rankers import parse_ranker, ranker_text
from texsim.v1.collections import SuppliedFeature
from texsim_server.collections.collection import THUMBNAIL, Collection
from texsim_server.collections.config import MODEL, Config, FeatureEntry, new_entries
from texsim_server.collections.follower import Progress
from texsim_server.serving import limits
from texsim_server.serving.cancellation import checkpoint


@dataclass(frozen=True)
class Update:
    add: tuple[FeatureEntry, ...] = ()
    drop: tuple[str, ...] = ()  # to replace a feature, drop it and add another of its name
    ranker: str = ""

    def against(self, config: Config) -> "Update":
        """Less what is there already: earlier operations may have run since this was planned."""
        kept = {entry.name: entry for entry in config.features if entry.name not in self.drop}
        for entry in self.add:
            if entry.supplied_as and kept.get(entry.name, entry) != entry:
                raise AlreadyExists(f"the collection already has a feature named {entry.name}")
        return replace(self, add=tuple(e for e in self.add if kept.get(e.name, e) == e))

    def applied_to(self, config: Config) -> Config:
        added = {entry.name: entry for entry in self.against(config).add}
        gone = set(self.drop) - added.keys()
        entries = {entry.name: entry for entry in config.features if entry.name not in gone} | added
        if not entries:
            raise InvalidArgument("a collection must keep at least one feature")
        limits.check_count(entries, "features", limits.MAX_FEATURES)
        remaining = {name: w for name, w in parse_ranker(config.ranker).items() if name in entries}
        config = replace(config, features=tuple(entries.values()), ranker=ranker_text(remaining))
        return config.with_ranker(self.ranker)


def plan_update(
    collection: Collection,
    add: Sequence[str],
    drop: Sequence[str],
    supplied: Sequence[SuppliedFeature],
    ranker: str,
) -> Update:
    """Check a request. Adding a feature that is there, trained or not, leaves it alone."""
    if not all(map(str.strip, drop)):
        raise InvalidArgument("name the feature to drop")
    dropped = tuple(feature.name for name in drop for feature in collection.ranker(name).features)
    update = Update(tuple(new_entries(add, supplied)), dropped, ranker)
    try:
        update.applied_to(collection.config)
    except AlreadyExists as error:
        raise InvalidArgument(str(error)) from None
    return update


def apply_update(collection: Collection, update: Update, progress: Progress) -> int:
    """Extract and index first, so that the change itself is one atomic write.

    Gives the number of textures that had no readable image to extract from.
    """
    features = [collection.feature_of(entry) for entry in update.against(collection.config).add]
    snapshot = collection.follower.snapshot(features, progress)
    checkpoint()
    added = tuple(feature.current_entry for feature in features)
    dropped = (*update.drop, *(entry.name for entry in added))
    collection.change_config(Update(added, dropped, update.ranker).applied_to)
    counts = [len(snapshot.index(feature)) for feature in features if feature.extractor]
    return len(snapshot.table) - min(counts, default=len(snapshot.table))


def sweep(collection: Collection) -> None:
    """Delete the vectors, indexes and models of features that were dropped or never finished."""
    store, entries = collection.store, collection.config.features
    collection.discard_unused()
    identities = {e.identity for e in entries} | {f.identity for f in collection.features()}
    store.keep_vectors(collection.scope, [THUMBNAIL, *identities])
    for model in set(store.record_names(collection.scope, MODEL)) - {e.model for e in entries}:
        store.delete_record(collection.scope, MODEL, model)
