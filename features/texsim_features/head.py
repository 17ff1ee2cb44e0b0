"""Other features' vectors -> one vector, by a head that `texsim_evaluation.learning` fits.

The vector has two parts, end to end: the ranker that the head started from, and where people would
place the texture, by kernel regression on all the inputs.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from texsim_features.definition import Model
from texsim_features.perceptual import ranker
from texsim_features.perceptual.colour import lightness_spread, mean_and_spread
from texsim_numerics.vectors import Floats, SparseVector, Vector

LONGEST = 2048  # a longer input is sketched
SKETCH_LENGTH = 1024
_FARTHEST = 1e6  # in typical distances; it keeps the squares of a wild vector finite

Vectors = Sequence[Vector | None]  # one feature's, for several textures, which may lack it
Points = NDArray[np.float64]


def embed(model: Model, inputs: Sequence[Vectors]) -> Floats:
    """A row for each texture."""
    parts = standardised(model, inputs)
    stage = ranker.stages(model)["own"]
    own = stage["weight"] * ranker.placed(stage, cues(model, parts))
    return np.concatenate([starting_point(model, parts), own], axis=1, dtype=np.float32)


def length(model: Model) -> int:
    return len(embed(model, [[None]] * len(model["metrics"]))[0])


def standardised(model: Model, inputs: Sequence[Vectors]) -> list[Floats]:
    """Each input, centred and in units of its typical distance. A missing vector is the mean."""
    parts = []
    for place, (metric, vectors) in enumerate(zip(model["metrics"], inputs, strict=True)):
        centre = model[f"centre {place}"]
        points = np.stack([centre if each is None else as_point(each, metric) for each in vectors])
        part = (points - centre) / model["scales"][place]
        parts.append(part.clip(-_FARTHEST, _FARTHEST).astype(np.float32))
    return parts


def restored(model: Model, place: int, part: Floats) -> Floats:
    """A standardised input, back in its own units."""
    return np.asarray(part * model["scales"][place] + model[f"centre {place}"], np.float32)


def starting_point(model: Model, parts: Sequence[Floats]) -> Floats:
    """The inputs that are in the ranker, each with its weight's share of a squared distance."""
    weighted = zip(model["weights"], parts, strict=True)
    return np.hstack([np.sqrt(weight) * part for weight, part in weighted if weight])


def cues(model: Model, parts: Sequence[Floats]) -> Floats:
    """What the regression reads."""
    read = [part[:, :columns] for part, columns in zip(parts, model["columns"], strict=True)]
    for place in np.flatnonzero(model["is colour"]).tolist():
        read.append(colour_cues(restored(model, place, parts[place])))
    return np.hstack(read)


def colour_cues(colours: Floats) -> Floats:
    """Lightness, a, b, chroma, and contrast in colour and in grey. People may go by one alone."""
    lab, spread = mean_and_spread(colours)
    chroma = np.hypot(lab[:, 1], lab[:, 2])
    contrasts = np.sqrt(spread), np.sqrt(lightness_spread(colours))
    return np.column_stack([lab, chroma, *contrasts]).astype(np.float32)


def as_point(vector: Vector, metric: str) -> Points:
    """Where Euclidean distance ranks as the metric does; for chi-square, nearly (Hellinger)."""
    is_sparse = isinstance(vector, SparseVector)
    values = np.array(vector.values if isinstance(vector, SparseVector) else vector, np.float64)
    if metric == "chi-square":
        values = np.sqrt(values)
    elif metric == "cosine":
        values /= np.linalg.norm(values)
    if not is_sparse and len(vector) <= LONGEST:
        return values
    bins = vector.indices if isinstance(vector, SparseVector) else np.arange(len(vector))
    if len(vector) <= LONGEST:
        return np.asarray(np.bincount(bins, values, len(vector)), np.float64)
    return _sketch(bins, values)


def _sketch(bins: NDArray[np.integer], values: Points) -> Points:
    """A count sketch: each value is added to a random bin, with a random sign."""
    hashes = bins.astype(np.uint64) + np.uint64(1)
    for odd in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9):
        hashes *= np.uint64(odd)
        hashes ^= hashes >> np.uint64(32)
    signs, places = np.divmod(hashes.astype(np.int64) % (2 * SKETCH_LENGTH), SKETCH_LENGTH)
    return np.asarray(np.bincount(places, values * (1 - 2 * signs), SKETCH_LENGTH), np.float64)
