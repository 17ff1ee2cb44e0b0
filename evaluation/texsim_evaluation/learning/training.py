"""Refit a feature's own model to a collection's judgements, from the statistics of the images."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from texsim_evaluation.judgements import Judgements
from texsim_evaluation.learning.held_out import honest_squared_distances
from texsim_evaluation.learning.regression import fit_stage
from texsim_evaluation.learning.validation import (
    NestedFit,
    OnProgress,
    TrainedRanker,
    most_judged,
    scores,
    scores_to_beat,
)
from texsim_features import Feature, FeatureError, Model
from texsim_features.look import encoding
from texsim_features.perceptual import backbone, ranker
from texsim_numerics.vectors import Floats

SHARES = (0.03, 0.1, 0.3, 1, 3)  # where the shipped stage weighs 1
_PULL = 2  # towards the relevance that the shipped model gives each group of statistics
_FARTHEST_COPY = 0.075  # reaches a re-encoded or rescaled file, and few other textures


def train_ranker(
    feature: Feature,
    samples: Sequence[Any],
    judgements: Judgements,
    on_progress: OnProgress | None = None,
) -> TrainedRanker:
    """`samples[i]` is `feature.sample` of the texture `judgements.ids[i]`.

    The new model is the shipped one plus a stage fitted here, in place of any earlier one.
    Raises a ValueError if the judgements are too few to learn from.
    """
    current = feature.model
    if current is None or not ranker.stages(current):
        raise FeatureError(
            f"{feature.name} cannot learn from judgements; `look` and `perceptual` can"
        )
    if "backbone" in current:
        backbone.check(current)
    kept = most_judged(judgements)
    judgements = judgements.subset(judgements.ids[index] for index in kept)
    read = encoding.read if feature.name == "look" else ranker.read
    reading = read(current, np.stack([ranker.joined(samples[index]) for index in kept]))
    shipped = ranker.with_stage(current, "own", {})

    def distances(model: Model) -> Floats:
        return honest_squared_distances(model, ranker.assembled(model, reading))[0]

    def fit(z: Floats, targets: Floats) -> Model:
        return fit_stage(z[None], shipped["groups"], targets, shipped["shipped relevance"], _PULL)

    before = scores_to_beat(distances(current), judgements)
    stage = NestedFit(
        judgements,
        vectors=ranker.assembled(shipped, reading),
        squared_distances=distances(shipped),
        z=reading.z,
        fit=fit,
        cues=(),
        shares=SHARES,
        appearance=reading.appearance,
        farthest_copy=_FARTHEST_COPY,
    ).stage(on_progress)
    model = ranker.with_stage(shipped, "own", stage)
    return TrainedRanker.judged(model, before, scores(distances(model), judgements), judgements)
