"""Compiling kernels ahead of their first use."""

import numpy as np

from texsim_features import Feature, Picture
from texsim_indexes import distance

_NOISE = np.random.default_rng(0).integers(0, 256, (2, 256, 256), np.uint8)


def compile_kernels(feature: Feature) -> None:
    """Extract, and measure a distance as an index does. numba keeps what it compiles on disk."""
    first, second = (feature.extract(Picture(pixels, len(pixels))) for pixels in _NOISE)
    distance(first, second, feature.metric)
