"""Fit the whole model of `look`: its appearance, and a regression for each set of judgements."""

from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import linalg

from texsim_evaluation.judgements import Judgements
from texsim_evaluation.learning.held_out import FOLDS, deal_folds, record
from texsim_evaluation.learning.look.appearance import fit_appearance
from texsim_evaluation.learning.look.sources import Sources
from texsim_evaluation.learning.regression import fit_regression
from texsim_evaluation.learning.shipping import halved
from texsim_evaluation.learning.targets import target_points
from texsim_features import Model
from texsim_features.look.encoding import encoded, read
from texsim_features.perceptual import ranker
from texsim_numerics.vectors import Floats

_NOISE = 0.03
_RIDGE = 1e-3
_FARTHEST_COPY = 0.18  # any more, and other flat textures pass for thumbnails
_STEPS = 128  # remembered appearances are rounded to this many a unit, so that they compress


class Recipe(NamedTuple):
    dimensions: int
    share: float  # of a squared distance among familiar images, where the pattern weighs 1
    width: float  # of the kernel, as a share of the mean squared distance
    target_length: float  # the shorter, the more an unsure prediction stays short (`ranker.unit`)
    fade: tuple[float, float]  # the familiarity scores at which the stage is absent, and whole


RECIPES = {
    "shipped": Recipe(dimensions=32, share=4.5, width=0.8, target_length=0.7, fade=(0.5, 0.85)),
    "materials": Recipe(dimensions=24, share=4, width=0.45, target_length=0.4, fade=(0.05, 0.85)),
}


class TrainingSet(NamedTuple):
    """What one stage is fitted to. Each array is views x textures x statistics."""

    views: Floats  # the regression's rows, the judged images first
    own_kind: Floats  # the images on which the stage should count
    other_kinds: list[Floats]
    judgements: Judgements


def build_look(sources: Sources) -> Model:
    model = fit_appearance(sources)
    sizes = [len(group) for group in encoded(model, sources.first[0, 0]).values()]
    model = {**model, "groups": np.repeat(np.arange(len(sizes)), sizes)}
    for name, data in _training_sets(sources).items():
        appearance, z = read(model, data.views)
        stage = {
            **_regression(z, appearance.shape[-1], data.judgements, RECIPES[name]),
            **_familiarity(model, data, *RECIPES[name].fade),
            "weight": np.array(RECIPES[name].share ** 0.5, np.float32),
            "relevance": np.ones(len(sizes), np.float32),  # where training starts from
        }
        model = ranker.with_stage(model, name, stage)
    return model


def with_records(model: Model, sources: Sources, pertex_turns: Floats) -> Model:
    """The model that `build_look` made, remembering its textures for `held_out_distances`."""
    original_and_thumbnail = [0, -1]
    known = {
        "shipped": np.concatenate([sources.pertex[original_and_thumbnail], pertex_turns]),
        "materials": np.concatenate([sources.first[original_and_thumbnail], sources.second[:1]]),
    }
    for name, data in _training_sets(sources).items():
        stage = ranker.stages(model)[name]
        appearance, z = read(model, data.views)
        folds = deal_folds(data.views[0])
        without = []
        for rows in (folds != fold for fold in range(FOLDS)):
            others = data.judgements.subset(compress(data.judgements.ids, rows))
            refitted = _regression(z[:, rows], appearance.shape[-1], others, RECIPES[name])
            without.append(stage["weight"] * ranker.placed({**stage, **refitted}, z[0]))
        seen = np.round(read(model, known[name]).appearance * _STEPS) / np.float32(_STEPS)
        final = ranker.placed(stage, z[0])
        memory = record(seen, [_FARTHEST_COPY] * len(seen), folds, final, without)
        model = ranker.with_stage(model, name, {**stage, **memory})
    return model


def save_look(sources: Sources, pertex_turns: Floats, path: Path) -> None:
    arrays = halved(with_records(build_look(sources), sources, pertex_turns))
    arrays["pattern axes"] = arrays["pattern axes"].astype(np.int8)
    np.savez_compressed(path, allow_pickle=False, **arrays)


def _training_sets(sources: Sources) -> dict[str, TrainingSet]:
    first, second, pertex, swatches = sources.views()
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


def _regression(z: Floats, columns: int, judgements: Judgements, recipe: Recipe) -> Model:
    """It reads the first `columns` of `z`, which are the appearance."""
    reach = np.sqrt(recipe.width * 2 * z[0, :, :columns].var(axis=0).sum())
    projection = np.eye(z.shape[-1], columns, dtype=np.float32) / reach
    targets = target_points(judgements, z[0])[:, : recipe.dimensions]
    return fit_regression(z, projection, targets * np.float32(recipe.target_length), _NOISE)


def _familiarity(model: Model, data: TrainingSet, absent: float, whole: float) -> Model:
    """Ridge regression onto 1 for the stage's own kind of image, and 0 for the others."""

    def rows_of(views: Floats) -> Floats:
        return np.concatenate(read(model, views).appearance)

    own, others = rows_of(data.own_kind), np.concatenate(list(map(rows_of, data.other_kinds)))
    centre = (own.mean(axis=0) + others.mean(axis=0)) / 2
    scatter = sum((rows - centre).T @ (rows - centre) / len(rows) for rows in (own, others))
    slopes = linalg.solve(scatter + _RIDGE * np.eye(len(centre)), own.mean(axis=0) - centre)
    offset = 0.5 - slopes @ centre
    slopes = np.pad(slopes, (0, len(model["groups"]) - len(slopes)))
    span = whole - absent
    return {
        "familiarity": (slopes / span).astype(np.float32),
        "familiarity offset": np.array((offset - absent) / span, np.float32),
    }
