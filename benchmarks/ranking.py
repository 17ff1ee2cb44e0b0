"""The figures of docs/ranking.md: `python -m benchmarks.ranking [PART...] [--no-deep]`."""

import argparse
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import compress
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from benchmarks.caching import Array, cached, remembered
from benchmarks.libraries.peer import class_token
from benchmarks.markdown import header, row
from benchmarks.timing import DATA, cpu_seconds, lbp_call
from texsim_cli.gallery import gallery
from texsim_evaluation import Judgements, g_and_m
from texsim_evaluation.learning.building import build_ranker, sample_views, stacked
from texsim_evaluation.learning.held_out import FOLDS, deal_folds
from texsim_evaluation.learning.shipping import read_pertex
from texsim_evaluation.learning.views import Pixels, as_jpeg, cropped
from texsim_features import Feature, Model, Picture, decode, extract
from texsim_features.perceptual import ranker
from texsim_indexes import Index

PERCEPTUAL = Feature.parse("perceptual")
PAPERS = ("lbp-basic", "mrsar", "sdot")
COPIES: dict[str, Callable[[Pixels], Pixels]] = {
    "half": lambda pixels: as_jpeg(pixels, 0.5),
    "crop": lambda pixels: cropped(pixels, 0.7, np.random.default_rng(int(pixels.sum()))),
}


def quality(seeds: Sequence[int], deep: bool) -> None:
    """Agreement with people on Pertex, for textures that a model never saw."""
    paths, truth = read_pertex(DATA / "pertex")
    header("Ranker", "New query G@10", "New query G@60", "New collection G@10")
    fixed = {name: feature_distances(name, paths) for name in PAPERS}
    if deep:
        tokens = cached("dinov2 pertex", lambda path: class_token(decode(path)), paths)
        fixed["DINOv2-small class token, cosine"] = ranker.squared_distances(tokens, tokens)
    for name, distances in fixed.items():
        scores = [fold_scores(distances, truth, fold) for fold in held_out(len(paths), seeds)]
        row(name, *np.concatenate(scores).mean(axis=0))
    for name in ("perceptual", "perceptual-deep")[: 1 + deep]:
        scores = []
        for fold, _, vectors in fold_models(name, tuple(seeds)):
            scores.append(fold_scores(ranker.squared_distances(vectors, vectors), truth, fold))
        row(name, *np.concatenate(scores).mean(axis=0))


def identity(seeds: Sequence[int], deep: bool) -> None:
    """How often a copy finds its original. On Pertex, by a model that never saw the original."""
    header("Images", "Half-size JPEG: first", "70% crop: in the top 5")
    paths, _ = read_pertex(DATA / "pertex")
    copies = [copy_statistics("pertex", kind, paths) for kind in COPIES]
    places = [
        [places_of(ranker.embed(model, copy), vectors)[fold] for copy in copies]
        for fold, model, vectors in fold_models("perceptual", tuple(seeds))
    ]
    half, crop = np.concatenate(places, axis=1)
    row("Pertex", np.mean(half <= 1), np.mean(crop <= 5))
    model = ranker.shipped_model("perceptual")
    for name, (images, _) in other_images().items():
        vectors = ranker.embed(model, cached(name, statistics, images))
        copies = [copy_statistics(name, kind, images) for kind in COPIES]
        half, crop = (places_of(ranker.embed(model, copy), vectors) for copy in copies)
        row(name, np.mean(half <= 1), np.mean(crop <= 5))


def elsewhere(seeds: Sequence[int], deep: bool) -> None:
    """The share of results from the query's own class, on images that no model was fitted to."""
    names = ("perceptual", *PAPERS)
    header("Images", *names)
    for title, (images, labels) in other_images().items():
        depth = min(10, np.sum(labels == labels[0]) - 1)
        precisions = []
        for name in names:
            distances = feature_distances(name, images)
            np.fill_diagonal(distances, np.inf)
            precisions.append(np.mean(labels[distances.argsort()[:, :depth]] == labels[:, None]))
        row(f"{title}, precision@{depth}", *precisions)


def cost(seeds: Sequence[int], deep: bool) -> None:
    """Processor time from a decoded 1024 x 1024 image, on one thread."""
    images = [decode(path) for path in read_pertex(DATA / "pertex")[0][::67]]
    jobs: dict[str, Callable[[Pixels], object]] = {
        "colour": lambda image: extract(image, "colour"),
        "perceptual": lambda image: extract(image, "perceptual"),
    }
    if deep:
        jobs["DINOv2-small at 224 px"] = class_token
        jobs["perceptual-deep"] = lambda image: extract(image, "perceptual-deep")
    header("Feature", "ms", "LBP calls")
    unit = np.mean([lbp_call(image) for image in images])
    for name, job in jobs.items():
        seconds = np.mean([cpu_seconds(lambda: job(image)) for image in images])  # noqa: B023
        row(name, f"{seconds * 1000:.1f}", seconds / unit)


def held_out(count: int, seeds: Sequence[int]) -> Iterator[NDArray[np.bool_]]:
    for seed in seeds:
        folds = deal_folds(np.arange(count), seed)
        yield from (folds == fold for fold in range(FOLDS))


@cache
def fold_models(name: str, seeds: tuple[int, ...]) -> list[tuple[Array, Model, Array]]:
    """For each fold: its textures, a model fitted wholly without them, and every vector."""
    feature = Feature.parse(name)
    paths, truth = read_pertex(DATA / "pertex")

    def measure(seed: int) -> Array:
        return stacked([sample_views(feature, decode(paths[seed]), seed)])[0][:, 0]

    _, groups = stacked([[feature.sample(Picture.open(paths[0]))]])
    views = cached(f"{name} views", measure, range(len(paths))).swapaxes(0, 1)
    fitted = []
    for fold in held_out(len(paths), seeds):
        model = build_ranker(
            name, views[:, ~fold], groups, truth.subset(compress(truth.ids, ~fold))
        )
        fitted.append((fold, model, ranker.embed(model, views[0])))
    return fitted


def fold_scores(distances: Array, truth: Judgements, fold: NDArray[np.bool_]) -> Array:
    """One row a held-out texture: G@10 and G@60 among all, and G@10 within its fold."""
    among_all = [g_and_m(distances, truth.similarity, n, np.flatnonzero(fold))[0] for n in (10, 60)]
    within = np.ix_(fold, fold)
    return np.column_stack(
        [*among_all, g_and_m(distances[within], truth.similarity[within], 10)[0]]
    )


@cache
def other_images() -> dict[str, tuple[list[Any], Array]]:
    paths, demo = sorted((DATA / "kth-tips").glob("*/*.jpg")), gallery()
    return {
        "KTH-TIPS": (paths, np.array([path.parent.name for path in paths])),
        "Demo gallery": ([t.pixels for t in demo], np.array([t.family for t in demo])),
    }


def statistics(image: Any) -> Array:
    return ranker.joined(PERCEPTUAL.sample(Picture.open(image)))


def copy_statistics(name: str, kind: str, images: Sequence[Any]) -> Array:
    return cached(f"{name} {kind}", lambda image: statistics(COPIES[kind](decode(image))), images)


def places_of(copies: Array, originals: Array) -> Array:
    """The rank of each copy's own original. A tie counts against it."""
    distances = ranker.squared_distances(copies, originals)
    return np.sum(distances <= np.diag(distances)[:, None], axis=1)


def feature_distances(name: str, images: Sequence[Any]) -> Array:
    """Exact distances between all the images, at the default working size."""

    def compute() -> Array:
        with tempfile.TemporaryDirectory() as folder:
            index, keys = Index(Path(folder), Feature.parse(name).metric), range(len(images))
            index.add(keys, [extract(image, name) for image in images])
            index.close()
            return index.distances(keys)

    return remembered(f"{name} {len(images)}", np.asarray(extract(images[0], name)), compute)


PARTS = {part.__name__: part for part in (quality, elsewhere, identity, cost)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2], help="one a shuffle")
    parser.add_argument("--no-deep", action="store_true", help="leave out what needs DINOv2")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        for name in arguments.parts or PARTS:
            PARTS[name](arguments.seeds, not arguments.no_deep)


if __name__ == "__main__":
    main()
