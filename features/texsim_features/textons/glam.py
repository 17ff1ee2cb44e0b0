"""GLAM: the aura matrix of an image's own grey levels."""

import numpy as np

from texsim_features.definition import FeatureSet, Parameter
from texsim_features.picture import Level
from texsim_features.quantisers import uniform_levels
from texsim_features.textons.aura import NEIGHBOURHOOD, aura_matrix
from texsim_numerics.vectors import Floats


def _describe(level: Level, greys: int, neighbourhood: int) -> Floats:
    return aura_matrix(level.shared(uniform_levels, greys).astype(np.uint16), greys, neighbourhood)


GLAM = FeatureSet(
    summary="Which grey levels lie near each other",
    source="Elfadel and Picard 1994",
    metric="chi-square",
    describe=_describe,
    parameters={
        "greys": Parameter(32, "grey levels, over 3 standard deviations each way", bounds=(2, 64)),
        "neighbourhood": NEIGHBOURHOOD,
    },
)
