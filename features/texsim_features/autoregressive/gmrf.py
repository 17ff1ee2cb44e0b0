"""GMRF: how much a Gaussian Markov random field's coefficients vary across the image."""

import numpy as np

from texsim_features.autoregressive.windows import Doubles, fit_windows, moments, window_parameter
from texsim_features.definition import FeatureSet
from texsim_features.picture import Level

MASK = [(0, 1), (1, -1), (1, 0), (1, 1), (2, -1), (2, 0), (2, 1)]  # half of 5 rows x 3 columns


def _describe(level: Level, window: int) -> Doubles:
    coefficients = fit_windows(level.z[np.newaxis], [MASK], window)[0, 0, :-1]
    variances: Doubles = moments(coefficients)[1] ** 2
    return variances


GMRF = FeatureSet(
    summary="Variance over windows of the seven coefficients of a 5 x 3 Markov random field",
    source="Chellappa and Chatterjee 1985",
    metric="euclidean",
    describe=_describe,
    parameters={"window": window_parameter(21)},
    departures="The thesis gives no windows. These start every 4 pixels, and each fits a bias.",
)
