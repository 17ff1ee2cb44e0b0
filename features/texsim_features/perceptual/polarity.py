"""Whether a texture's marks are bright on dark or dark on bright, which energies cannot tell."""

import cv2
import numpy as np

from texsim_features.perceptual.groups import Named
from texsim_numerics.vectors import Floats

BANDS = 4


def polarity_statistics(z: Floats) -> Named:
    """The lopsidedness of the grey levels, and of each band of a Laplacian pyramid."""
    yield "polarity", _asymmetry(z.ravel())
    for _ in range(BANDS):
        coarser = np.asarray(cv2.pyrDown(z), np.float32)
        yield "polarity", _asymmetry(np.asarray(z - cv2.pyrUp(coarser), np.float32).ravel())
        z = coarser


def _asymmetry(values: Floats) -> Floats:
    """Skewness, compressed, and the signed share of the energy, which outliers sway less."""
    squares = values * values
    energy = squares.mean() + 1e-6
    skewness = np.mean(squares * values) / energy**1.5
    return np.array(
        [np.arcsinh(2 * skewness), np.mean(np.abs(values) * values) / energy], np.float32
    )
