"""The sets of images that are scored, and each one's cached measurements."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.caching import Array, cached
from benchmarks.libraries.peer import class_token
from benchmarks.libraries.photographs import framed, quarter, snapshot
from benchmarks.timing import DATA
from texsim_evaluation.learning.look import sources
from texsim_evaluation.learning.views import Pixels
from texsim_features import decode, extract
from texsim_features.look.encoding import split
from texsim_features.picture import MIN_SIZE

SNAPSHOTS = 3  # of each material
QUARTERED = {"first": 2, "pertex": 3, "kth-tips": 9}  # one image in so many


class Shot(NamedTuple):
    """A file, and how the image is made from it."""

    path: Path
    alter: Callable[[Pixels], Pixels] = lambda pixels: pixels

    def pixels(self) -> Pixels:
        return self.alter(decode(self.path))


@cache
def image_sets() -> dict[str, list[Shot]]:
    paths = sources.image_paths(DATA) | {"kth-tips": sorted(DATA.glob("kth-tips/*/*.jpg"))}
    return {name: [Shot(path) for path in files] for name, files in paths.items()} | {
        "snapshots": _seeded(snapshot, paths["first"] * SNAPSHOTS),
        "framed first": _seeded(framed, paths["first"]),
        "framed swatches": _seeded(framed, paths["swatches"]),
        "quartered first": _quartered(paths["first"][:: QUARTERED["first"]]),
        "quartered pertex": _quartered(paths["pertex"][:: QUARTERED["pertex"]]),
        "quartered kth-tips": _quartered(paths["kth-tips"][:: QUARTERED["kth-tips"]]),
    }


@cache
def fitting_sources() -> sources.Sources:
    return sources.read_sources(DATA, lambda name, *rest: cached(f"look views {name}", *rest))


@cache
def look_statistics(name: str) -> Array:
    if name in sources.RETAKES:
        return getattr(fitting_sources(), name)[0]
    return _measured("look", sources.statistics_of, name)


@cache
def class_tokens(name: str) -> Array:
    return _measured("dinov2", class_token, name)


@cache
def folders(name: str) -> Array:
    return np.array([shot.path.parent.name for shot in image_sets()[name]])


def colours(name: str) -> Array:
    """The vectors of the `colour` feature."""
    return split(look_statistics(name))[1]


def lbp_histograms(name: str) -> Array:
    def histogram(pixels: Pixels) -> Array:
        """At the image's own size, rather than enlarged."""
        return extract(pixels, "lbp-basic", max(min(pixels.shape[:2]), MIN_SIZE))

    return _measured("lbp", histogram, name)


def _measured(title: str, measure: Callable[[Pixels], Array], name: str) -> Array:
    return cached(f"{title} {name}", lambda shot: measure(shot.pixels()), image_sets()[name])


def _seeded(alter: Callable[..., Pixels], paths: list[Path]) -> list[Shot]:
    return [Shot(path, partial(alter, seed=seed)) for seed, path in enumerate(paths)]


def _quartered(paths: list[Path]) -> list[Shot]:
    return [Shot(path, partial(quarter, number=number)) for path in paths for number in range(4)]
