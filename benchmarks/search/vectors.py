"""The rows and queries of the Euclidean benchmarks, made once and kept on disk.

The first rows are real `look` vectors. The others are synthetic, each drawn from a Gaussian around
a real row, with the spread of that row's nearest real neighbours.
Queries are always real, and come from a tenth of the images, which gave no rows.
"""

import os
from functools import cache

import faiss
import numpy as np

from benchmarks.caching import CACHE
from benchmarks.search.measures import N
from benchmarks.search.real import real_vectors
from texsim_features import Feature
from texsim_indexes.layout import Integers
from texsim_numerics.vectors import Floats

REAL = int(os.environ.get("TEXSIM_BENCH_REAL", "20000"))
FOLDER = CACHE / f"{Feature.parse('look').identity}-{REAL}"
QUERIES = 500
NEIGHBOURS = 32
BLOCK = 100_000


def queries() -> Floats:
    return _real("queries", QUERIES)


def rows(count: int) -> Floats:
    real = _real("rows", REAL)
    blocks = [_synthetic(number) for number in range(-((REAL - count) // BLOCK))]
    return np.concatenate([real, *blocks])[:count]


def kept(count: int, share: float) -> Integers:
    """The numbers of the rows that pass a filter, which has nothing to do with their vectors."""
    return np.flatnonzero(np.random.default_rng(0).random(count) < share)


def nearest(rows: Floats, among: Integers | None = None) -> list[Integers]:
    """Each query's true neighbours, by FAISS's brute force."""
    numbers = np.arange(len(rows)) if among is None else among
    return list(numbers[faiss.knn(queries(), rows if among is None else rows[among], N)[1]])


@cache
def _real(kind: str, count: int) -> Floats:
    path = FOLDER / f"{kind}.npy"
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        np.save(path, real_vectors(count, held_out=kind == "queries"))
    return np.asarray(np.load(path))


def _synthetic(number: int) -> Floats:
    path = FOLDER / f"synthetic-{number}.npy"
    if not path.exists():
        real, random = _real("rows", REAL), np.random.default_rng(number)
        neighbours = _neighbours()
        centres = random.integers(len(real), size=BLOCK)
        block = real[centres]
        for centre in np.unique(centres):
            offsets = real[neighbours[centre, 1:]] - real[centre]
            places = np.flatnonzero(centres == centre)
            weights = random.normal(0, 0.7 / NEIGHBOURS**0.5, (len(places), NEIGHBOURS))
            block[places] += weights @ offsets
        np.save(path, block)
    return np.asarray(np.load(path, mmap_mode="r"))


@cache
def _neighbours() -> Integers:
    real = _real("rows", REAL)
    return np.asarray(faiss.knn(real, real, NEIGHBOURS + 1)[1])
