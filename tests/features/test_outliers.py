import numpy as np
import pytest

from tests.features.image_files import GREY, HOLE, RGB, exr, tiff
from texsim_features.decoding import decode, read_image

RANGES = {"unit": (0, 1), "shallow": (0, 0.001), "metres": (12.5, 3000), "signed": (-40, 90)}


def heights(name):
    low, span = RANGES[name]
    return np.float32(low + GREY / 255 * span)


@pytest.mark.parametrize("name", RANGES)
@pytest.mark.parametrize("marker", [-9999, -32768, -3.4e38, 3.4e38, np.nan, np.inf])
@pytest.mark.parametrize("place", [np.s_[5, 5], np.s_[:, :40]], ids=["one pixel", "most"])
def test_no_data_takes_no_part(name, marker, place):
    stored, valid = heights(name), np.full(GREY.shape, 255, np.float32)
    stored[place], valid[place] = marker, 0
    expected = decode(np.dstack([heights(name), valid]))
    np.testing.assert_array_equal(decode(tiff(stored)), expected)


@pytest.mark.parametrize(
    ("name", "hot"), [("unit", 5), ("unit", 1e3), ("shallow", 1), ("signed", 900)]
)
def test_a_hot_pixel_does_not_flatten_the_rest(name, hot):
    stored = heights(name)
    stored[5, 5] = hot
    for source in (stored, exr({"Z": stored})):
        assert decode(source).std() == pytest.approx(decode(heights(name)).std(), rel=0.01)


def test_an_area_without_data_is_hidden_in_whole_numbers_too():
    decoded = read_image(np.where(HOLE, GREY, np.int16(-32768)))
    assert np.array_equal(decoded.opacity, HOLE)
    assert np.array_equal(decoded.pixels[HOLE > 0], GREY[HOLE > 0])


@pytest.mark.parametrize("ground", [GREY * 0 + 240, GREY // 32 + 240, RGB // 32 + 240])
def test_a_speck_that_eight_bits_can_hold_is_kept(ground):
    specked = ground.copy()
    specked[5, 5] = 0
    np.testing.assert_allclose(decode(specked / 255) * 255, specked, atol=1e-3)
