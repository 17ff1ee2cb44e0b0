import numpy as np
import pytest
import skimage.data
from hypothesis import given
from hypothesis import strategies as st
from skimage.color import deltaE_cie76, rgb2lab

from texsim_features import extract

COLOURS = st.tuples(*[st.integers(0, 255)] * 3)


def distance(first, second):
    return np.linalg.norm(extract(first, "colour") - extract(second, "colour"))


def plain(colour):
    return np.full((20, 30, 3), colour, np.uint8)


@given(COLOURS, COLOURS)
def test_plain_colours_are_their_cie76_difference_apart(first, second):
    expected = deltaE_cie76(rgb2lab(plain(first)), rgb2lab(plain(second)))[0, 0]
    assert distance(plain(first), plain(second)) == pytest.approx(expected, abs=1)


def test_pixel_type_and_arrangement_do_not_matter():
    photograph = skimage.data.astronaut()
    for same in photograph.astype(np.uint16) * 257, photograph / 255, np.rot90(photograph):
        assert distance(photograph, same) < 0.3


def test_a_grey_image_is_its_own_rgb():
    grey = skimage.data.brick()
    assert distance(grey, np.dstack([grey] * 3)) < 1e-3


def test_two_colours_side_by_side_are_not_their_mixture():
    black_and_white = np.hstack([plain(0), plain(255)])
    assert min(distance(black_and_white, plain(grey)) for grey in range(0, 256, 15)) > 40
