"""Fit the whole model of `look`: its appearance, and a regression for each set of judgements."""

from collections.abc import Mapping
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import linalg

from texsim_evaluation.judgements import Integers, Judgements
from texsim_evaluation.learning.held_out import FOLDS, deal_folds, record
from texsim_evaluation.learning.look.appearance import fit_appearance
from texsim_evaluation.learning.look.sources import Sources
from texsim_evaluation.learning.regression import fit_regression
from texsim_evaluation.learning.shipping import halved
from texsim_evaluation.learning.targets import target_points
from texsim_features import Model
from texsim_features.look.encoding import appearance, encoded, inputs
from texsim_features.perceptual import ranker
from texsim_numerics.vectors import Floats

_NOISE = 0.03
_RIDGE = 1e-3
_FARTHEST_COPY = 0.24  # a squared distance; any more, and other flat textures pass for thumbnails
_STEPS = 64  # remembered appearances are rounded to this many a unit, so that they compress


class Weights(NamedTuple):
    """A share is a part's greatest squared length, where the pattern's is 1."""

    whitening: float
    palette_share: float
    added_palette_share: float  # where the materials part is whole
    materials_share: float
    least_familiarity: float  # the materials part fades no further
    pertex_share: float


# What `python -m benchmarks.libraries.choosing` picks.
WEIGHTS = Weights(
    whitening=0.3,
    palette_share=0.26,
    added_palette_share=0.7,
    materials_share=6,
    least_familiarity=0.25,
    pertex_share=4.5,
)


class Recipe(NamedTuple):
    dimensions: int
    width: float  # of the kernel, as a share of the mean squared distance
    target_length: float  # the shorter, the more an unsure prediction stays short (`ranker.unit`)
    fade: tuple[float, float]  # the familiarity scores at which the stage is faintest, and whole


RECIPES = {
    "shipped": Recipe(dimensions=32, width=0.8, target_length=0.7, fade=(0.5, 0.85)),
    "materials": Recipe(dimensions=24, width=0.45, target_length=0.4, fade=(0.05, 0.85)),
}


class TrainingSet(NamedTuple):
    """What one stage is fitted to. Each array is views x textures x inputs."""

    views: Floats  # the regression's rows, the judged images first
    own_kind: Floats  # the images on which the stage should count
    other_kinds: list[Floats]
    judgements: Judgements


def build_look(sources: Sources, weights: Weights = WEIGHTS) -> Model:
    model = fit_appearance(sources, weights.whitening)
    sizes = [len(group) for group in encoded(model, sources.first[0, 0]).values()]
    groups = np.repeat(np.arange(len(sizes)), sizes)
    model = {**model, "groups": groups}
    for name, data in _training_sets(model, sources).items():
        stage = {
            **_regression(data.views, groups, data.judgements, RECIPES[name]),
            **_familiarity(data, groups, *RECIPES[name].fade),
            "relevance": np.ones(len(sizes), np.float32),  # where training starts from
        }
        model = ranker.with_stage(model, name, stage)
    return with_shares(model, weights)


def with_shares(model: Model, weights: Weights) -> Model:
    """All the weights but the whitening can change with no fitting."""
    numbers = {
        "palette share": weights.palette_share,
        "materials palette share": weights.added_palette_share,
        "materials weight": weights.materials_share**0.5,
        "materials least familiarity": weights.least_familiarity,
        "shipped weight": weights.pertex_share**0.5,
        "shipped least familiarity": 0,
    }
    return {**model, **{name: np.array(value, np.float32) for name, value in numbers.items()}}


def with_records(model: Model, sources: Sources, turns: Mapping[str, Floats]) -> Model:
    """The model that `build_look` made, remembering its textures for `held_out_distances`."""
    original_and_thumbnail = [0, -1]
    known = {
        "shipped": [sources.pertex[original_and_thumbnail], turns["pertex"]],
        "materials": [sources.first[original_and_thumbnail], turns["first"], sources.second[:1]],
    }
    for name, data in _training_sets(model, sources).items():
        stage, z = ranker.stages(model)[name], data.views
        folds = deal_folds(z[0])
        without = []
        for rows in (folds != fold for fold in range(FOLDS)):
            others = data.judgements.subset(compress(data.judgements.ids, rows))
            refitted = _regression(z[:, rows], model["groups"], others, RECIPES[name])
            without.append(stage["weight"] * ranker.placed({**stage, **refitted}, z[0]))
        exact = appearance(model, inputs(model, np.concatenate(known[name])))
        seen = np.round(exact * _STEPS) / np.float32(_STEPS)
        farthest = _FARTHEST_COPY / np.sum(seen[0] ** 2, axis=1).max()
        memory = record(seen, [farthest] * len(seen), folds, ranker.placed(stage, z[0]), without)
        model = ranker.with_stage(model, name, {**stage, **memory})
    return model


def save_look(sources: Sources, turns: Mapping[str, Floats], path: Path) -> None:
    arrays = halved(with_records(build_look(sources), sources, turns))
    arrays["pattern axes"] = arrays["pattern axes"].astype(np.int8)
    np.savez_compressed(path, allow_pickle=False, **arrays)


def _training_sets(model: Model, sources: Sources) -> dict[str, TrainingSet]:
    first, second, pertex, swatches = (inputs(model, views) for views in sources.views())
    materials = np.concatenate([first, second])
    return {
        "shipped": TrainingSet(
            views=pertex[:2],
            own_kind=pertex,
            other_kinds=[materials, swatches],
            judgements=sources.pertex_judgements,
        ),
        "materials": TrainingSet(
            views=np.stack([first[0], first[1], second[0]]),
            own_kind=materials,
            other_kinds=[pertex, swatches],
            judgements=sources.material_judgements,
        ),
    }


def _regression(z: Floats, groups: Integers, judgements: Judgements, recipe: Recipe) -> Model:
    """It reads the pattern alone, and leaves colour to the palette."""
    pattern = np.eye(len(groups), dtype=np.float32)[:, groups == 0]
    reach = np.sqrt(recipe.width * 2 * (z[0] @ pattern).var(axis=0).sum())
    targets = target_points(judgements, z[0])[:, : recipe.dimensions]
    return fit_regression(z, pattern / reach, targets * np.float32(recipe.target_length), _NOISE)


def _familiarity(data: TrainingSet, groups: Integers, faintest: float, whole: float) -> Model:
    """Ridge regression onto 1 for the stage's own kind of image, and 0 for the others."""

    def rows_of(views: Floats) -> Floats:
        """Their patterns and palettes."""
        return np.concatenate(views[..., groups <= 1])

    own, others = rows_of(data.own_kind), np.concatenate(list(map(rows_of, data.other_kinds)))
    centre = (own.mean(axis=0) + others.mean(axis=0)) / 2
    scatter = sum((rows - centre).T @ (rows - centre) / len(rows) for rows in (own, others))
    slopes = linalg.solve(scatter + _RIDGE * np.eye(len(centre)), own.mean(axis=0) - centre)
    offset = 0.5 - slopes @ centre
    slopes = np.pad(slopes, (0, len(groups) - len(slopes)))
    span = whole - faintest
    return {
        "familiarity": (slopes / span).astype(np.float32),
        "familiarity offset": np.array((offset - faintest) / span, np.float32),
    }
