"""The protocols. Each gives a score for every query that the ranker has not seen."""

from functools import cache
from itertools import compress

import numpy as np

from benchmarks.caching import Array
from benchmarks.libraries.folds import Fold
from benchmarks.libraries.images import (
    QUARTERED,
    class_tokens,
    colours,
    fitting_sources,
    folders,
    image_sets,
)
from texsim_evaluation import Judgements, g_and_m
from texsim_features.perceptual.ranker import squared_distances

NATURAL = ["Bark", "Grass", "Gravel", "Ground", "Moss", "Rock", "Rocks", "ScatteredLeaves", "Snow"]
# How the names of a kind's material samples start, and its swatches' folders.
KINDS = [
    (("wood",), ["Planks", "Wood", "WoodFloor", "WoodSiding"]),
    (("carpet", "fabric"), ["Carpet", "Fabric"]),
]


def agreement(fold: Fold, name: str, rated: bool = True) -> Array:
    """G@10 of each unseen texture, as a query among all the others."""
    vectors = (fold.vectors if rated else fold.unrated_vectors)(name)
    distances = squared_distances(vectors, vectors)
    return g_and_m(distances, _truth(name).similarity, 10, np.flatnonzero(fold.unseen[name]))[0]


def agreement_among_unseen(fold: Fold, name: str) -> Array:
    truth, vectors = _truth(name), fold.vectors(name)[fold.unseen[name]]
    similarity = truth.subset(compress(truth.ids, fold.unseen[name])).similarity
    return g_and_m(squared_distances(vectors, vectors), similarity, 10)[0]


def comes_first(fold: Fold, queries: str, library: str, among_unseen: bool = False) -> Array:
    """Whether each query's own texture is nearest. The queries cycle through the library."""
    unseen = fold.unseen[library]
    own = np.arange(len(fold.vectors(queries))) % len(unseen)
    distances = squared_distances(fold.vectors(queries)[unseen[own]], fold.vectors(library))
    if among_unseen:
        distances[:, ~unseen] = np.inf
    return distances.argmin(axis=1) == own[unseen[own]]


def swatch_precision(fold: Fold) -> Array:
    return category_precision(fold.vectors("swatches"), "swatches", fold.unseen["swatches"])


def category_precision(vectors: Array, name: str, queries: Array) -> Array:
    """For each query, the share of its ten nearest that lie in its folder."""
    return np.mean(folders(name)[_nearest(vectors, queries)] == folders(name)[queries, None], 1)


def swatches_from_photographs(fold: Fold) -> Array:
    """Precision@10 of a photograph, among the swatches and the photographs of other kinds."""
    photographs = fold.vectors("first")
    precisions = []
    for prefixes, categories in KINDS:
        is_kind = np.array([shot.path.name.startswith(prefixes) for shot in image_sets()["first"]])
        library = np.vstack([fold.vectors("swatches"), photographs[~is_kind]])
        distances = squared_distances(photographs[is_kind & fold.unseen["first"]], library)
        wanted = np.flatnonzero(np.isin(folders("swatches"), categories))
        precisions.append(np.isin(_least(distances, 10), wanted).mean(axis=1))
    return np.concatenate(precisions)


def natural_colour(fold: Fold, as_photographs: bool = False) -> Array:
    natural = np.isin(folders("swatches"), NATURAL)
    vectors = (fold.photograph_vectors if as_photographs else fold.vectors)("swatches")
    return colour_gain(vectors[natural], "swatches", fold.unseen["swatches"][natural])


def colour_gain(vectors: Array, name: str, queries: Array) -> Array:
    """How near in colour the ten nearest are. DINOv2 has a mean of 0, and 1 in a mix with a
    quarter share of `colour`. Of the swatches, only the natural surfaces take part."""
    differences, alone, mixed = _colour_references(name)
    found = np.take_along_axis(differences[queries], _nearest(vectors, queries), axis=1)
    return (alone[queries] - found.mean(axis=1)) / np.mean(alone - mixed)


def quarters(fold: Fold, name: str) -> Array:
    vectors = fold.vectors(f"quartered {name}")
    unseen = np.repeat(fold.unseen[name][:: QUARTERED[name]], 4)
    return quarters_precision(squared_distances(vectors, vectors))[unseen]


def quarters_precision(distances: Array) -> Array:
    """For each quarter, the share of its three nearest that are from its own image."""
    np.fill_diagonal(distances, np.inf)
    images = np.arange(len(distances)) // 4
    return np.mean(images[_least(distances, 3)] == images[:, None], axis=1)


@cache
def _colour_references(name: str) -> tuple[Array, Array, Array]:
    """All colour differences, and each image's mean from its ten nearest by the two references."""
    rows = np.isin(folders(name), NATURAL) if name == "swatches" else slice(None)
    by_token, by_colour = (
        np.sqrt(squared_distances(each[rows], each[rows]))
        for each in (class_tokens(name), colours(name))
    )
    mix = 3 * by_token / by_token.mean() + by_colour / by_colour.mean()
    means = []
    for distances in by_token, mix:
        np.fill_diagonal(distances, np.inf)
        means.append(np.take_along_axis(by_colour, _least(distances, 10), axis=1).mean(axis=1))
    return by_colour, *means


def _nearest(vectors: Array, queries: Array) -> Array:
    """Each query's ten nearest, without itself."""
    distances = squared_distances(vectors[queries], vectors)
    distances[np.arange(len(distances)), np.flatnonzero(queries)] = np.inf
    return _least(distances, 10)


def _least(distances: Array, count: int) -> Array:
    return np.argpartition(distances, count, axis=1)[:, :count]


def _truth(name: str) -> Judgements:
    sources = fitting_sources()
    return sources.material_judgements if name == "first" else sources.pertex_judgements
