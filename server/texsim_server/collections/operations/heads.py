"""Fitting a head, the feature `learned`, over the vectors that a collection has stored."""

import secrets
from collections.abc import Sequence
from functools import partial
from itertools import count

import numpy as np

from texsim.errors import FailedPrecondition
from texsim_evaluation.learning import TrainedRanker, train_head
from texsim_evaluation.learning.validation import most_judged
from texsim_features import Feature
from texsim_server.collections.collection import Collection
from texsim_server.collections.config import (
    DEFAULT_FEATURES,
    Config,
    FeatureEntry,
    HeadEntry,
    built_in_entry,
)
from texsim_server.collections.features import StoredFeature
from texsim_server.collections.following.follower import EXTRACTION_STEP, Progress
from texsim_server.collections.operations.updates import Update
from texsim_server.collections.searching.ranking import Ranker
from texsim_server.quality.judged import Judged, head_input

NAME = "learned"


def fit_head(
    collection: Collection, name: str, truth: str, progress: Progress
) -> tuple[TrainedRanker, int, Update]:
    """The head, the number of textures it was fitted to, and the update that puts it to use.

    The update adds the head first. `name` is the ranker to train; empty for the collection's.
    """
    config, given, default = collection.config, collection.ranker(name), collection.ranker()
    base = collection.ranker(config.without_head(given.name))
    old_head = config.head_entry
    becomes_default = default.name in (given.name, old_head and old_head.name)
    # The gain is measured against the ranker whose place it would take.
    if becomes_default:
        rival = default
    elif old_head:
        rival = collection.ranker(old_head.name)
    else:
        rival = given
    beside = [] if name else _beside(collection, base)
    sources = _distinct([*base.features, *(s for f in given.features for s in f.sources), *beside])

    judged = _judged(collection, truth, base, rival, progress)
    _extract_lacking(collection, judged, sources, progress)
    inputs = [
        head_input(collection, source, judged.keys)._replace(weight=base.weights.get(source, 0))
        for source in sources
    ]
    current = judged.ranked_by(rival).cross_validated
    trained = train_head(inputs, judged.truth, current, partial(progress, "fitting"))

    entries = tuple(source.current_entry for source in sources)
    head = HeadEntry(entries, tuple(source.meaning for source in sources), base.name)
    model = secrets.token_hex(8)
    entry = FeatureEntry(_head_name(config), "euclidean", model, model, head=head)
    lacking = [source.entry for source in sources if source.entry not in config.features]
    update = Update((entry, *lacking), (entry.name,), entry.name if becomes_default else "")
    return trained, len(judged.keys), update


def _beside(collection: Collection, ranker: Ranker) -> list[StoredFeature]:
    """What else people may have gone by. Nothing, if queries by this ranker bring no image."""
    if not any(feature.extractor for feature in ranker.features):
        return []
    entries = [entry for entry in collection.config.features if entry.name in DEFAULT_FEATURES]
    entries.append(built_in_entry(Feature.parse("colour")))
    return list(map(collection.feature_of, entries))


def _distinct(features: Sequence[StoredFeature]) -> list[StoredFeature]:
    first: dict[str, StoredFeature] = {}
    for feature in features:
        first.setdefault(feature.name, feature)
    return list(first.values())


def _judged(
    collection: Collection, truth: str, base: Ranker, rival: Ranker, progress: Progress
) -> Judged:
    """The textures to learn from: both rankers must be able to place them."""
    features = _distinct([*base.features, *rival.features])
    collection.follower.snapshot(features, progress)  # which waits, unlike a search
    judged = Judged.of(collection, truth, features)
    is_placed = np.ones(len(judged.keys), bool)
    for ranker in base, rival:
        held = [judged.snapshot.index(feature).contains(judged.keys) for feature in ranker.features]
        is_placed &= np.any(held, axis=0)
        if not is_placed.any():
            raise FailedPrecondition(f"no texture of {truth!r} has a vector of {ranker.name}")
    judged = judged.among(np.flatnonzero(is_placed))
    return judged.among(most_judged(judged.truth))


def _extract_lacking(
    collection: Collection, judged: Judged, sources: Sequence[StoredFeature], progress: Progress
) -> None:
    """Only a feature that is new to the collection, or outdated, needs the judged images."""
    ids = list(map(judged.snapshot.table.id_of, judged.keys))
    for start in range(0, len(ids), EXTRACTION_STEP):
        progress("sampling", start, len(ids))
        collection.originals.with_vectors(sources, ids[start : start + EXTRACTION_STEP])


def _head_name(config: Config) -> str:
    """A supplied feature may have taken the usual one."""
    if config.head_entry:
        return config.head_entry.name
    taken = {entry.name for entry in config.features}
    names = (f"{NAME}-{number}" if number > 1 else NAME for number in count(1))
    return next(name for name in names if name not in taken)
