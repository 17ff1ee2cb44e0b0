"""Histograms of gradient magnitude, direction and both, with one vote for each pixel."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from texsim_features.definition import FeatureSet, Parameter
from texsim_features.gradients.polar import SECTORS, Operator, polar_counts
from texsim_features.picture import Level
from texsim_features.quantisers import merged, shares


def _histogram(level: Level, operator: Operator, magnitudes: int, directions: int) -> NDArray[Any]:
    counts = merged(level.shared(polar_counts, operator), magnitudes, axis=0)
    centred = np.roll(counts, SECTORS // directions // 2, axis=1)
    return shares(merged(centred, directions).ravel())


def _magnitude(operator: Operator, level: Level, bins: int) -> NDArray[Any]:
    return _histogram(level, operator, bins, 1)


def _direction(operator: Operator, level: Level, bins: int) -> NDArray[Any]:
    return _histogram(level, operator, 1, bins)


def _joint(operator: Operator, level: Level, bins: int) -> NDArray[Any]:
    return _histogram(level, operator, bins, bins)


def _set(
    operator: Operator,
    describe: Callable[..., NDArray[Any]],
    quantity: str,
    bins: int,
    source: str = "Dong 2014",
) -> FeatureSet:
    return FeatureSet(
        summary=f"Histogram of the {operator} gradient's {quantity}",
        source=source,
        metric="chi-square",
        describe=partial(describe, operator),
        parameters={"bins": Parameter(bins, f"bins of {quantity}", choices=(8, 16, 32, 64))},
    )


GMAG_SOBEL = _set("Sobel", _magnitude, "magnitude", 32)
GMAG_CANNY = _set("Canny", _magnitude, "magnitude", 32)
GDIR_SOBEL = _set("Sobel", _direction, "direction", 32)
GDIR_CANNY = _set("Canny", _direction, "direction", 32)
GMAG_GDIR_SOBEL = _set(
    "Sobel", _joint, "magnitude and direction", 16, "Ojala, Pietikäinen and Harwood 1996"
)
GMAG_GDIR_CANNY = _set("Canny", _joint, "magnitude and direction", 16)
