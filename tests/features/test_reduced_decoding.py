import cv2
import numpy as np
import pytest
from skimage import data

from tests.features.image_files import saved
from texsim_features import Feature, ImageError, Picture, Region
from texsim_features.feature import picture_for
from texsim_indexes import distance

SOURCES = (data.brick(), data.grass(), data.gravel())


@pytest.fixture(scope="module")
def photographs():
    enlarged = [cv2.resize(each, (3200, 3024), interpolation=cv2.INTER_CUBIC) for each in SOURCES]
    return [saved(pixels, "JPEG", quality=92) for pixels in enlarged]


def rows(specs, image, size=1024, region=None):
    return len(picture_for([Feature.parse(spec) for spec in specs], image, size, region).pixels)


def test_a_jpeg_is_decoded_no_larger_than_the_most_demanding_feature_needs(photographs):
    assert rows(["colour"], photographs[0]) == 378
    assert rows(["look", "colour", "perceptual"], photographs[0]) == 756
    assert rows(["colour", "lbp-basic"], photographs[0]) == 3024
    assert rows(["lbp-basic"], photographs[0], size=512) == 1512


def test_a_region_gets_as_many_pixels_as_a_whole_image(photographs):
    assert rows(["perceptual"], photographs[0], region=Region(0.2, 0.25, 0.5, 0.5)) == 756
    assert rows(["perceptual"], photographs[0], region=Region(0, 0, 0.001, 0.001)) == 3
    with pytest.raises(ImageError, match="a region is"):
        rows(["perceptual"], photographs[0], region=Region(0, 0, 0, 1))


def test_a_swatch_in_a_wide_margin_keeps_its_detail():
    framed = np.pad(data.gravel(), 1280, constant_values=255)
    assert rows(["perceptual"], saved(framed, "JPEG", quality=92)) == len(framed)


@pytest.mark.parametrize("spec", ["perceptual", "colour", "lbp-basic"])
def test_a_vector_hardly_depends_on_the_features_beside_it(photographs, spec):
    feature = Feature.parse(spec)
    alone = [feature.extract(picture_for([feature], each, 256)) for each in photographs]
    whole = [feature.extract(Picture.open(each, 256)) for each in photographs]
    apart = np.mean([distance(whole[n - 1], whole[n], feature.metric) for n in range(3)])
    # The distances of `colour` are colour differences, of which about 1 can just be seen.
    unnoticed = 0.5 if spec == "colour" else 0.05 * apart
    for pair in zip(alone, whole, strict=True):
        assert distance(*pair, feature.metric) < unnoticed


# The int8 network's rounding alone moves a `look` vector by up to 7%.
@pytest.mark.parametrize(("spec", "share"), [("perceptual", 0.05), ("look", 0.07)])
def test_a_4k_texture_is_read_at_an_eighth_and_keeps_its_vector(spec, share):
    feature = Feature.parse(spec)
    defaults = [Feature.parse(name) for name in ("look", "perceptual", "colour")]
    enlarged = [cv2.resize(each, (4096, 4096), interpolation=cv2.INTER_CUBIC) for each in SOURCES]
    files = [saved(pixels, "JPEG", quality=92) for pixels in enlarged]
    whole = [feature.extract(Picture.open(each)) for each in files]
    apart = np.mean([distance(whole[n - 1], whole[n], feature.metric) for n in range(3)])
    for file, vector in zip(files, whole, strict=True):
        picture = picture_for(defaults, file, 1024)
        assert len(picture.pixels) == 512
        assert distance(feature.extract(picture), vector, feature.metric) < share * apart
