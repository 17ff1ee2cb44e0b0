"""CCH: the chain code histogram of a level's contours."""

import numpy as np
from numpy.typing import NDArray

from texsim_features.contours.tracing import MOVES, Integers, contours
from texsim_features.definition import FeatureSet
from texsim_features.picture import Level
from texsim_features.quantisers import shares
from texsim_numerics.compiling import kernel


@kernel
def _count_steps(points: Integers, starts: Integers) -> NDArray[np.int64]:
    """3 x 3 counts of the steps between successive points, centred on no step."""
    counts = np.zeros((3, 3), np.int64)
    for contour in range(len(starts) - 1):
        for i in range(starts[contour] + 1, starts[contour + 1]):
            counts[1 + points[i, 0] - points[i - 1, 0], 1 + points[i, 1] - points[i - 1, 1]] += 1
    return counts


def _describe(level: Level) -> NDArray[np.float64]:
    forwards = _count_steps(*level.shared(contours))[tuple(1 + MOVES.T)]
    return shares(forwards + np.roll(forwards, 4))


CCH = FeatureSet(
    summary="Histogram of the eight step directions along contours",
    source="Iivarinen and Visa 1996",
    metric="chi-square",
    describe=_describe,
    departures="Every step counts both ways, so the direction of tracing does not matter.",
)
