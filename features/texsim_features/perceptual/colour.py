"""The colours of an image, wherever in it they lie."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from texsim_features.definition import FeatureSet
from texsim_features.margins import content
from texsim_features.picture import Picture, resized
from texsim_numerics.vectors import Floats

SIDE = 128
QUANTILES = 8
# The ten axes through an icosahedron's faces: evenly spread, so that no hue is favoured.
_GOLDEN = (1 + 5**0.5) / 2
_DIRECTIONS = np.array(
    [(1, a, b) for a in (1, -1) for b in (1, -1)]
    + [np.roll((0, 1 / _GOLDEN, sign * _GOLDEN), turn) for sign in (1, -1) for turn in range(3)],
    np.float32,
)
LENGTH = QUANTILES * len(_DIRECTIONS)


def colour_distribution(picture: Picture) -> Floats:
    return quantile_means(picture.shared(content))


def quantile_means(pixels: NDArray[Any]) -> Floats:
    """Eight quantile means of the CIELAB pixels along each of ten directions.

    The Euclidean distance between two vectors is a sliced Wasserstein distance between the two
    sets of colours. For plain colours it is exactly their CIE76 difference.
    """
    lab = _cielab(pixels).reshape(-1, 3)
    ordered = np.sort(_DIRECTIONS @ lab.T, axis=1)
    means = [part.mean(axis=1) for part in np.array_split(ordered, QUANTILES, axis=1)]
    vector: Floats = np.concatenate(means) / np.float32(np.sqrt(LENGTH))
    return vector


def mean_and_spread(vectors: Floats) -> tuple[Floats, Floats]:
    """The mean CIELAB colour behind each vector, and how far its pixels lie from that mean."""
    quantiles = vectors.reshape(*vectors.shape[:-1], QUANTILES, len(_DIRECTIONS))
    means = quantiles.mean(axis=-2, keepdims=True)
    lab = means[..., 0, :] @ _DIRECTIONS * (QUANTILES / LENGTH**0.5)
    return lab, np.linalg.norm(quantiles - means, axis=(-2, -1))


def lightness_spread(vectors: Floats) -> Floats:
    """The standard deviation of L, by the covariance that best fits the ten directions' own."""
    quantiles = vectors.reshape(*vectors.shape[:-1], QUANTILES, len(_DIRECTIONS))
    products = np.einsum("ni,nj->nij", _DIRECTIONS, _DIRECTIONS).reshape(len(_DIRECTIONS), -1)
    variances = LENGTH * quantiles.var(axis=-2) @ np.linalg.pinv(products, rtol=1e-4)[0]
    return np.asarray(np.sqrt(np.maximum(variances, 0)), np.float32)


def small_rgb(pixels: NDArray[Any], side: int) -> Floats:
    """Decoded pixels as RGB in 0..1, with the shorter side scaled to `side`."""
    white = np.iinfo(pixels.dtype).max if pixels.dtype.kind == "u" else 1
    small: Floats = np.clip(resized(pixels, side).astype(np.float32) / white, 0, 1)
    return small if small.ndim == 3 else np.dstack([small] * 3)


def _cielab(pixels: NDArray[Any]) -> Floats:
    import cv2  # a search by id does without it

    return np.asarray(cv2.cvtColor(small_rgb(pixels, SIDE), cv2.COLOR_RGB2Lab), np.float32)


COLOUR = FeatureSet(
    summary="The distribution of colours in CIELAB; distances are in units of colour difference",
    source="Sliced Wasserstein distance: Rabin, Peyre, Delon and Bernot, 2011",
    metric="euclidean",
    describe=colour_distribution,
    per_level=False,
    side=SIDE,
)
