"""Fit a whole ranker from nothing, as the shipped ones are."""

from collections.abc import Mapping, Sequence
from itertools import compress, islice
from typing import NamedTuple

import numpy as np

from texsim_evaluation.judgements import Integers, Judgements
from texsim_evaluation.learning.held_out import FOLDS, deal_folds, record
from texsim_evaluation.learning.regression import fit_stage
from texsim_evaluation.learning.subspaces import principal_axes, steadying
from texsim_evaluation.learning.targets import target_points
from texsim_evaluation.learning.views import COPIES, Pixels, turns_of, views_of
from texsim_features import Feature, Model, Picture
from texsim_features.perceptual import ranker
from texsim_features.perceptual.statistics import classical_statistics
from texsim_numerics.vectors import Floats


class Recipe(NamedTuple):
    views: int  # how many of `views_of` it learns from
    appearance_share: float  # of a squared distance, where the judged part weighs 1


# A view costs the deep ranker most of a second, and its judged part needs less help to know a copy.
RECIPES = {"perceptual": Recipe(6, 0.2), "perceptual-deep": Recipe(2, 0.1)}

_APPEARANCE_AXES = 128
_STEADINESS = 1.0
_PULL = 0.5  # weak: equal relevance is only a guess
_FARTHEST_COPY = 0.6  # reaches most crops and thumbnails
_FARTHEST_TURN = 0.3  # any more, and other fabrics pass for turned ones
_LEAST_SPREAD = 0.2  # of its group's: a statistic that hardly varies here may do so elsewhere

Sample = Mapping[str, Floats]


def sample_views(feature: Feature, pixels: Pixels, seed: int) -> list[Sample]:
    views = islice(views_of(pixels, seed), RECIPES[feature.name].views)
    return [feature.sample(Picture(view)) for view in views]


def sample_turns(original: Sample, pixels: Pixels) -> list[Sample]:
    """A backbone is slow and says much the same of a turned image, so its answer is reused."""
    return [{**original, **classical_statistics(Picture(turn))} for turn in turns_of(pixels)]


def stacked(samples: Sequence[Sequence[Sample]]) -> tuple[Floats, Integers]:
    """Views x textures x statistics, and the group of each statistic."""
    sizes = [len(group) for group in samples[0][0].values()]
    views = np.stack([[ranker.joined(view) for view in texture] for texture in samples], axis=1)
    return views, np.repeat(np.arange(len(sizes)), sizes)


def build_ranker(name: str, views: Floats, groups: Integers, judgements: Judgements) -> Model:
    """`views` and `groups` are as `stacked` returns them, in the order of the judgements."""
    model = _standardisation(views[0], groups)
    z = ranker.standardised(model, views)
    stage = _judged_stage(z, groups, judgements)
    appearance = _appearance(z[:COPIES], groups, RECIPES[name].appearance_share)
    return ranker.with_stage({**model, **appearance}, "shipped", stage)


def with_record(model: Model, views: Floats, turns: Floats, judgements: Judgements) -> Model:
    """The model that `build_ranker` made from these, remembering them for `held_out_distances`.

    It remembers `turns` too, though not fitted to them: it knows their answers nearly as well.
    """
    z = ranker.standardised(model, views)
    folds = deal_folds(views[0])
    without = []
    for fold in range(FOLDS):
        rows = folds != fold
        others = judgements.subset(compress(judgements.ids, rows))
        stage = _judged_stage(z[:, rows], model["groups"], others)
        without.append(ranker.placed(stage, z[0]))
    stage = ranker.stages(model)["shipped"]
    copies = z[:COPIES]
    seen = ranker.appearance(model, np.concatenate([copies, ranker.standardised(model, turns)]))
    farthest = [_FARTHEST_COPY] * len(copies) + [_FARTHEST_TURN] * len(turns)
    memory = record(seen, farthest, folds, ranker.placed(stage, z[0]), without)
    return ranker.with_stage(model, "shipped", {**stage, **memory})


def _standardisation(statistics: Floats, groups: Integers) -> Model:
    variance = statistics.var(axis=0)
    of_group = np.bincount(groups, variance) / np.bincount(groups)
    scale = np.sqrt(variance + _LEAST_SPREAD**2 * of_group[groups], dtype=np.float32)
    return {"groups": groups, "mean": statistics.mean(axis=0), "scale": scale}


def _equal_relevance(groups: Integers) -> Floats:
    """Each group counts the same, however many statistics it has."""
    return (1 / np.bincount(groups)).astype(np.float32)


def _judged_stage(z: Floats, groups: Integers, judgements: Judgements) -> Model:
    return fit_stage(z, groups, target_points(judgements, z[0]), _equal_relevance(groups), _PULL)


def _appearance(copies: Floats, groups: Integers, share: float) -> Model:
    """The axes along which textures differ most, for how little their copies do."""
    weights = np.sqrt(_equal_relevance(groups))[groups]
    steady = weights[:, None] * steadying(copies * weights, _STEADINESS)
    axes = steady @ principal_axes(np.concatenate(copies) @ steady, _APPEARANCE_AXES)
    # Evening out the axes makes unrelated textures about equally far apart, so that this part
    # tells a copy from the rest and disturbs the judged order little.
    axes /= np.sqrt((np.concatenate(copies) @ axes).std(axis=0))
    projected = np.concatenate(copies) @ axes
    size = np.sqrt(projected.var(axis=0).sum())
    return {
        "appearance": axes / size,
        "appearance centre": projected.mean(axis=0) / size,
        "appearance weight": np.array(share**0.5, np.float32),
    }
