"""Fitting a collection's own dictionary or ranker."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from texsim.errors import FailedPrecondition, InvalidArgument
from texsim_features import Feature, Model, Picture
from texsim_server.collections.collection import Collection
from texsim_server.collections.config import MODEL, TrainingReport, built_in_entry
from texsim_server.collections.following.follower import Progress
from texsim_server.collections.operations.undoing import swap_in
from texsim_server.collections.operations.updates import Update
from texsim_server.stores.vectors import pack_model

if TYPE_CHECKING:
    from texsim_evaluation import Judgements
    from texsim_evaluation.learning import TrainedRanker

DICTIONARY_IMAGES = 1000


@dataclass(frozen=True)
class Train:
    feature: str  # with a truth, any ranker; if empty, the collection's
    truth: str
    name: str = ""  # tells a resumed job that its work is done


def plan_training(collection: Collection, name: str, truth: str) -> Train:
    """Check a request, and choose its dictionary if it names none."""
    if truth:
        feature = collection.ranker(name).name if name else ""
        _judgements(collection, truth)
    else:
        feature = _dictionary(collection, name)
    return Train(feature, truth, secrets.token_hex(8))


def _dictionary(collection: Collection, name: str) -> str:
    features = collection.ranker(name).features
    if not name:
        features += [feature for feature in collection.features() if feature not in features]
    for feature in features:
        learning = feature.extractor.definition.learning if feature.extractor else None
        if learning and learning.fit:
            return feature.name
    names = ", ".join(feature.name for feature in features)
    raise InvalidArgument(
        f"there is no model in {names} that learns from images alone: name a ground truth"
    )


def train(collection: Collection, request: Train, progress: Progress) -> TrainingReport:
    last = collection.config.last_training
    if last and request.name and last.name == request.name:
        return last.report
    fit = _fit_ranker if request.truth else _fit_dictionary
    model, update, report = fit(collection, request, progress)
    if not report.replaced:
        return replace(report, ranker=collection.config.default_ranker)
    collection.store.put_record(collection.scope, MODEL, update.add[0].model, pack_model(model))
    return swap_in(collection, request.name, update, report, progress)


def _fit_dictionary(
    collection: Collection, request: Train, progress: Progress
) -> tuple[Model, Update, TrainingReport]:
    feature = collection.feature(request.feature).extractor
    assert feature is not None
    ids = collection.snapshot().table.sample(DICTIONARY_IMAGES)
    _, samples = _sample(collection, feature, ids, progress)
    fitted = feature.fit(samples)
    return fitted.model or {}, _putting(fitted), TrainingReport(feature.spec, len(samples), True)


def _fit_ranker(
    collection: Collection, request: Train, progress: Progress
) -> tuple[Model, Update, TrainingReport]:
    from texsim_server.collections.operations.heads import (
        fit_head,  # slow to import, and seldom needed
    )

    truth = request.truth
    try:
        if feature := _with_own_ranker(collection, request.feature):
            trained, textures, update = _refit(collection, feature, truth, progress)
        else:
            trained, textures, update = fit_head(collection, request.feature, truth, progress)
    except ValueError as error:
        raise FailedPrecondition(f"cannot train on {truth!r}: {error}") from error
    scores = trained.measure, trained.before, trained.after
    report = TrainingReport(update.add[0].name, textures, trained.better, *scores, truth)
    return trained.model, update, report


def _with_own_ranker(collection: Collection, name: str) -> Feature | None:
    """The feature that `name` stands for, if it is just one, and has a model of judgements."""
    first, *others = collection.ranker(name).features
    learning = first.extractor.definition.learning if first.extractor else None
    return first.extractor if name and not others and learning and not learning.fit else None


def _refit(
    collection: Collection, feature: Feature, truth: str, progress: Progress
) -> tuple["TrainedRanker", int, Update]:
    from texsim_evaluation.learning import train_ranker

    judgements = _judgements(collection, truth)
    rows = collection.rows_by_id(judgements.ids)
    judged_as = {rows[id].id: id for id in judgements.ids if id in rows}
    ids, samples = _sample(collection, feature, list(judged_as), progress)
    judgements = judgements.subset([judged_as[id] for id in ids])
    trained = train_ranker(feature, samples, judgements, partial(progress, "fitting"))
    fitted = feature.with_model(trained.model)
    return trained._replace(model=fitted.model or {}), len(samples), _putting(fitted)


def _putting(fitted: Feature) -> Update:
    entry = built_in_entry(fitted)
    return Update((entry,), (entry.name,))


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
