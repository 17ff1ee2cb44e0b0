"""What `look` sees, and what it overlooks."""

from pathlib import Path

import cv2
import numpy as np
import pytest
import skimage.data
from scipy.spatial.distance import cdist
from skimage.color import rgb2lab

import texsim_features
from benchmarks.libraries.photographs import framed, quarter, snapshot
from texsim_features import extract
from texsim_features.look.feature import embed, shipped_model
from texsim_features.look.statistics import look_statistics
from texsim_features.perceptual.colour import mean_and_spread
from texsim_features.perceptual.ranker import joined
from texsim_features.picture import Picture

pytestmark = pytest.mark.filterwarnings("error")

PATTERNS = [skimage.data.brick(), skimage.data.grass(), skimage.data.gravel()]
RED, GREEN, BLUE = (1, 0.55, 0.45), (0.6, 0.9, 0.45), (0.5, 0.65, 1)


def tinted(grey, tint):
    return np.uint8(grey[..., None] * np.array(tint))


def look(image):
    return extract(np.ascontiguousarray(image), "look")


def distance(one, other):
    return np.linalg.norm(look(one) - look(other))


IMAGES = [tinted(grey, tint) for grey in PATTERNS for tint in (RED, GREEN, BLUE)]
GRAVEL = IMAGES[6]


@pytest.fixture(scope="module")
def library():
    return np.stack([look(image) for image in IMAGES])


@pytest.fixture(scope="module")
def nearest_gap(library):
    return np.sort(cdist(library, library))[:, 1].min()


def test_twins_in_other_colours_come_before_an_unlike_pattern_in_the_same_colour(library):
    bricks_and_gravel = library[[0, 1, 2, 6, 7, 8]]
    patterns = np.arange(6) // 3
    nearest = cdist(bricks_and_gravel, bricks_and_gravel).argsort()[:, :3]
    assert (patterns[nearest] == patterns[:, None]).all()


@pytest.mark.parametrize(
    "alter",
    [
        snapshot,
        framed,
        lambda image, seed: quarter(image, seed % 4),
        lambda image, seed: np.rot90(image, seed % 3 + 1),
        lambda image, seed: cv2.resize(image, (128, 128), interpolation=cv2.INTER_AREA),
        lambda image, seed: image[:220],
    ],
    ids=["snapshot", "framed", "quarter", "turned", "thumbnail", "strip"],
)
def test_another_view_finds_its_own_pattern_in_its_own_colour(library, alter):
    queries = [look(alter(image, seed)) for seed, image in enumerate(IMAGES)]
    assert cdist(queries, library).argmin(axis=1).tolist() == list(range(9))


def test_lightness_and_contrast_count_by_degrees():
    darker = [np.uint8(GRAVEL * gain) for gain in (0.9, 0.6, 0.25)]
    mean = GRAVEL.mean(axis=(0, 1))
    fainter = [np.uint8(mean + (GRAVEL - mean) * gain) for gain in (0.9, 0.5, 0.1)]
    for series in darker, fainter:
        slight, clear, strong = (distance(GRAVEL, image) for image in series)
        assert slight < clear < strong
        assert strong > 3 * slight


def test_a_flat_colour_is_nearest_to_its_own_shade():
    colours = np.array([(r, g, b) for r in (20, 235) for g in (20, 235) for b in (20, 235)])
    plain, shaded = (
        [look(np.full((40, 40, 3), colour, np.uint8)) for colour in each]
        for each in (colours, colours + np.array([12, -10, 8]))
    )
    assert cdist(shaded, plain).argmin(axis=1).tolist() == list(range(8))


def test_the_type_and_size_of_the_pixels_hardly_matter(nearest_gap):
    larger = cv2.resize(GRAVEL, (1500, 1500), interpolation=cv2.INTER_CUBIC)
    for same in GRAVEL.astype(np.uint16) * 257, GRAVEL.astype(np.float32) / 255, larger:
        assert distance(GRAVEL, same) < nearest_gap / 3
    assert distance(PATTERNS[2], tinted(PATTERNS[2], (1, 1, 1))) < 1e-5


def test_the_working_size_does_not_matter():
    np.testing.assert_array_equal(extract(GRAVEL, "look", 64), extract(GRAVEL, "look", 2048))


def test_rows_of_statistics_are_embedded_as_each_is_alone(library):
    rows = np.stack([joined(look_statistics(Picture(image))) for image in IMAGES[:2]])
    np.testing.assert_allclose(embed(shipped_model(), rows), library[:2], atol=1e-3)


def test_the_mean_and_spread_of_a_colour_vector_are_those_of_its_pixels():
    halves = np.repeat(np.uint8([[(200, 40, 90), (30, 120, 60)]]), 64, axis=1).repeat(128, axis=0)
    noisy = np.random.default_rng(0).permutation(halves.reshape(-1, 3)).reshape(halves.shape)
    mean, spread = mean_and_spread(extract(noisy, "colour"))
    lab = rgb2lab(noisy).reshape(-1, 3)
    np.testing.assert_allclose(mean, lab.mean(axis=0), atol=0.5)
    assert spread == pytest.approx(np.sqrt(lab.var(axis=0).sum()), rel=0.02)


def test_the_shipped_models_stay_within_ten_megabytes():
    models = list(Path(texsim_features.__file__).parent.rglob("*.npz"))
    assert "look.npz" in [path.name for path in models]
    assert sum(path.stat().st_size for path in models) <= 10_000_000


def test_the_palette_grows_where_the_materials_part_counts():
    model = shipped_model()
    statistics = joined(look_statistics(Picture(GRAVEL)))

    def palette_share(offset):
        shifted = {**model, "materials familiarity offset": np.float32(offset)}
        return np.sum(embed(shifted, statistics)[128:152] ** 2)

    assert palette_share(100) > 2 * palette_share(-100)
