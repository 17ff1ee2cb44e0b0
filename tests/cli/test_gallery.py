from collections import Counter

import numpy as np
import pytest

from texsim_cli.gallery import FAMILIES, VARIANTS, gallery
from texsim_cli.patterns.fields import SIDE


@pytest.fixture(scope="module")
def textures():
    return gallery()


def test_each_family_has_distinct_textured_variants(textures):
    assert Counter(texture.family for texture in textures) == dict.fromkeys(FAMILIES, VARIANTS)
    assert len({texture.id for texture in textures}) == len(textures)
    assert len({texture.pixels.tobytes() for texture in textures}) == len(textures)
    for texture in textures:
        assert texture.id.startswith(f"{texture.family}/0")
        assert (texture.pixels.shape, texture.pixels.dtype) == ((SIDE, SIDE, 3), np.uint8)
        assert texture.pixels[..., 1].std() > 5, texture.id


def test_the_seed_decides_the_gallery(textures):
    for first, again, other in zip(textures, gallery(0), gallery(1), strict=True):
        assert np.array_equal(first.pixels, again.pixels)
        assert not np.array_equal(first.pixels, other.pixels)
