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
_UNFAMILIAR, _FAMILIAR = 0.2, 0.8  # the scores between which a stage fades in
_FARTHEST_COPY = 0.25


class Lesson(NamedTuple):
    """What one stage is fitted to. Each array is views x textures x statistics."""

    views: Floats  # the regression's rows, the judged images first
    known: Floats  # the images that `held_out_distances` must recognise
    own_kind: Floats
    other_kinds: list[Floats]
    judgements: Judgements
    dimensions: int
    share: float  # of a squared distance among familiar images, where the pattern weighs 1


def build_look(sources: Sources) -> Model:
    model = fit_appearance(sources)
    sizes = [len(group) for group in encoded(model, sources.first[0, 0]).values()]
    model = {**model, "groups": np.repeat(np.arange(len(sizes)), sizes)}
    for name, lesson in _lessons(sources).items():
        appearance, z = read(model, lesson.views)
        stage = {
            **_regression(z, appearance.shape[-1], lesson.judgements, lesson.dimensions),
            **_familiarity(model, lesson),
            "weight": np.array(lesson.share**0.5, np.float32),
            "relevance": np.ones(len(sizes), np.float32),  # where training starts from
        }
        model = ranker.with_stage(model, name, stage)
    return model


def with_records(model: Model, sources: Sources) -> Model:
    """The model that `build_look` made, remembering its textures for `held_out_distances`."""
    for name, lesson in _lessons(sources).items():
        stage = ranker.stages(model)[name]
        appearance, z = read(model, lesson.views)
        folds = deal_folds(lesson.views[0])
        without = []
        for rows in (folds != fold for fold in range(FOLDS)):
            others = lesson.judgements.subset(compress(lesson.judgements.ids, rows))
            refitted = _regression(z[:, rows], appearance.shape[-1], others, lesson.dimensions)
            without.append(stage["weight"] * ranker.placed({**stage, **refitted}, z[0]))
        seen = read(model, lesson.known).appearance
        final = ranker.placed(stage, z[0])
        memory = record(seen, [_FARTHEST_COPY] * len(seen), folds, final, without)
        model = ranker.with_stage(model, name, {**stage, **memory})
    return model


def save_look(sources: Sources, path: Path) -> None:
    arrays = halved(with_records(build_look(sources), sources))
    arrays["pattern axes"] = arrays["pattern axes"].astype(np.int8)
    np.savez_compressed(path, allow_pickle=False, **arrays)


def _lessons(sources: Sources) -> dict[str, Lesson]:
    first, second, pertex, swatches = sources.views()
    materials = np.concatenate([first, second])
    return {
        "shipped": Lesson(
            views=pertex[:2],
            known=pertex[:1],
            own_kind=pertex,
            other_kinds=[materials, swatches],
            judgements=sources.pertex_judgements,
            dimensions=32,
            share=3.5,
        ),
        "materials": Lesson(
            views=np.stack([first[0], first[1], second[0]]),
            known=np.stack([first[0], second[0]]),
            own_kind=materials,
            other_kinds=[pertex, swatches],
            judgements=sources.material_judgements,
            dimensions=24,
            share=3,
        ),
    }


def _regression(z: Floats, columns: int, judgements: Judgements, dimensions: int) -> Model:
    """It reads the first `columns` of `z`, scaled to a mean squared distance of 1."""
    spread = np.sqrt(2 * z[0, :, :columns].var(axis=0).sum())
    projection = np.eye(z.shape[-1], columns, dtype=np.float32) / spread
    targets = target_points(judgements, z[0])[:, :dimensions]
    return fit_regression(z, projection, targets, _NOISE)


def _familiarity(model: Model, lesson: Lesson) -> Model:
    """Ridge regression onto 1 for the lesson's kind of image, and 0 for the others."""

    def rows_of(views: Floats) -> Floats:
        return np.concatenate(read(model, views).appearance)

    own, others = rows_of(lesson.own_kind), np.concatenate(list(map(rows_of, lesson.other_kinds)))
    centre = (own.mean(axis=0) + others.mean(axis=0)) / 2
    scatter = sum((rows - centre).T @ (rows - centre) / len(rows) for rows in (own, others))
    slopes = linalg.solve(scatter + _RIDGE * np.eye(len(centre)), own.mean(axis=0) - centre)
    offset = 0.5 - slopes @ centre
    slopes = np.pad(slopes, (0, len(model["groups"]) - len(slopes)))
    span = _FAMILIAR - _UNFAMILIAR
    return {
        "familiarity": (slopes / span).astype(np.float32),
        "familiarity offset": np.array((offset - _UNFAMILIAR) / span, np.float32),
    }
