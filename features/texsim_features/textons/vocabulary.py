"""Texton dictionaries: fitting one, loading the shipped one, and labelling an image with it.

A model holds `textons` (levels x textons x dimensions) and `scale` (levels x dimensions). Local
vectors are divided by the scale before they are compared with the textons.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from texsim_features.definition import Learning, Model, Parameter, Value
from texsim_features.picture import LEVELS, Level, Picture
from texsim_features.textons.nearest import Labels, nearest_textons
from texsim_numerics.vectors import Floats

SHIPPED_TEXTONS = 200
TEXTONS_PER_IMAGE = 10
VECTORS_PER_IMAGE = 2000
CHUNK = 2000  # patches copied at a time


def textons_parameter(most: int) -> Parameter:
    meaning = f"dictionary size; bins past {SHIPPED_TEXTONS} stay empty until it is trained"
    return Parameter(SHIPPED_TEXTONS, meaning, bounds=(2, most))


class Sample(NamedTuple):
    """One image's own textons, and the mean and variance of its vectors, level by level."""

    textons: Floats
    mean: Floats
    variance: Floats


@dataclass(frozen=True)
class Vocabulary:
    """A kind of local vector that textons are made of.

    `local` gives an array whose last two axes are the rows and columns of sites. `prepare` turns
    any part of it, as dimensions x sites, into the vectors to compare.
    """

    name: str
    local: Callable[[Level], Floats]
    prepare: Callable[[Floats], Floats] = np.asarray
    standardised: bool = False  # whether each dimension is divided by its standard deviation

    @property
    def path(self) -> Path:
        return Path(__file__).with_name("dictionaries") / f"{self.name}.npz"

    @property
    def learning(self) -> Learning:
        return Learning(shipped=self.shipped, sample=self.sample, fit=self.fit)

    def shipped(self, textons: int, **_: Value) -> Model:
        """The shipped dictionary, or its commonest textons if fewer are wanted."""
        model = _load(self.path)
        return {"textons": model["textons"][:, :textons], "scale": model["scale"]}

    def sample(self, picture: Picture, **_: Value) -> Sample:
        levels = [self._sample_level(picture.level(index)) for index in range(LEVELS)]
        return Sample(*map(np.stack, zip(*levels, strict=True)))

    def fit(self, samples: Sequence[Sample], textons: int, **_: Value) -> Model:
        """Cluster the images' own textons. Few images give a smaller dictionary than asked for."""
        pool = np.concatenate([sample.textons for sample in samples], axis=1)
        within = np.mean([sample.variance for sample in samples], axis=0)
        between = np.var([sample.mean for sample in samples], axis=0)
        scale = self._scale(within + between)
        count = min(textons, pool.shape[1])
        clustered = [_k_means(level, count, rounds=50) for level in pool / scale[:, np.newaxis]]
        return {"textons": np.stack(clustered), "scale": scale}

    def labels(self, level: Level, model: Model) -> Labels:
        """The nearest texton at each site. Features with equal dictionaries share the work."""
        textons, scale = (
            model[name][level.index].astype(np.float32).tobytes() for name in ("textons", "scale")
        )
        return level.shared(_labels, self, textons, scale)

    def vectors(self, part: Floats) -> Floats:
        return self.prepare(part.reshape(-1, part.shape[-2] * part.shape[-1]))

    def _sample_level(self, level: Level) -> Sample:
        local = self.local(level)
        random = np.random.default_rng(0)
        rows, columns = (
            random.integers(size, size=(1, VECTORS_PER_IMAGE)) for size in local.shape[-2:]
        )
        vectors = self.vectors(local[..., rows, columns]).T
        variance = vectors.var(axis=0)
        scale = self._scale(variance)
        textons = _k_means(vectors / scale, TEXTONS_PER_IMAGE, rounds=15) * scale
        return Sample(textons, vectors.mean(axis=0), variance)

    def _scale(self, variance: Floats) -> Floats:
        varies = self.standardised & (variance > 1e-24)
        return np.where(varies, np.sqrt(variance), 1).astype(np.float32)


@cache
def _load(path: Path) -> Model:
    with np.load(path, allow_pickle=False) as arrays:
        return dict(arrays)


def _k_means(vectors: Floats, count: int, rounds: int) -> Floats:
    """Seeded cluster centres, the most populous first."""
    import faiss  # late: only training needs it, and it is slow to load

    vectors = np.ascontiguousarray(vectors)
    means = faiss.Kmeans(vectors.shape[1], count, niter=rounds, seed=0, min_points_per_centroid=1)
    means.train(vectors)
    members = np.bincount(means.assign(vectors)[1], minlength=count)
    centres: Floats = means.centroids[np.argsort(-members, kind="stable")]
    return centres


def _labels(level: Level, vocabulary: Vocabulary, textons: bytes, scale: bytes) -> Labels:
    divisors = np.frombuffer(scale, np.float32)
    centres = np.frombuffer(textons, np.float32).reshape(-1, len(divisors))
    local = vocabulary.local(level)
    rows, columns = local.shape[-2:]
    # Overlapping patches are a view of the image, and too large to copy all at once.
    step = rows if local.flags.c_contiguous else max(CHUNK // columns, 1)
    parts = (local[..., top : top + step, :] for top in range(0, rows, step))
    labels = [nearest_textons(vocabulary.vectors(part), centres, divisors) for part in parts]
    return np.concatenate(labels).reshape(rows, columns)
