"""Statistics -> vector, by a model that `texsim_evaluation.learning` fits.

A vector has up to four parts, end to end:

appearance: a projection of the statistics that copies of one image agree on. It uses no
    judgements, and keeps textures apart that the other parts would put in one place.
shipped: where people would place the texture, by kernel regression on Pertex.
materials: the same, on ratings of material samples. Only `look` has it.
own: the same, from a collection's own judgements. Only `Train` adds it.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from texsim_features.definition import Model
from texsim_numerics.vectors import Floats

STAGES = ("shipped", "materials", "own")

_OUTLIER = 3  # standard deviations, beyond which a statistic counts for less and less
_DOUBT = 0.2  # a prediction shorter than this is too faint to be given a direction


class Reading(NamedTuple):
    """What a model makes of statistics before any judgement comes into it."""

    appearance: Floats
    z: Floats  # the input of every regression


def embed(model: Model, statistics: Floats) -> Floats:
    """The vector for one row of statistics, or one for each of several rows."""
    return assembled(model, read(model, statistics))


def read(model: Model, statistics: Floats) -> Reading:
    z = standardised(model, statistics)
    return Reading(appearance(model, z), z)


def assembled(model: Model, reading: Reading) -> Floats:
    judged = [stage["weight"] * placed(stage, reading.z) for stage in stages(model).values()]
    return np.concatenate([reading.appearance, *judged], axis=-1, dtype=np.float32)


def appearance(model: Model, z: Floats) -> Floats:
    direction = unit(z @ model["appearance"] - model["appearance centre"])
    part: Floats = model["appearance weight"] * direction
    return part


def standardised(model: Model, statistics: Floats) -> Floats:
    z: Floats = _OUTLIER * np.arcsinh((statistics - model["mean"]) / (_OUTLIER * model["scale"]))
    return z


def placed(stage: Model, z: Floats) -> Floats:
    return predicted(stage, z) * familiarity(stage, z)


def predicted(stage: Model, z: Floats) -> Floats:
    """Regression shrinks an unfamiliar texture towards the middle, so only direction is kept."""
    distances = squared_distances(z @ stage["projection"], stage["centres"])
    return unit(likeness(distances) @ stage["coefficients"])


def familiarity(stage: Model, z: Floats) -> Floats:
    """At most 1. Judgements carry over badly, so a stage may fade away from its own kind."""
    if "familiarity" not in stage:
        return np.ones((), np.float32)
    score = np.clip(z @ stage["familiarity"] + stage["familiarity offset"], 0, 1)
    share: Floats = stage["least familiarity"] + (1 - stage["least familiarity"]) * score
    return share[..., None]


def likeness(squared: Floats) -> Floats:
    """The rational quadratic kernel. Its long tail still tells far-off images apart."""
    kernel: Floats = np.reciprocal(squared + 1)
    return kernel


def unit(vectors: Floats) -> Floats:
    lengths: Floats = np.sqrt(np.sum(vectors * vectors, axis=-1, keepdims=True) + _DOUBT**2)
    return vectors / lengths


def squared_distances(queries: Floats, rows: Floats) -> Floats:
    squares: Floats = queries @ rows.T
    squares *= -2
    squares += np.einsum("...i,...i", queries, queries)[..., None]
    squares += np.einsum("ij,ij->i", rows, rows)
    return np.maximum(squares, 0, out=squares)


def stages(model: Model) -> dict[str, Model]:
    """The regressions that a model holds, in the order of their parts in the vector."""
    found = {name: _under(model, f"{name} ") for name in STAGES}
    return {name: stage for name, stage in found.items() if stage}


def with_stage(model: Model, name: str, stage: Model) -> Model:
    """The model with that stage added or replaced. An empty stage removes it."""
    others = {key: array for key, array in model.items() if not key.startswith(f"{name} ")}
    return others | {f"{name} {key}": array for key, array in stage.items()}


def _under(model: Model, prefix: str) -> Model:
    return {key.removeprefix(prefix): model[key] for key in model if key.startswith(prefix)}


def joined(groups: Mapping[str, Floats]) -> Floats:
    return np.concatenate(list(groups.values()))


def model_path(feature: str) -> Path:
    return Path(__file__).with_name(f"{feature}.npz")


@cache
def shipped_model(feature: str) -> Model:
    return load_model(model_path(feature))


def load_model(path: Path) -> Model:
    """Large arrays are kept at low precision in the file, which no processor multiplies fast."""
    with np.load(path, allow_pickle=False) as arrays:
        return {
            name: array.astype(np.float32) if array.dtype in (np.float16, np.int8) else array
            for name, array in arrays.items()
        }
