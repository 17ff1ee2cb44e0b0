"""Changing the features and the ranker of a collection while it serves."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from texsim.errors import AlreadyExists, InvalidArgument
from texsim.rankers import parse_ranker, ranker_text
from texsim.v1.collections import SuppliedFeature
from texsim_server.collections.collection import THUMBNAIL, Collection
from texsim_server.collections.config import MODEL, Config, FeatureEntry, new_entries
from texsim_server.collections.following.follower import Progress
from texsim_server.collections.originals import FINGERPRINT
from texsim_server.serving import limits
from texsim_server.serving.cancellation import checkpoint

log = logging.getLogger(__name__)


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
        for entry in list(entries.values()):
            inputs = entry.head.inputs if entry.head else ()
            if needed := [each.name for each in inputs if each.name in gone]:
                raise InvalidArgument(
                    f"{entry.name} is computed from {', '.join(needed)}: "
                    f"drop {entry.name} too, or undo the training"
                )
            if any(entries.get(each.name) != each for each in inputs):
                del entries[entry.name]  # it was trained on vectors that are being replaced
        has_head = any(entry.head for entry in entries.values())
        ranker = config.ranker if has_head else config.without_head(config.ranker)
        remaining = {name: w for name, w in parse_ranker(ranker).items() if name in entries}
        config = replace(config, features=tuple(entries.values()), ranker=ranker_text(remaining))
        if not _is_still_undoable(config):
            config = replace(config, last_training=None)
        return config.with_ranker(self.ranker)


def _is_still_undoable(config: Config) -> bool:
    """Whether what the last training added is still there, and all that its undoing needs."""
    last = config.last_training
    if last is None or not set(last.added) <= set(config.features):
        return False
    restored = {entry.name: entry for entry in (*config.features, *last.removed)}
    inputs = [each for entry in last.removed if entry.head for each in entry.head.inputs]
    has_inputs = all(restored.get(each.name) == each for each in inputs)
    return has_inputs and parse_ranker(last.old_ranker).keys() <= restored.keys()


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


def apply_update(
    collection: Collection,
    update: Update,
    progress: Progress,
    finish: Callable[[Config, Config], Config] = lambda old, new: new,
) -> int:
    """Extract and index first, so that the change itself is one atomic write.

    `finish` may add to that write, given the settings before and after it.
    Gives the number of textures that had no readable image to extract from.
    """
    features = [collection.feature_of(entry) for entry in update.against(collection.config).add]
    snapshot = collection.follower.snapshot(features, progress)
    checkpoint()
    added = tuple(feature.current_entry for feature in features)
    dropped = (*update.drop, *(entry.name for entry in added))
    change = Update(added, dropped, update.ranker)
    collection.change_config(lambda old: finish(old, change.applied_to(old)))
    counts = [len(snapshot.index(feature)) for feature in features if feature.extractor]
    return len(snapshot.table) - min(counts, default=len(snapshot.table))


def drop_stale_head(collection: Collection) -> None:
    """An upgrade can change what the vectors under a head mean. Nor may an undo bring one back."""

    def change(config: Config) -> Config:
        if any(map(collection.is_stale, config.kept_for_undo)):
            config = replace(config, last_training=None)
        stale = tuple(entry.name for entry in config.features if collection.is_stale(entry))
        return Update(drop=stale).applied_to(config) if stale else config

    if (changed := change(collection.config)) != collection.config:
        log.warning("a feature has changed: train again", extra={"collection": collection.name})
        collection.adopt(changed)  # even if the disk is full
        collection.change_config(change)


def sweep(collection: Collection) -> None:
    """Delete the vectors, indexes and models of features that were dropped or never finished."""
    store = collection.store
    entries = [*collection.config.features, *collection.config.kept_for_undo]
    collection.discard_unused()
    identities = {e.identity for e in entries} | {f.identity for f in collection.features()}
    store.keep_vectors(collection.scope, [THUMBNAIL, FINGERPRINT, *identities])
    for model in set(store.record_names(collection.scope, MODEL)) - {e.model for e in entries}:
        store.delete_record(collection.scope, MODEL, model)
