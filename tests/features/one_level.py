"""Small levels, and the vector of one, for comparing feature sets with their references."""

import numpy as np
import skimage.data

from texsim_features import Feature, Level


def gravel():
    """A photograph with whole-numbered pixels, so with ties. It is not square."""
    return Level(skimage.data.gravel()[100:141, 200:253].astype(np.float32))


def noise(shape=(37, 45), seed=0):
    """White noise, in which no two pixels tie."""
    pixels = np.random.default_rng(seed).permutation(shape[0] * shape[1]).reshape(shape)
    return Level(pixels.astype(np.float32))


def terraces(seed=None):
    """Flat areas and steps. A seed adds noise as small as rounding leaves."""
    grey = np.kron(np.array([[40, 200, 90], [130, 40, 250]], np.float32), np.ones((20, 20)))
    if seed is not None:
        grey *= 1 + 2e-7 * np.random.default_rng(seed).uniform(-1, 1, grey.shape)
    return Level(grey.astype(np.float32))


def vector(spec, level):
    feature = Feature.parse(spec)
    return np.ravel(feature.definition.describe(level, **feature.arguments))


def histogram(labels, bins):
    return np.bincount(np.ravel(labels).astype(int), minlength=bins) / np.size(labels)


def log_bins(values, bins, low, high):
    return np.digitize(values, np.geomspace(low, high, bins + 1)[1:-1])


def moved_share(one, other):
    """The share of the votes that must change bins to turn one histogram into the other."""
    return np.abs(one - other).sum() / 2
