"""A ranker's memory of the textures it was fitted to, and of its answers without them.

Each stage records the appearance of its textures, deals them into folds, and keeps where a stage
fitted without each fold placed them all. So a cross-validated score needs no fitting later.
"""

from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from texsim_evaluation.judgements import Integers
from texsim_features.definition import Model
from texsim_features.perceptual.ranker import squared_distances, stages
from texsim_numerics.vectors import Floats

FOLDS = 5
_REACH = 0.5  # a copy lies within this share of the squared distance to the next fitted texture
_ROUNDING = 1e-5


class HeldOut(NamedTuple):
    distances: Floats  # row i is from a model that never saw texture i
    fitted: NDArray[np.bool_]  # the textures that the model itself has seen


def held_out_distances(model: Model | None, vectors: NDArray[Any]) -> HeldOut | None:
    """Honest distances among stored vectors. None if `model` is no ranker or saw none of them."""
    if model is None or not stages(model):
        return None
    squared, fitted = honest_squared_distances(model, np.asarray(vectors, np.float32))
    return HeldOut(np.sqrt(squared, out=squared), fitted) if fitted.any() else None


def honest_squared_distances(model: Model, vectors: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """Squared distances add up over a vector's parts, so each stage can use its own folds."""
    start = appearance_length(model, vectors.shape[1])
    appearance = vectors[:, :start]
    total, fitted = squared_distances(appearance, appearance), np.zeros(len(vectors), bool)
    for stage in stages(model).values():
        part = vectors[:, start : start + stage["coefficients"].shape[1]]
        start += part.shape[1]
        fitted |= add_stage(total, stage, part, appearance)
    np.fill_diagonal(total, 0)
    return total, fitted


def appearance_length(model: Model, length: int) -> int:
    """How much of a vector comes before the parts that were fitted to judgements."""
    return length - sum(int(stage["coefficients"].shape[1]) for stage in stages(model).values())


def add_stage(total: Floats, stage: Model, part: Floats, appearance: Floats) -> NDArray[np.bool_]:
    """Add a stage's held-out squared distances to `total`. Gives the textures that it has seen."""
    original = _originals(stage, appearance)
    known = original >= 0
    total[~known] += squared_distances(part[~known], part)
    for fold, places in enumerate(stage["held out"]):
        unseen = np.where(known[:, None], places[original], part)
        queries = known & (stage["folds"][original] == fold)
        total[queries] += squared_distances(unseen[queries], unseen)
        total[queries] *= stage["stretch"][fold]
    return known


def _originals(stage: Model, appearance: Floats) -> Integers:
    """For each texture, the fitted one that it is a copy of, or -1."""
    views = zip(stage["seen"], stage["reach"], strict=True)
    reaches = reduce(np.minimum, (squared_distances(appearance, view) / r for view, r in views))
    return np.where(reaches.min(axis=1) <= 1, reaches.argmin(axis=1), -1)


def deal_folds(rows: NDArray[Any], seed: int = 0) -> Integers:
    """A fold for each row. Equal rows share one, or each would give the other away."""
    numbers: dict[bytes, int] = {}
    distinct = [numbers.setdefault(row.tobytes(), len(numbers)) for row in rows]
    folds: Integers = np.random.default_rng(seed).permutation(len(numbers))[distinct] % FOLDS
    return folds


def record(
    seen: Floats,
    farthest: Sequence[float],
    folds: Integers,
    final: Floats,
    without: Sequence[Floats],
) -> Model:
    """What a stage keeps.

    seen: the appearance of its textures, as views x textures x axes, the originals first.
    farthest: for each view, the squared distance beyond which nothing counts as a copy, as a share
        of an appearance's squared length.
    final, without: where the stage places its textures, and where one fitted without each fold
        does. These are turned to match `final`, to be compared with textures added later.
    """
    between = squared_distances(seen[0], seen[0])
    gaps = np.min(between, axis=1, where=between > _ROUNDING, initial=np.inf)
    turned = []
    for places in without:
        left, _, right = linalg.svd(places.T @ final, full_matrices=False)
        turned.append(places @ left @ right)
    size = np.sum(seen[0] ** 2, axis=1).max()
    reach = np.stack([np.clip(_REACH * gaps, _ROUNDING, share * size) for share in farthest])
    return {
        "seen": seen,
        "reach": reach,
        "folds": folds,
        "held out": np.stack(turned),
        "stretch": np.ones(FOLDS, np.float32),  # brings each fold's distances to a common scale
    }
