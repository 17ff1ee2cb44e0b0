"""Real feature vectors of varied crops, made once and kept on disk."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from benchmarks.caching import CACHE
from benchmarks.timing import DATA, pertex_images
from texsim_features.feature import Feature
from texsim_features.picture import Picture, resized
from texsim_numerics.vectors import Floats, SparseVector, Vector

SIZES = {"lbp-basic": 256, "mrsar": 304, "sdot": 512, "sdocs": 512}
BLOCK = {"lbp-basic": 10_000, "mrsar": 10_000, "sdot": 1000, "sdocs": 1000}
QUERIES = 500


def blocks(feature: str, count: int) -> Iterator[Floats | list[SparseVector]]:
    """The first `count` rows, a block at a time."""
    for number in range(count // BLOCK[feature]):
        yield _cached(feature, number + 1, BLOCK[feature], held_out=False)


def queries(feature: str) -> Floats | list[SparseVector]:
    """Crops of the tenth of the source images that no row comes from."""
    return _cached(feature, 0, QUERIES, held_out=True)


def _cached(feature: str, seed: int, count: int, held_out: bool) -> Floats | list[SparseVector]:
    path = CACHE / feature / f"{seed}.npy"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        extract, size = Feature.parse(feature).extract, SIZES[feature]
        sources, random = _sources(size, held_out), np.random.default_rng(seed)
        crops = (crop(sources[i], size, random) for i in random.integers(len(sources), size=count))
        _write(path, [extract(Picture(crop, size)) for crop in crops])
    values: Floats = np.asarray(np.load(path, mmap_mode="r"))
    if values.ndim == 2:
        return values
    layout = np.load(path.with_suffix(".npz"))
    ends, length = layout["ends"][:-1], int(layout["length"])
    parts = zip(np.split(layout["indices"], ends), np.split(values, ends), strict=True)
    return [SparseVector(indices, part, length) for indices, part in parts]


def _write(path: Path, vectors: list[Vector]) -> None:
    if sparse := [vector for vector in vectors if isinstance(vector, SparseVector)]:
        np.savez(
            path.with_suffix(".npz"),
            indices=np.concatenate([vector.indices for vector in sparse]),
            ends=np.cumsum([len(vector.values) for vector in sparse]),
            length=len(sparse[0]),
        )
        np.save(path, np.concatenate([vector.values for vector in sparse]))
    else:
        np.save(path, np.array(vectors))


@cache
def _sources(size: int, held_out: bool) -> list[NDArray[np.uint8]]:
    """Pertex counts twice, which gives it and KTH-TIPS about half the crops each."""
    pertex, kth = (
        [
            resized(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), 2 * size)
            for number, path in enumerate(paths)
            if (number % 10 == 0) == held_out
        ]
        for paths in (pertex_images(), sorted((DATA / "kth-tips").glob("*/*.jpg")))
    )
    return 2 * pertex + kth


def crop(source: NDArray[np.uint8], size: int, random: np.random.Generator) -> NDArray[np.uint8]:
    """A square at a random place, angle and zoom."""
    centre = random.uniform(0.35, 0.65, 2) * source.shape[1::-1]
    matrix = cv2.getRotationMatrix2D(
        tuple(centre), random.uniform(0, 360), random.uniform(0.8, 1.6)
    )
    matrix[:, 2] += size / 2 - centre
    return cv2.warpAffine(source, matrix, (size, size), borderMode=cv2.BORDER_REFLECT)
