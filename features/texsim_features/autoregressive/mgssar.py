"""MGSSAR: a simultaneous autoregressive model of gradient magnitude and direction together."""

import cv2
import numpy as np

from texsim_features.autoregressive.mrsar import NEIGHBOURHOODS, WINDOW
from texsim_features.autoregressive.windows import Doubles, fit_windows, moments, window_parameter
from texsim_features.contours.canny import gradient
from texsim_features.definition import FeatureSet
from texsim_features.picture import Level
from texsim_numerics.vectors import Floats


def mgssar_parameters(level: Level, window: int = WINDOW) -> Floats:
    """54 x window rows x window columns.

    At each of 3 distances, for magnitude then direction: 8 coefficients and the error variance.
    """
    return level.shared(_parameters, window)


def _parameters(level: Level, window: int) -> Floats:
    slopes = level.shared(gradient)
    spectra = np.empty_like(slopes)
    cv2.cartToPolar(slopes[0], slopes[1], spectra[0], spectra[1])
    fitted = fit_windows(spectra, NEIGHBOURHOODS, window)
    return fitted.reshape(-1, *fitted.shape[-2:])


def _describe(level: Level, window: int) -> Doubles:
    return moments(mgssar_parameters(level, window))


MGSSAR = FeatureSet(
    summary="Mean and spread of local autoregressive models of gradient magnitude and direction",
    source="Dong, Dong, Wang and Chantler (SDoT), after Bennett and Khotanzad 1998",
    metric="euclidean",
    describe=_describe,
    parameters={"window": window_parameter(WINDOW)},
    departures="The paper does not say how windows are pooled; this follows mrsar.",
)
