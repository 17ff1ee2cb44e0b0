"""Fitting a collection's own dictionary or ranker."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from texsim.errors import FailedPrecondition, InvalidArgument
from texsim.v1.operations import Training
from texsim_features import Feature, Picture
from texsim_server.collections.collection import Collection
from texsim_server.collections.config import built_in_entry
from texsim_server.collections.updates import Progress, Update, apply_update
from texsim_server.extraction.executors import in_order
from texsim_server.quality.truths import judgements_of
from texsim_server.stores.vectors import pack_model

DICTIONARY_IMAGES = 1000


@dataclass(frozen=True)
class Train:
    feature: str
    truth: str


def plan_training(collection: Collection, name: str, truth: str) -> Train:
    """Check a request, and choose its feature if it names none."""
    spaces = [collection.space(name)] if name else collection.spaces()
    learners = {
        space.name: learning
        for space in spaces
        if space.feature and (learning := space.feature.definition.learning)
    }
    # A ranker has no `fit` of its own, and needs a truth; a dictionary has one, and needs none.
    suited = [spec for spec, learning in learners.items() if (learning.fit is None) == bool(truth)]
    if not suited:
        names = ", ".join(space.name for space in spaces)
        if not learners:
            raise InvalidArgument(f"there is no model to train in {names}")
        if truth:
            raise InvalidArgument(f"{names} cannot learn from judgements; `perceptual` can")
        raise InvalidArgument(f"{', '.join(learners)} learns from judgements: name a ground truth")
    if truth:
        judgements_of(collection, truth)
    return Train(suited[0], truth)


def train(collection: Collection, request: Train, progress: Progress) -> Training:
    feature = collection.space(request.feature).feature
    assert feature is not None
    if request.truth:
        fitted, report = _fit_ranker(collection, feature, request.truth, progress)
    else:
        # Keys are hashes, so the lowest are a fair sample.
        keys = np.sort(collection.store.keys(collection.scope))[:DICTIONARY_IMAGES].tolist()
        _, samples = _sample(collection, feature, keys, progress)
        fitted, report = feature.fit(samples), Training(feature.spec, len(samples), True)
    if report.replaced:
        entry = built_in_entry(fitted)
        collection.store.put_record(
            collection.scope, "model", entry.model, pack_model(fitted.model or {})
        )
        apply_update(collection, Update((entry,)), progress)
    return report


def _fit_ranker(
    collection: Collection, feature: Feature, truth: str, progress: Progress
) -> tuple[Feature, Training]:
    from texsim_evaluation.learning import train_ranker  # slow to import, and seldom needed

    judgements = judgements_of(collection, truth)
    rows = collection.store.rows_by_id(collection.scope, judgements.ids)
    ids = {rows[id].key: id for id in judgements.ids if id in rows}
    keys, samples = _sample(collection, feature, list(ids), progress)
    try:
        ranker = train_ranker(feature, samples, judgements.subset([ids[key] for key in keys]))
    except ValueError as error:
        raise FailedPrecondition(f"cannot train on {truth!r}: {error}") from error
    report = Training(
        feature.spec, len(samples), ranker.better, ranker.measure, ranker.before, ranker.after
    )
    return feature.with_model(ranker.model), report


def _sample(
    collection: Collection, feature: Feature, keys: Sequence[int], progress: Progress
) -> tuple[list[int], list[Any]]:
    site = collection.site
    found: list[int] = []
    samples = []
    for sample in in_order(site.executor, _sample_of, [feature], site.originals(keys, found)):
        samples.append(sample)
        progress("sampling", len(samples), len(keys))
    if not samples:
        raise FailedPrecondition(f"collection {collection.name!r} has no images to train on")
    progress("fitting", 0, 0)
    return found, samples


def _sample_of(features: Sequence[Feature], image: bytes, size: int) -> Any:
    return features[0].sample(Picture.open(image, size))
