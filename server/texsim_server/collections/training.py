"""Fitting a collection's own dictionary or ranker."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from texsim.errors import FailedPrecondition, InvalidArgument
from texsim_features import Feature, Picture
from texsim_server.collections.collection import Collection
from texsim_server.collections.config import MODEL, built_in_entry
from texsim_server.collections.follower import Progress
from texsim_server.collections.updates import Update, apply_update
from texsim_server.stores.vectors import pack_model

if TYPE_CHECKING:
    from texsim_evaluation import Judgements

DICTIONARY_IMAGES = 1000


@dataclass(frozen=True)
class Train:
    feature: str
    truth: str


@dataclass(frozen=True)
class TrainingReport:
    feature: str
    textures: int
    replaced: bool
    measure: str = ""
    before: float | None = None
    after: float | None = None


def plan_training(collection: Collection, name: str, truth: str) -> Train:
    """Check a request, and choose its feature if it names none."""
    features = collection.ranker(name).features
    if not name:
        features += [feature for feature in collection.features() if feature not in features]
    learners = {
        feature.name: learning
        for feature in features
        if feature.extractor and (learning := feature.extractor.definition.learning)
    }
    # A ranker has no `fit` of its own, and needs a truth; a dictionary has one, and needs none.
    suited = [spec for spec, learning in learners.items() if (learning.fit is None) == bool(truth)]
    if not suited:
        names = ", ".join(feature.name for feature in features)
        if not learners:
            raise InvalidArgument(f"there is no model to train in {names}")
        if truth:
            raise InvalidArgument(
                f"{names} cannot learn from judgements; `look` and `perceptual` can"
            )
        raise InvalidArgument(f"{', '.join(learners)} learns from judgements: name a ground truth")
    if truth:
        _judgements(collection, truth)
    return Train(suited[0], truth)


def train(collection: Collection, request: Train, progress: Progress) -> TrainingReport:
    feature = collection.feature(request.feature).extractor
    assert feature is not None
    if request.truth:
        fitted, report = _fit_ranker(collection, feature, request.truth, progress)
    else:
        # Keys are hashes, so the lowest are a fair sample.
        table = collection.snapshot().table
        ids = list(map(table.id_of, np.sort(table.keys())[:DICTIONARY_IMAGES].tolist()))
        _, samples = _sample(collection, feature, ids, progress)
        fitted, report = feature.fit(samples), TrainingReport(feature.spec, len(samples), True)
    if report.replaced:
        entry = built_in_entry(fitted)
        collection.store.put_record(
            collection.scope, MODEL, entry.model, pack_model(fitted.model or {})
        )
        apply_update(collection, Update((entry,), (entry.name,)), progress)
    return report


def _fit_ranker(
    collection: Collection, feature: Feature, truth: str, progress: Progress
) -> tuple[Feature, TrainingReport]:
    from texsim_evaluation.learning import train_ranker  # slow to import, and seldom needed

    judgements = _judgements(collection, truth)
    rows = collection.rows_by_id(judgements.ids)
    judged_as = {rows[id].id: id for id in judgements.ids if id in rows}
    ids, samples = _sample(collection, feature, list(judged_as), progress)
    try:
        ranker = train_ranker(feature, samples, judgements.subset([judged_as[id] for id in ids]))
    except ValueError as error:
        raise FailedPrecondition(f"cannot train on {truth!r}: {error}") from error
    report = TrainingReport(
        feature.spec, len(samples), ranker.better, ranker.measure, ranker.before, ranker.after
    )
    return feature.with_model(ranker.model), report


def _sample(
    collection: Collection, feature: Feature, ids: Sequence[str], progress: Progress
) -> tuple[list[str], list[Any]]:
    """Those of these textures that have a readable image, and their samples."""
    found, samples = [], []
    for row, sample in collection.originals.map(_sample_of, [feature], ids):
        if sample is not None:
            found.append(row.id)
            samples.append(sample)
        progress("sampling", len(samples), len(ids))
    if not samples:
        raise FailedPrecondition(f"collection {collection.name!r} has no images to train on")
    progress("fitting", 0, 0)
    return found, samples


def _sample_of(features: Sequence[Feature], image: bytes, size: int) -> Any:
    return features[0].sample(Picture.open(image, size))


def _judgements(collection: Collection, truth: str) -> "Judgements":
    from texsim_server.quality.truths import judgements_of  # a server that only searches needs none

    return judgements_of(collection, truth)
