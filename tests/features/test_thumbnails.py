import numpy as np
import pytest

from tests.features.image_files import GREY, HOLE, RGB
from texsim_features.decoding import decode, suffix_of
from texsim_features.thumbnails import thumbnail, thumbnail_of


@pytest.mark.parametrize("pixels", [RGB, RGB * np.uint16(257), RGB / np.float32(255)])
def test_a_thumbnail_is_a_jpeg_of_the_central_square(pixels):
    content = thumbnail(pixels, 48)
    assert suffix_of(content) == ".jpg"
    assert np.abs(decode(content).astype(int) - RGB[:, 8:56]).mean() < 5


@pytest.mark.parametrize("shape", [(1, 1), (3, 900, 3), (700, 301)])
def test_a_flat_image_of_any_shape_keeps_its_shade(shape):
    pixels = decode(thumbnail(np.full(shape, 0.4, np.float32)))
    assert pixels.shape[:2] == (256, 256)
    np.testing.assert_allclose(pixels, 102, atol=1)


def test_a_transparent_surround_shows_as_a_chequerboard():
    shown = decode(thumbnail_of(np.dstack([RGB // 2, 255 - HOLE]), 48))
    assert shown[32:].min() > 200
    assert np.abs(shown[12:28, 14:34].astype(int) - RGB[12:28, 22:42] // 2).mean() < 6


def test_a_shallow_height_map_is_stretched_to_be_seen():
    assert np.ptp(decode(thumbnail(GREY + np.uint16(30000)))) > 200
