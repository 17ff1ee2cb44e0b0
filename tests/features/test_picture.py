import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from skimage import data

from tests.features.image_files import LOSSLESS, LOSSY
from texsim_features import ImageError, Picture, Region

GRAVEL = data.gravel()[:128, :192]


def z(image, size=128):
    return Picture.open(image, size).level(0).z


def test_grey_at_the_working_size_is_untouched_and_each_level_halves():
    picture = Picture(GRAVEL, 128)
    np.testing.assert_array_equal(picture.level(0).grey, GRAVEL.astype(np.float32), strict=True)
    np.testing.assert_array_equal(picture.level(2).grey, cv2.pyrDown(picture.level(1).grey))
    assert picture.level(4).grey.shape == (8, 12)
    assert picture.level(1) is picture.level(1)


def test_z_has_mean_zero_and_deviation_one():
    assert z(GRAVEL).mean() == pytest.approx(0, abs=1e-5)
    assert z(GRAVEL).std() == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("scale", [1.125, 1.5, 2, 3, 5.5])
def test_the_same_picture_at_a_higher_resolution_keeps_its_fine_detail(scale):
    size = (round(192 * scale), round(128 * scale))
    larger = z(np.asarray(Image.fromarray(GRAVEL).resize(size, Image.Resampling.LANCZOS)))
    assert (larger - z(GRAVEL)).std() < 0.06
    assert np.diff(larger).std() / np.diff(z(GRAVEL)).std() > 0.94


def test_detail_too_fine_for_the_working_size_does_not_alias():
    stripes = np.tile(np.array([0, 255], np.uint8), (300, 150))
    assert Picture(stripes, 128).level(0).grey[:, 4:-4].std() < 2


@pytest.mark.parametrize("size", [100, 128, 200])
def test_the_sample_type_makes_no_difference(size):
    for same in (GRAVEL / 255, GRAVEL * np.uint16(200), np.dstack([GRAVEL] * 3), GRAVEL - 99.5):
        np.testing.assert_allclose(z(same, size), z(GRAVEL, size), atol=1e-4)


def test_every_file_gives_the_same_level_as_its_clean_picture():
    for name, (content, clean) in (LOSSLESS | LOSSY).items():
        assert (z(content, 64) - z(clean, 64)).std() < 0.05, name


@given(
    st.integers(1, 400),
    st.integers(1, 400),
    st.sampled_from([np.uint8(0), np.uint8(201), np.uint16(40001), np.float32(0.3), -7.5]),
)
def test_a_flat_image_of_any_shape_is_zero_at_the_working_size(rows, columns, value):
    picture = Picture.open(np.full((rows, columns), value), 64)
    shorter, longer = sorted(picture.level(0).grey.shape)
    assert shorter == 64
    assert longer <= 4 * 64
    assert not picture.level(0).z.any()
    assert not picture.level(4).z.any()


def test_z_is_never_anything_but_finite():
    assert not z(GRAVEL * 1e-42).any()
    with pytest.raises(ImageError, match="non-finite"):
        Picture(np.where(GRAVEL > 150, np.nan, GRAVEL), 128).level(0).z.any()


def test_a_long_strip_is_cut_to_its_middle():
    np.testing.assert_array_equal(Picture(GRAVEL[:10]).pixels, GRAVEL[:10, 76:116])


def test_a_region_is_in_fractions_from_the_top_left():
    picture = Picture.open(GRAVEL, 64, Region(0.5, 0.25, 0.5, 0.5))
    np.testing.assert_array_equal(picture.level(0).grey, GRAVEL[32:96, 96:])


@pytest.mark.parametrize(
    ("size", "region", "cause"),
    [
        (63, None, "working size"),
        (2049, None, "working size"),
        (64, Region(10, 10, 50, 50), "fractions"),
        (64, Region(0, 0, np.nan, 1), "fractions"),
        (64, Region(0, 0, 0.001, 1), "one pixel"),
    ],
)
def test_a_bad_size_or_region_is_refused(size, region, cause):
    with pytest.raises(ImageError, match=cause):
        Picture.open(GRAVEL, size, region)
