"""The public data that `look` is fitted to, and the statistics of its images."""

import csv
import zlib
from collections.abc import Callable, Sequence
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from texsim_evaluation.judgements import Judgements
from texsim_evaluation.learning.look.retakes import recoloured, retake
from texsim_evaluation.learning.shipping import read_pertex
from texsim_evaluation.learning.views import Pixels, as_jpeg, turns_of
from texsim_features import Picture, decode
from texsim_features.look.statistics import look_statistics
from texsim_features.perceptual.ranker import joined
from texsim_numerics.vectors import Floats

RETAKES = {"first": 4, "second": 1, "pertex": 2, "swatches": 2}
THUMBNAIL_SIDE = 112


class Sources(NamedTuple):
    """Each array is views x textures x statistics: the originals, their retakes, and thumbnails.

    The swatches are small already, so their last view is recoloured instead.
    """

    first: Floats
    second: Floats  # another photograph of each material in `first`
    pertex: Floats
    swatches: Floats
    material_judgements: Judgements
    pertex_judgements: Judgements

    def views(self) -> list[Floats]:
        return [self.first, self.second, self.pertex, self.swatches]

    def subset(
        self, materials: NDArray[np.bool_], pertex: NDArray[np.bool_], swatches: NDArray[np.bool_]
    ) -> "Sources":
        return Sources(
            self.first[:, materials],
            self.second[:, materials],
            self.pertex[:, pertex],
            self.swatches[:, swatches],
            self.material_judgements.subset(compress(self.material_judgements.ids, materials)),
            self.pertex_judgements.subset(compress(self.pertex_judgements.ids, pertex)),
        )


# Applies a measurement to each file of a named set, perhaps showing progress or keeping a cache.
Measuring = Callable[[str, Callable[[Path], Floats], Sequence[Path]], Floats]


def read_sources(data: Path, measuring: Measuring) -> Sources:
    """`data` holds the folders material-samples, pertex and swatches."""
    paths = image_paths(data)

    def measured(name: str) -> Floats:
        rows = measuring(name, lambda path: _views(path, name), paths[name])
        return rows.swapaxes(0, 1)

    return Sources(
        first=measured("first"),
        second=measured("second"),
        pertex=measured("pertex"),
        swatches=measured("swatches"),
        material_judgements=read_ratings(data),
        pertex_judgements=read_pertex(data / "pertex")[1],
    )


def read_turns(data: Path, measuring: Measuring) -> dict[str, Floats]:
    """Each set of judged images mirrored and turned, as views x textures x statistics."""

    def measure(path: Path) -> Floats:
        return np.stack([statistics_of(turn) for turn in turns_of(decode(path))])

    paths = image_paths(data)
    return {
        name: measuring(f"{name} turns", measure, paths[name]).swapaxes(0, 1)
        for name in ("pertex", "first")
    }


def image_paths(data: Path) -> dict[str, list[Path]]:
    """The files of each set, in the order of its judgements."""
    files = [f"{name}.jpg" for name in read_ratings(data).ids]
    return {
        "first": [data / "material-samples" / "first" / file for file in files],
        "second": [data / "material-samples" / "second" / file for file in files],
        "pertex": read_pertex(data / "pertex")[0],
        "swatches": sorted((data / "swatches").glob("*/*.jpg")),
    }


def read_ratings(data: Path) -> Judgements:
    """Two materials are as far apart as their rows of rated attributes."""
    with (data / "material-samples" / "ratings.csv").open(newline="", encoding="utf-8") as file:
        _, *rows = csv.reader(file)
    ratings = np.array([row[1:] for row in rows], float)
    return Judgements.from_matrix([row[0] for row in rows], cdist(ratings, ratings), "distance")


def statistics_of(pixels: Pixels) -> Floats:
    return joined(look_statistics(Picture(pixels)))


def _views(path: Path, source: str) -> Floats:
    pixels = decode(path)
    random = np.random.default_rng(zlib.crc32(f"{path.parent.name}/{path.name}".encode()))
    views = [pixels, *(retake(pixels, random) for _ in range(RETAKES[source]))]
    if source == "swatches":
        views.append(recoloured(pixels, random))
    else:
        views.append(as_jpeg(pixels, THUMBNAIL_SIDE / min(pixels.shape[:2])))
    return np.stack([statistics_of(view) for view in views])
