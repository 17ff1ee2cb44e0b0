import cv2
import numpy as np
import pytest
import skimage.data

from texsim_features import ImageError, Picture, Region, decode, extract
from texsim_features.margins import trimmed

WOOD = (skimage.data.gravel()[:120, :160, None] * [0.6, 0.4, 0.2] + 40).astype(np.uint8)
WHITE, GREY, BLACK, BLUE = (255, 255, 255), (128, 128, 128), (0, 0, 0), (20, 60, 200)
Y, X = np.mgrid[:128, :128]


def framed(pixels, widths, colour):
    return cv2.copyMakeBorder(pixels, *widths, cv2.BORDER_CONSTANT, value=colour)


def jpeg(pixels, quality=80):
    return cv2.imdecode(cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], -1)


@pytest.mark.parametrize("colour", [WHITE, GREY, BLACK, BLUE])
@pytest.mark.parametrize(
    "widths", [(1, 1, 1, 1), (2, 19, 7, 24), (90, 200, 150, 60), (15, 15, 0, 0), (0, 0, 0, 30)]
)
def test_a_margin_is_removed(widths, colour):
    image = framed(WOOD, widths, colour)
    assert np.array_equal(trimmed(image), WOOD)
    assert np.allclose(trimmed(jpeg(image)).shape, WOOD.shape, atol=2)


@pytest.mark.parametrize("seed", range(4))
def test_a_frame_that_jpeg_has_mottled_is_removed(seed):
    grain = np.random.default_rng(seed).normal(128, 14, (128, 128, 1))
    image = framed((grain + np.array([6, 0, -6])).astype(np.uint8), (3, 16, 5, 12), GREY)
    assert np.allclose(trimmed(jpeg(image, 85)).shape, (128, 128, 3), atol=3)


def test_frames_within_frames_are_removed():
    image = framed(framed(framed(WOOD, [9] * 4, GREY), [2] * 4, BLACK), (4, 30, 8, 8), WHITE)
    assert np.array_equal(trimmed(image), WOOD)


def test_every_type_of_pixel_is_trimmed_alike():
    image = framed(WOOD, (3, 4, 5, 6), WHITE)
    for pixels in image[..., 0], image * np.uint16(257), image / np.float32(255):
        assert trimmed(pixels).shape[:2] == WOOD.shape[:2]


PATTERNS = {
    "flat": X < 0,
    "two halves": X < 64,
    "three bands": abs(X - 64) < 30,
    "stripes": X // 10 % 2 == 0,
    "pinstripes": Y % 16 < 2,
    "checks": (X // 32 + Y // 32) % 2 == 0,
    "tiles": ((X + 2) % 32 < 4) | ((Y + 2) % 32 < 4),
    "tiles with whole joints": (X % 31 < 4) | (Y % 31 < 4),
    "bricks": ((Y + 1) % 16 < 2) | ((X + 1 + Y // 16 % 2 * 16) % 32 < 2),
    "dots": np.hypot(X % 32 - 16, Y % 32 - 16) > 6,
    "one dot": np.hypot(X - 64, Y - 64) > 30,
    "squares within squares": np.maximum(abs(X - 63.5), abs(Y - 63.5)) // 8 % 2 == 1,
}


@pytest.mark.parametrize("name", PATTERNS)
def test_a_pattern_is_not_taken_for_a_margin(name):
    drawn = np.where(PATTERNS[name], 240, 60).astype(np.uint8)
    noisy = (drawn + np.random.default_rng(0).normal(0, 2, drawn.shape)).astype(np.uint8)
    for pixels in drawn, noisy, jpeg(drawn, 90):
        assert trimmed(pixels).shape == drawn.shape
    assert np.array_equal(trimmed(framed(drawn, (5, 9, 3, 12), BLACK)), drawn)


def test_the_gaps_between_planks_are_not_margins():
    planks = WOOD.copy()
    planks[(np.arange(120) + 1) % 30 < 2] = 10
    assert trimmed(planks).shape == planks.shape


def test_photographed_textures_are_left_whole(research_data):
    paths = [
        *research_data.glob("material-samples/*/*.jpg"),
        *research_data.glob("pertex/images/*.png"),
    ]
    assert len(paths) > 700
    for path in paths:
        pixels = decode(path)
        assert trimmed(pixels).shape == pixels.shape, path


@pytest.mark.parametrize(("name", "shape"), [("Fabric/002", (128, 106)), ("Metal/034", (128, 128))])
def test_one_plain_edge_makes_no_frame_of_a_faint_texture(research_data, name, shape):
    assert trimmed(decode(research_data / "swatches" / f"{name}.jpg")).shape[:2] == shape


def test_our_rankers_ignore_a_frame_and_the_published_features_keep_it():
    image = framed(WOOD, (2, 9, 4, 4), WHITE)
    for feature in "perceptual", "colour":
        assert np.allclose(extract(image, feature), extract(WOOD, feature), atol=1e-5)
    assert not np.allclose(extract(image, "lbp-basic", 128), extract(WOOD, "lbp-basic", 128))


def cut_out(visible):
    """Red numbers the rows and green the columns, which tells where a part came from."""
    rows, columns = np.indices(visible.shape)
    return np.dstack([rows, columns, rows * columns % 251, visible * 255]).astype(np.uint8)


@pytest.mark.parametrize(
    ("visible", "share"),
    [
        ((abs(X - 50) < 40) & (abs(Y - 70) < 20), 1),
        (np.hypot(X - 60, Y - 66) < 55, 0.6),
        (np.hypot(X - 64, 2 * (Y - 64)) < 60, 0.45),
        (X + Y < 120, 0.45),
    ],
    ids=["rectangle", "disc", "ellipse", "triangle"],
)
def test_a_cut_out_is_described_from_what_is_visible(visible, share):
    part = Picture.open(cut_out(visible)).pixels
    assert visible[part[..., 0], part[..., 1]].all()
    assert part[..., 0].size >= share * visible.sum()


def test_a_region_of_a_cut_out_must_show_something():
    image = cut_out(X < 64)
    assert Picture.open(image, region=Region(0.25, 0, 0.5, 0.5)).pixels.shape == (64, 32, 3)
    with pytest.raises(ImageError, match="transparent"):
        Picture.open(image, region=Region(0.6, 0, 0.4, 1))
