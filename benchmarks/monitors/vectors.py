"""The swatches and the floods as `look` sees them. Each image is measured once, and cached."""

from functools import cache

import numpy as np

from benchmarks.caching import Array, cached
from benchmarks.libraries.images import image_sets, look_statistics
from benchmarks.monitors.floods import Copier, JunkMaker
from texsim_evaluation.learning.look.sources import statistics_of
from texsim_evaluation.learning.views import Pixels
from texsim_features.look.feature import embed, shipped_model

COPIED, COPIES = 60, 8  # so many swatches, so many times each
JUNK = 400


@cache
def swatches() -> list[Pixels]:
    return [shot.pixels() for shot in image_sets()["swatches"]]


def categories() -> Array:
    return np.array([shot.path.parent.name for shot in image_sets()["swatches"]])


@cache
def vectors_of(name: str) -> Array:
    return embed(shipped_model(), look_statistics(name))


def copied_swatches(seed: int) -> Array:
    return np.random.default_rng(seed).choice(len(swatches()), COPIED, replace=False)


@cache
def copies(copier: Copier, seed: int) -> Array:
    random = np.random.default_rng(seed)
    originals = np.repeat(copied_swatches(seed), COPIES)
    return _embedded(copier.__name__, [copier(swatches()[each], random) for each in originals])


@cache
def junk(maker: JunkMaker, seed: int) -> Array:
    random = np.random.default_rng(seed)
    return _embedded(maker.__name__, [maker(swatches(), random) for _ in range(JUNK)])


def _embedded(name: str, images: list[Pixels]) -> Array:
    return embed(shipped_model(), cached(f"look flood {name}", statistics_of, images))
