"""Statistics -> the few numbers that the parts of a `look` vector are made from.

No judgement goes into this step. `texsim_evaluation.learning.look` fits its arrays.
"""

import numpy as np

from texsim_features.definition import Model
from texsim_features.look.statistics import DIRECTION_LENGTH
from texsim_features.perceptual.colour import LENGTH as COLOUR_LENGTH
from texsim_features.perceptual.colour import mean_and_spread
from texsim_features.perceptual.ranker import Reading, likeness, squared_distances
from texsim_numerics.vectors import Floats

COLOUR_WEIGHT = 0.57  # where the pattern weighs 1, so a quarter of the squared length
COLOUR_REACH = 22  # the difference in CIELAB units at which two colours are half alike
_LAB_RANGE = 50


def read(model: Model, statistics: Floats) -> Reading:
    """For one row of statistics, or each of several."""
    groups = encoded(model, statistics)
    appearance = np.concatenate([groups["pattern"], groups["palette"]], axis=-1)
    return Reading(appearance, np.concatenate(list(groups.values()), axis=-1))


def encoded(model: Model, statistics: Floats) -> dict[str, Floats]:
    """In groups, which training weighs separately."""
    responses, colour, direction = split(statistics)
    standardised = (responses - model["mean"]) / model["scale"]
    pattern = np.multiply(standardised @ model["pattern axes"], model["pattern weights"])
    palette = colour_likeness(colour, model["colours"]) @ model["palette axes"]
    lab, spread = mean_and_spread(colour)
    return {
        "pattern": _unit(pattern),
        "palette": COLOUR_WEIGHT * _unit(palette),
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
