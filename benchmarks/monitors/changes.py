"""Ways for a library of swatches to grow, and to be flooded."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from benchmarks.caching import Array
from benchmarks.monitors import floods
from benchmarks.monitors.vectors import categories, copied_swatches, copies, junk, vectors_of

FLOODED = 240  # judged swatches


class Change(NamedTuple):
    name: str
    should_fire: bool | None  # None where that depends on how many places it takes
    judged: Array  # places among the swatches
    added: Array  # vectors


def changes(seed: int) -> Iterator[Change]:
    random = np.random.default_rng(seed)
    yield from _growth(random)
    yield from _floods(random)


def _growth(random: np.random.Generator) -> Iterator[Change]:
    swatches, category = vectors_of("swatches"), categories()
    order = random.permutation(len(swatches))
    half = len(order) // 2
    for name, count in [("Doubling", half), ("Growing sixfold", 240), ("Growing 14-fold", 100)]:
        yield Change(name, False, order[:count], swatches[order[count:]])

    names, sizes = np.unique(category, return_counts=True)
    judged, rest = order[:FLOODED], order[FLOODED:]
    alike = rest[np.isin(category[rest], names[np.argsort(sizes)[-3:]])]
    yield Change("More of the three largest categories", False, judged, swatches[alike])

    is_new = np.isin(category, random.permutation(names)[::2])
    yield Change("Half of the categories are new", False, np.flatnonzero(~is_new), swatches[is_new])
    is_old = np.isin(category[order], random.permutation(names)[::6])
    old, new = order[is_old][:FLOODED], order[~is_old]
    yield Change("Five in six categories are new", False, old, swatches[new])
    others = np.vstack([vectors_of("first"), vectors_of("kth-tips")])
    yield Change("Two other libraries", False, order[:half], others)


def _floods(random: np.random.Generator) -> Iterator[Change]:
    swatches = vectors_of("swatches")

    def judged(image_seed: int) -> Array:
        copied = copied_swatches(image_seed)
        others = random.permutation(np.setdiff1d(np.arange(len(swatches)), copied))
        return np.concatenate([copied, others])[:FLOODED]

    yield Change("Copies, saved again", True, judged(0), copies(floods.resaved, 0))
    for copier in (
        *(floods.shifted, floods.watermarked, floods.softened),
        *(floods.blurred, floods.darkened, floods.tiled),
    ):
        yield Change(f"Copies, {copier.__name__}", True, judged(1), copies(copier, 1))
    yield Change("Copies, very noisy", None, judged(1), copies(floods.noisy, 1))
    yield Change("Junk: blends", True, judged(0), junk(floods.blend, 0))

    for name, maker, image_seed in [
        ("noise", floods.noise, 0),
        ("scrambled pixels", floods.scrambled, 1),
        ("plain colours", floods.placeholder, 1),
    ]:
        yield Change(f"Junk: {name}", None, judged(image_seed), junk(maker, image_seed))

    mean = swatches.mean(axis=0)
    faded = mean + 0.4 * (swatches[random.choice(len(swatches), 300)] - mean)
    yield Change("Junk: vectors that lost most of their signal", True, judged(0), faded)
