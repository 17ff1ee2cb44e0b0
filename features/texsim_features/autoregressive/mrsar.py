"""MRSAR: the multi-resolution simultaneous autoregressive model."""

import numpy as np

from texsim_features.autoregressive.windows import Doubles, fit_windows, moments, window_parameter
from texsim_features.definition import FeatureSet
from texsim_features.picture import Level
from texsim_numerics.vectors import Floats

WINDOW = 19
NEIGHBOURHOODS = [[(0, d), (d, 0), (d, d), (d, -d)] for d in (1, 2, 3)]


def mrsar_parameters(level: Level, window: int = WINDOW) -> Floats:
    """15 x window rows x window columns: at each distance, 4 coefficients and the RMS error."""
    return level.shared(_parameters, window)


def _parameters(level: Level, window: int) -> Floats:
    fitted = fit_windows(level.z[np.newaxis], NEIGHBOURHOODS, window)
    errors = fitted[:, :, -1]
    np.sqrt(errors, out=errors)
    return fitted.reshape(-1, *fitted.shape[-2:])


def _describe(level: Level, window: int) -> Doubles:
    return moments(mrsar_parameters(level, window))


MRSAR = FeatureSet(
    summary="Mean and spread of local autoregressive models at three neighbour distances",
    source="Mao and Jain 1992",
    metric="euclidean",
    describe=_describe,
    parameters={"window": window_parameter(WINDOW)},
)
