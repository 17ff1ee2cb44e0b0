"""What every feature set promises, whatever it computes."""

import numpy as np
import pytest
import skimage.data

from texsim_features import Feature, Picture, registry
from texsim_features.feature import parameters_of

SIZE = 64  # the least working size: the coarsest level is 4 x 4
GRAVEL = skimage.data.gravel()
DOT = np.pad(np.full((1, 1), 255, np.uint8), 32)
IMAGES = {
    "photograph": GRAVEL[:128, :128],
    "colour": skimage.data.astronaut()[:100, :100],
    "black": np.zeros((64, 64), np.uint8),
    "flat": np.full((90, 90), 200, np.uint8),
    "one pixel": GRAVEL[:1, :1],
    "tiny": GRAVEL[:2, :3],
    "wide": GRAVEL[:70, :333],
    "tall": GRAVEL[:151, :64],
    "dot": DOT,
    "checks": (np.indices((64, 64)).sum(axis=0) % 2 * 255).astype(np.uint8),
}

# The deep ranker needs a download, and has tests of its own.
NAMES = [name for name in registry.names() if name != "perceptual-deep"]

pytestmark = [pytest.mark.parametrize("name", NAMES), pytest.mark.filterwarnings("error")]


@pytest.fixture(scope="module")
def pictures():
    """Shared by all the sets, as in a collection: one that spoils a shared result is caught."""
    return {kind: Picture.open(pixels, SIZE) for kind, pixels in IMAGES.items()}


def check(feature, vector, length, kind):
    values = np.asarray(vector)
    assert values.shape == (length,), kind
    assert values.dtype == np.float32, kind
    assert np.isfinite(values).all(), kind
    assert feature.metric != "chi-square" or values.min() >= 0, kind


def test_every_image_gives_a_finite_vector_of_one_length(name, pictures):
    feature = Feature.parse(name)
    length = len(feature.extract(pictures["photograph"]))
    for kind, picture in pictures.items():
        check(feature, feature.extract(picture), length, kind)


def test_the_vector_is_the_same_alone_and_after_other_sets(name, pictures):
    feature = Feature.parse(name)
    for kind in "photograph", "wide":
        alone = feature.extract(Picture.open(IMAGES[kind].copy(), SIZE))
        np.testing.assert_array_equal(
            np.asarray(feature.extract(pictures[kind])), np.asarray(alone)
        )


def test_different_textures_give_different_vectors(name):
    feature = Feature.parse(name)
    gravel, brick = (
        np.asarray(feature.extract(Picture.open(pixels[:128, :128], 2 * SIZE)))
        for pixels in (GRAVEL, skimage.data.brick())
    )
    assert not np.array_equal(gravel, brick)


def test_each_parameter_works_at_its_limits(name, pictures):
    for key, parameter in parameters_of(registry.find(name)).items():
        assert parameter.parse(str(parameter.default)) == parameter.default
        limits = parameter.bounds or (parameter.choices[0], parameter.choices[-1])
        for limit in limits:
            feature = Feature.parse(f"{name}:{key}={limit}")
            vector = feature.extract(pictures["photograph"])
            check(feature, feature.extract(pictures["flat"]), len(vector), feature.spec)
            check(feature, vector, len(vector), feature.spec)
