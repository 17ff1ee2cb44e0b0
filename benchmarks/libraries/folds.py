"""The rankers, each with the textures that it has not seen and may be scored on."""

from collections.abc import Callable, Collection
from functools import cache
from itertools import compress
from typing import NamedTuple

import numpy as np

from benchmarks.caching import Array
from benchmarks.libraries.images import class_tokens, fitting_sources, image_sets, look_statistics
from texsim_evaluation.learning.held_out import deal_folds
from texsim_evaluation.learning.look.building import WEIGHTS, Weights, build_look, with_shares
from texsim_evaluation.learning.regression import fit_regression
from texsim_evaluation.learning.subspaces import steadying
from texsim_evaluation.learning.targets import target_points
from texsim_features import Model
from texsim_features.look.encoding import appearance, inputs
from texsim_features.perceptual import ranker

Vectors = Callable[[str], Array]  # of a named set of images
Unseen = dict[str, Array]  # a mask for each set that a ranker may be fitted to


class Fold(NamedTuple):
    unseen: Unseen
    vectors: Vectors
    unrated_vectors: Vectors  # from the same ranker, had it seen no ratings of materials
    photograph_vectors: Vectors  # were it to take every image for a photograph of a material


def held_out(seed: int, folds: Collection[int]) -> Unseen:
    sizes = {name: len(image_sets()[name]) for name in ("first", "pertex", "swatches")}
    return {
        name: np.isin(deal_folds(np.arange(size), seed), list(folds))
        for name, size in sizes.items()
    }


class FittedLook:
    """The whole model, fitted afresh without some textures. Its shares can still be varied."""

    def __init__(self, unseen: Unseen, whitening: float = WEIGHTS.whitening) -> None:
        sources = fitting_sources().subset(*(~rows for rows in unseen.values()))
        model = build_look(sources, WEIGHTS._replace(whitening=whitening))
        self._model, self._unseen = model, unseen
        self._inputs = cache(lambda name: inputs(model, look_statistics(name)))
        self._predicted = cache(
            lambda name, stage: ranker.predicted(ranker.stages(model)[stage], self._inputs(name))
        )

    def fold(self, weights: Weights = WEIGHTS) -> Fold:
        model = with_shares(self._model, weights)
        unrated = ranker.with_stage(model, "materials", {})
        unfaded = with_shares(model, weights._replace(least_familiarity=1))
        return Fold(self._unseen, *map(self._embedding, (model, unrated, unfaded)))

    def _embedding(self, model: Model) -> Vectors:
        """As `look.feature.embed`, but with the regressions' answers kept between calls."""

        def vectors(name: str) -> Array:
            z = self._inputs(name)
            judged = [
                stage["weight"] * ranker.familiarity(stage, z) * self._predicted(name, title)
                for title, stage in ranker.stages(model).items()
            ]
            return np.hstack([appearance(model, z), *judged])

        return cache(vectors)


def plain_peer(unseen: Unseen) -> Fold:
    return Fold(unseen, class_tokens, class_tokens, class_tokens)


def fitted_peer(unseen: Unseen, name: str) -> Fold:
    """DINOv2 with a regression like `look`'s onto one set's judgements, and little else."""
    sources = fitting_sources()
    truth = sources.material_judgements if name == "first" else sources.pertex_judgements
    seen = ~unseen[name]
    tokens = class_tokens(name)[seen]
    targets = target_points(truth.subset(compress(truth.ids, seen)), tokens)
    stage = fit_regression(tokens[None], np.eye(tokens.shape[1], dtype="f4"), targets, noise=0.03)

    def vectors(name: str) -> Array:
        return np.hstack([class_tokens(name), 2 * ranker.predicted(stage, class_tokens(name))])

    return Fold(unseen, vectors, class_tokens, vectors)


def whitened_peer(unseen: Unseen) -> Fold:
    """DINOv2, with the differences between first and second photographs shrunk."""
    pairs = np.stack([class_tokens(name)[~unseen["first"]] for name in ("first", "second")])
    whitening = steadying(pairs, strength=3)

    def vectors(name: str) -> Array:
        whitened = (class_tokens(name) - pairs.mean(axis=(0, 1))) @ whitening
        return whitened / np.linalg.norm(whitened, axis=1, keepdims=True)

    return Fold(unseen, vectors, vectors, vectors)
