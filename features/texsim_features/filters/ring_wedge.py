"""Power in seven rings an octave apart and in four wedges."""

import numpy as np

from texsim_features.definition import FeatureSet
from texsim_features.filters.banks import SPLINE_DEPARTURE, TransferBank, U, V, bell, directions

RING_WIDTH = 0.275  # in the natural logarithm of frequency
WEDGE_WIDTH = np.radians(17.85)


def _bank() -> TransferBank:
    radius = np.maximum(np.hypot(U, V), 1e-9)
    rings = [bell(np.log(2**ring * radius) / RING_WIDTH) for ring in range(1, 8)]
    turns = [(np.arctan2(V, U) - angle + np.pi / 2) % np.pi - np.pi / 2 for angle in directions(4)]
    gains = rings + [bell(turn / WEDGE_WIDTH) for turn in turns]
    return TransferBank(gains, gains)


RING_WEDGE = FeatureSet(
    summary="Power in seven rings an octave apart and four wedges of the spectrum",
    source="Coggins and Jain 1985",
    metric="euclidean",
    describe=_bank().energies,
    departures=SPLINE_DEPARTURE,
)
