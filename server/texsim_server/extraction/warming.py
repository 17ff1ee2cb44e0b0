"""Compiling kernels ahead of their first use."""

import tempfile
from pathlib import Path

import numpy as np

from texsim_features import Feature, Picture
from texsim_indexes import Index

_NOISE = np.random.default_rng(0).integers(0, 256, (2, 256, 256), np.uint8)


def compile_kernels(feature: Feature) -> None:
    """Extract, index and search once. numba keeps what it compiles on disk."""
    vectors = [feature.extract(Picture(pixels, len(pixels))) for pixels in _NOISE]
    keys = np.arange(len(vectors))
    with tempfile.TemporaryDirectory() as folder:
        index = Index(Path(folder), feature.metric)
        index.add(keys, vectors)
        index.search(vectors[:1], 1)
        index.distances(keys)
        index.close()
