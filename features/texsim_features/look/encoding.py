"""Statistics -> the few numbers that the parts of a `look` vector are made from.

No judgement goes into this step. `texsim_evaluation.learning.look` fits its arrays.
"""

import numpy as np

from texsim_features.definition import Model
from texsim_features.look.statistics import DIRECTION_LENGTH
from texsim_features.perceptual.colour import LENGTH as COLOUR_LENGTH
from texsim_features.perceptual.colour import mean_and_spread
from texsim_features.perceptual.ranker import (
    Reading,
    familiarity,
    likeness,
    squared_distances,
    stages,
)
from texsim_numerics.vectors import Floats

COLOUR_REACH = 14  # the difference in CIELAB units at which two colours are half alike
_PALETTE_INPUT = 0.57  # its length among a regression's inputs, where the pattern's is 1
_LAB_RANGE = 50


def read(model: Model, statistics: Floats) -> Reading:
    """For one row of statistics, or each of several."""
    z = inputs(model, statistics)
    return Reading(appearance(model, z), z)


def inputs(model: Model, statistics: Floats) -> Floats:
    return np.concatenate(list(encoded(model, statistics).values()), axis=-1)


def appearance(model: Model, z: Floats) -> Floats:
    """The pattern and the palette, which grows where a judged part would drown it."""
    pattern, palette = (z[..., model["groups"] == group] for group in (0, 1))
    share = model["palette share"] + sum(
        stage["palette share"] * familiarity(stage, z) ** 2
        for stage in stages(model).values()
        if "palette share" in stage
    )
    return np.concatenate([pattern, _unit(palette) * np.sqrt(share)], axis=-1)


def encoded(model: Model, statistics: Floats) -> dict[str, Floats]:
    """In groups, which training weighs separately."""
    responses, colour, direction = split(statistics)
    standardised = (responses - model["mean"]) / model["scale"]
    pattern = np.multiply(standardised @ model["pattern axes"], model["pattern weights"])
    palette = colour_likeness(colour, model["colours"]) @ model["palette axes"]
    lab, spread = mean_and_spread(colour)
    return {
        "pattern": _unit(pattern),
        "palette": _PALETTE_INPUT * _unit(palette),
        "lightness": lab[..., :1] / _LAB_RANGE,
        "hue": lab[..., 1:] / _LAB_RANGE,
        "contrast": np.log1p(spread)[..., None] / 3,
        "direction": direction,
    }


def split(statistics: Floats) -> list[Floats]:
    """The networks' responses, the colour distribution and the directions."""
    return np.split(statistics, [-COLOUR_LENGTH - DIRECTION_LENGTH, -DIRECTION_LENGTH], axis=-1)


def colour_likeness(colours: Floats, known: Floats) -> Floats:
    """It levels off, so that no colour can push a pattern's twin out of sight."""
    return likeness(squared_distances(colours, known) / np.float32(COLOUR_REACH**2))


def _unit(vectors: Floats) -> Floats:
    units: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return units
