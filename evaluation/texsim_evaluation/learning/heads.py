"""Fit a head over stored vectors. `texsim_features.head` applies it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from texsim_evaluation.errors import JudgementError
from texsim_evaluation.judgements import Integers, Judgements
from texsim_evaluation.learning.held_out import (
    HeldOut,
    add_stage,
    appearance_length,
    honest_squared_distances,
)
from texsim_evaluation.learning.regression import fit_stage
from texsim_evaluation.learning.validation import (
    NestedFit,
    OnProgress,
    TrainedRanker,
    most_judged,
    scores,
    scores_to_beat,
)
from texsim_features import Metric, Model, head
from texsim_features.perceptual import ranker
from texsim_numerics.vectors import Floats

SHARES = (0.03, 0.1, 0.3, 1, 3, 10, 30, 300)  # where the ranker's typical squared distance is 1
_PULL = 1  # towards the relevance that each group starts with
_BLOCKS = 16  # the groups of an input about which nothing is known
_MOST_BLOCKS = 64  # of all inputs, which bounds the time and memory of a fit
_COLOUR_GROUPS = (0, 1, 1, 2, 3, 4)  # of `head.colour_cues`
_COLOUR_RELEVANCE = 0.05  # of each at the start, where an input has 1
_FARTHEST_COPY = 0.02


class Input(NamedTuple):
    """One feature's vectors, in the order of the judged ids."""

    name: str
    metric: Metric
    vectors: head.Vectors
    weight: float = 1  # in the ranker to start from; with 0, only the regression reads it
    model: Model | None = None  # the feature's own, which may have been fitted to these textures


def train_head(
    inputs: Sequence[Input],
    judgements: Judgements,
    current: NDArray[Any] | None = None,
    on_progress: OnProgress | None = None,
) -> TrainedRanker:
    """`current` holds the held-out distances to beat: by default, those that it starts from.

    Raises a ValueError if the judgements are too few to learn from.
    """
    kept = most_judged(judgements)
    judgements = judgements.subset(judgements.ids[index] for index in kept)
    inputs = [each._replace(vectors=[each.vectors[index] for index in kept]) for each in inputs]
    model = _standardisation(inputs)
    parts = head.standardised(model, [each.vectors for each in inputs])
    start, _ = _starting_distances(model, inputs, parts)
    before = scores_to_beat(start if current is None else current[np.ix_(kept, kept)], judgements)
    z = head.cues(model, parts)
    groups, relevance = _groups(model, inputs, z)
    stage = NestedFit(
        judgements,
        vectors=head.starting_point(model, parts),
        squared_distances=start,
        z=z,
        fit=lambda rows, targets: fit_stage(rows[None], groups, targets, relevance, _PULL),
        cues=[z[:, groups == group] for group in range(len(relevance))],
        shares=SHARES,
        appearance=_appearance(model, parts),
        farthest_copy=_FARTHEST_COPY,
    ).stage(on_progress)
    model = ranker.with_stage(model, "own", stage)
    after = scores(held_out_head(model, inputs).distances, judgements)
    return TrainedRanker.judged(model, before, after, judgements)


def held_out_head(model: Model, inputs: Sequence[Input]) -> HeldOut:
    """Distances in which no query was seen by the head, nor by the model of an input."""
    parts = head.standardised(model, [each.vectors for each in inputs])
    total, fitted = _starting_distances(model, inputs, parts)
    stage = ranker.stages(model)["own"]
    own = stage["weight"] * ranker.placed(stage, head.cues(model, parts))
    fitted |= add_stage(total, stage, own, _appearance(model, parts))
    np.fill_diagonal(total, 0)
    return HeldOut(np.sqrt(total), fitted)


def _standardisation(inputs: Sequence[Input]) -> Model:
    centres, scales, columns = {}, [], []
    for place, each in enumerate(inputs):
        points = [
            head.as_point(vector, each.metric) for vector in each.vectors if vector is not None
        ]
        if not points:
            raise JudgementError(f"none of the judged textures has a vector of {each.name}")
        centres[f"centre {place}"] = np.mean(points, axis=0)
        scales.append(np.sqrt(2 * np.var(points, axis=0).sum()) or 1)
        # Parts that were fitted to judgements are not read: those may be the very ones in hand.
        columns.append(appearance_length(each.model or {}, len(points[0])))
    weights = np.array([each.weight for each in inputs], np.float32)
    return {
        **centres,
        "scales": np.array(scales, np.float64),
        "columns": np.array(columns),
        "metrics": np.array([each.metric for each in inputs]),
        "is colour": np.array([each.name == "colour" for each in inputs]),
        "weights": weights / weights.sum(),
    }


def _starting_distances(
    model: Model, inputs: Sequence[Input], parts: Sequence[Floats]
) -> tuple[Floats, NDArray[np.bool_]]:
    """Squared and held out, with the textures that an input's own model has seen."""
    count = len(parts[0])
    total, fitted = np.zeros((count, count), np.float32), np.zeros(count, bool)
    for place in np.flatnonzero(model["weights"]).tolist():
        part, own_model = parts[place], inputs[place].model
        if own_model and ranker.stages(own_model):
            squared, seen = honest_squared_distances(own_model, head.restored(model, place, part))
            squared /= model["scales"][place] ** 2
            fitted |= seen
        else:
            squared = ranker.squared_distances(part, part)
        total += model["weights"][place] * squared
    return total, fitted


def _appearance(model: Model, parts: Sequence[Floats]) -> Floats:
    """Every input counts, so that one pattern in two colours is two textures."""
    return head.cues(model, parts)[:, : model["columns"].sum()]


def _groups(model: Model, inputs: Sequence[Input], z: Floats) -> tuple[Integers, Floats]:
    """The group of each column of `z`, and the relevance that each group starts with."""
    groups: list[int] = []
    shares: list[float] = []
    for each, columns in zip(inputs, model["columns"], strict=True):
        is_known = each.name == "colour" or ranker.stages(each.model or {})
        blocks = 1 if is_known else min(columns, _BLOCKS, max(_MOST_BLOCKS // len(inputs), 1))
        groups += (len(shares) + np.arange(columns) * blocks // columns).tolist()
        shares += [1 / blocks] * blocks
    if model["is colour"].any():
        groups += [len(shares) + group for group in _COLOUR_GROUPS]
        shares += [_COLOUR_RELEVANCE] * len(set(_COLOUR_GROUPS))
    variances = np.bincount(groups, z.var(axis=0))
    # A group that hardly varies, such as hue among grey images, holds only rounding error.
    return np.array(groups), np.asarray(shares / (variances + 1e-3), np.float32)
