"""The protocols. A ranker answers each query with a model that never saw the query's texture."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from benchmarks.caching import Array
from benchmarks.libraries.images import class_tokens, fitting_sources, image_sets, look_statistics
from texsim_evaluation import Judgements, g_and_m
from texsim_evaluation.learning.held_out import FOLDS, deal_folds
from texsim_evaluation.learning.look.building import build_look
from texsim_features import Model
from texsim_features.look.feature import embed, shipped_model
from texsim_features.perceptual.ranker import squared_distances, with_stage

Vectors = Callable[[str], Array]  # of a named set of images


class Fold(NamedTuple):
    """A ranker, and for each set the textures that it may be scored on."""

    vectors: Vectors
    unrated_vectors: Vectors  # from the same ranker, had it seen no ratings of materials
    unseen: dict[str, Array]


def look_folds(seeds: Sequence[int]) -> list[Fold]:
    """The whole model, fitted afresh without a fifth of the materials, Pertex and the swatches."""
    folds = []
    for seed in seeds:
        dealt = {name: deal_folds(np.arange(size), seed) for name, size in _sizes().items()}
        for fold in range(FOLDS):
            unseen = {name: numbers == fold for name, numbers in dealt.items()}
            model = build_look(fitting_sources().subset(*(~rows for rows in unseen.values())))
            unrated = with_stage(model, "materials", {})
            folds.append(Fold(_embedding(model), _embedding(unrated), unseen))
    return folds


def peer_folds() -> list[Fold]:
    everything = {name: np.ones(size, bool) for name, size in _sizes().items()}
    return [Fold(class_tokens, class_tokens, everything)]


def shipped_vectors(name: str) -> Array:
    return embed(shipped_model(), look_statistics(name))


def agreement(fold: Fold, name: str, truth: Judgements, rated: bool = True) -> Array:
    """G@10 of each unseen texture, as a query among all the others."""
    vectors = (fold.vectors if rated else fold.unrated_vectors)(name)
    distances = squared_distances(vectors, vectors)
    return g_and_m(distances, truth.similarity, 10, np.flatnonzero(fold.unseen[name]))[0]


def comes_first(fold: Fold, queries: str, library: str) -> Array:
    """Whether each query's own texture is nearest. The queries cycle through the library."""
    distances = squared_distances(fold.vectors(queries), fold.vectors(library))
    own = np.arange(len(distances)) % distances.shape[1]
    return (distances.argmin(axis=1) == own)[fold.unseen[library][own]]


def category_precision(vectors: Array, name: str) -> Array:
    """For each image, the share of its ten nearest that lie in its folder."""
    folders = np.array([shot.path.parent.name for shot in image_sets()[name]])
    return _precision(squared_distances(vectors, vectors), folders, 10)


def quarters_precision(distances: Array) -> Array:
    """For each quarter, the share of its three nearest that are from its own image."""
    return _precision(distances, np.arange(len(distances)) // 4, 3)


def _precision(distances: Array, labels: Array, depth: int) -> Array:
    np.fill_diagonal(distances, np.inf)
    nearest = np.argpartition(distances, depth, axis=1)[:, :depth]
    return np.mean(labels[nearest] == labels[:, None], axis=1)


def _embedding(model: Model) -> Vectors:
    return cache(lambda name: embed(model, look_statistics(name)))


def _sizes() -> dict[str, int]:
    return {name: len(image_sets()[name]) for name in ("first", "pertex", "swatches")}
