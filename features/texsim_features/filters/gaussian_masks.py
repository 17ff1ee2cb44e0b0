"""The 49 x 49 masks of the Leung-Malik, Schmid and root filter sets."""

from collections.abc import Sequence

import numpy as np

from texsim_features.definition import FeatureSet
from texsim_features.filters.banks import bell, directions, mask_bank, rotated
from texsim_features.filters.second_order import Doubles

RADIUS = 24
ORIENTATIONS = 6
_Y, _X = np.indices((2 * RADIUS + 1, 2 * RADIUS + 1)) - RADIUS
_R = np.hypot(_X, _Y)


def leung_malik_masks() -> Doubles:
    """18 edges, 18 bars, then a Gaussian and two Laplacians at each of four scales."""
    scales = np.sqrt([2, 4, 8, 16]).tolist()
    blobs = [mask for s in scales for mask in (_gaussian(s), _laplacian(s), _laplacian(3 * s))]
    return _balanced([*_edges_and_bars(scales[:3]), *blobs])


def root_masks() -> Doubles:
    """18 edges and 18 bars, scale by scale, then a Gaussian and a Laplacian."""
    return _balanced([*_edges_and_bars([1, 2, 4]), _gaussian(10), _laplacian(10)])


def schmid_masks() -> Doubles:
    """13 rings, with more cycles at the larger scales."""
    most_cycles = {2: 1, 4: 2, 6: 3, 8: 3, 10: 4}
    return _balanced(
        [
            np.cos(np.pi * cycles * _R / sigma) * _gaussian(sigma)
            for sigma, most in most_cycles.items()
            for cycles in range(1, most + 1)
        ]
    )


def _edges_and_bars(scales: Sequence[float]) -> list[Doubles]:
    edges, bars = [], []
    for sigma in scales:
        for angle in directions(ORIENTATIONS):
            along, across = rotated(_X / sigma, _Y / sigma, angle)
            envelope = bell(along / 3) * bell(across)
            edges.append(-across * envelope)
            bars.append((across**2 - 1) * envelope)
    return edges + bars


def _gaussian(sigma: float) -> Doubles:
    return bell(_R / sigma)


def _laplacian(sigma: float) -> Doubles:
    mask: Doubles = ((_R / sigma) ** 2 - 2) * _gaussian(sigma)
    return mask


def _balanced(masks: Sequence[Doubles]) -> Doubles:
    """Give each mask a mean of 0 and an L1 norm of 1."""
    stack: Doubles = np.array(masks) - np.mean(masks, axis=(1, 2), keepdims=True)
    stack /= np.abs(stack).sum(axis=(1, 2), keepdims=True)
    return stack


LM = FeatureSet(
    summary="Energies of 36 edge and bar masks, four Gaussians and eight Laplacians",
    source="Leung and Malik 2001",
    metric="euclidean",
    describe=lambda level: mask_bank(leung_malik_masks).energies(level),
)
SCHMID = FeatureSet(
    summary="Energies of 13 isotropic Gabor-like masks",
    source="Schmid 2001",
    metric="euclidean",
    describe=lambda level: mask_bank(schmid_masks).energies(level),
)
RFS = FeatureSet(
    summary="Energies of the root filter set: 36 edge and bar masks, a Gaussian and a Laplacian",
    source="Varma and Zisserman 2005",
    metric="euclidean",
    describe=lambda level: mask_bank(root_masks).energies(level),
)
