"""Which way edges run, and over how long a stretch they keep to it."""

import cv2
import numpy as np
from numpy.typing import NDArray

from texsim_features.perceptual.groups import Named
from texsim_numerics.compiling import kernel
from texsim_numerics.vectors import Floats

SMALLEST = 6  # side of the coarsest map of structure tensors


def flow_statistics(across: Floats, down: Floats) -> Named:
    """From the two components of the gradient."""
    tensor = np.empty((3, *across.shape), np.float32)
    harmonics = _tensor_and_harmonics(across.ravel(), down.ravel(), tensor.reshape(3, -1))
    yield "edge directions", harmonics
    yield "edge symmetry", np.sqrt(np.hypot(*harmonics) + 1e-3)

    planes = list(tensor)
    for _ in range(4):
        planes = [np.asarray(cv2.pyrDown(plane), np.float32) for plane in planes]
        if len(planes[0]) >= SMALLEST:
            yield from _coherence(*(plane.ravel() for plane in planes))


def _coherence(cosine: Floats, sine: Floats, energy: Floats) -> Named:
    energy = energy + np.float32(1e-3 * energy.mean() + 1e-6)
    means, spreads, skew, covariance = _moments(cosine, sine, energy, np.log(energy))
    wandering = max(means[2] - np.hypot(means[0], means[1]), 0)
    yield "coherence", np.array([means[2], *np.log(spreads[:3] + 0.01), np.log(wandering + 0.003)])
    spread = spreads[3] + 0.01
    yield "patchiness", np.array([np.log(spread), skew / spread**3, covariance / spread])


@kernel
def _tensor_and_harmonics(across: Floats, down: Floats, tensor: Floats) -> NDArray[np.float64]:
    """Fills in the structure tensor, as energy times (cos 2a, sin 2a, 1) for direction a.

    Returns the means of cos ka (row 0) and sin ka for k = 2, 4, 6, 8, weighted by edge strength.
    """
    cosine, sine, energy = tensor[0], tensor[1], tensor[2]
    for i in range(len(across)):
        x, y = across[i], down[i]
        cosine[i], sine[i], energy[i] = x * x - y * y, x * y + x * y, x * x + y * y
    total = c1 = s1 = c2 = s2 = c3 = s3 = c4 = s4 = np.float32(0)
    for i in range(len(across)):
        square = energy[i] + np.float32(1e-8)
        weight, c, s = np.sqrt(square), cosine[i] / square, sine[i] / square
        cc, ss = c * c - s * s, c * s + c * s
        total += weight
        c1, s1 = c1 + weight * c, s1 + weight * s
        c2, s2 = c2 + weight * cc, s2 + weight * ss
        c3, s3 = c3 + weight * (cc * c - ss * s), s3 + weight * (cc * s + ss * c)
        c4, s4 = c4 + weight * (cc * cc - ss * ss), s4 + weight * (cc * ss + cc * ss)
    return np.array([[c1, c2, c3, c4], [s1, s2, s3, s4]], np.float64) / total


@kernel
def _moments(
    cosine: Floats, sine: Floats, energy: Floats, log_energy: Floats
) -> tuple[NDArray[np.float64], NDArray[np.float64], float, float]:
    """Means and deviations of the two parts of the direction, its coherence and the log energy.

    Then the third moment of the log energy, and its covariance with coherence.
    """
    count = len(energy)
    centre = 0.0
    for i in range(count):
        centre += log_energy[i]
    centre /= count
    u1 = v1 = c1 = u2 = v2 = e2 = e3 = ce = 0.0
    for i in range(count):
        u, v = np.float64(cosine[i] / energy[i]), np.float64(sine[i] / energy[i])
        c, e = np.sqrt(u * u + v * v), log_energy[i] - centre
        u1, v1, c1, ce = u1 + u, v1 + v, c1 + c, ce + c * e
        u2, v2, e2, e3 = u2 + u * u, v2 + v * v, e2 + e * e, e3 + e * e * e
    means, spreads = np.array([u1, v1, c1, 0.0]), np.array([u2, v2, u2 + v2, e2])
    for k in range(4):
        means[k] /= count
        spreads[k] = np.sqrt(max(spreads[k] / count - means[k] ** 2, 0.0))
    return means, spreads, e3 / count, ce / count
