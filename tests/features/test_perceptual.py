import subprocess
import sys

import cv2
import numpy as np
import pytest
import skimage.data
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist, pdist
from scipy.stats import skew
from skimage.measure import label, regionprops

from texsim_features import Picture, extract
from texsim_features.perceptual import blobs, flow, polar, ranker
from texsim_features.perceptual.statistics import classical_statistics
from texsim_features.perceptual.tiles import square_tiles

pytestmark = pytest.mark.filterwarnings("error")

BRICK, GRASS, GRAVEL = skimage.data.brick(), skimage.data.grass(), skimage.data.gravel()
Y, X = np.mgrid[:384, :384].astype(np.float32)


def distance(first, second):
    return np.linalg.norm(extract(first) - extract(second))


def named(parts):
    return dict(reversed(list(parts)))


def test_the_working_size_does_not_change_the_vector():
    np.testing.assert_array_equal(extract(BRICK, size=64), extract(BRICK, size=2048))


@pytest.mark.parametrize(
    "same",
    [
        BRICK.astype(np.uint16) * 257,
        BRICK / np.float32(255),
        BRICK / np.float32(510) + np.float32(0.3),
        np.dstack([BRICK] * 3),
    ],
    ids=["16-bit", "float", "paler", "RGB"],
)
def test_pixel_type_brightness_and_contrast_do_not_matter(same):
    assert distance(BRICK, same) < 0.01


@pytest.mark.parametrize("side", [256, 1500])
def test_resolution_matters_far_less_than_the_texture(side):
    for image in BRICK, GRASS:
        copy = cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA)
        assert distance(image, copy) < distance(BRICK, GRASS) / 5


def test_a_long_image_is_described_from_end_to_end():
    halves = [classical_statistics(Picture(half[:384, :384])) for half in (BRICK, GRASS)]
    both = classical_statistics(Picture(np.hstack([BRICK[:384, :384], GRASS[:384, :384]])))
    expected = (ranker.joined(halves[0]) + ranker.joined(halves[1])) / 2
    np.testing.assert_allclose(ranker.joined(both), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("shape", "count"), [((9, 9), 1), ((10, 12), 1), ((9, 6), 2), ((2, 99), 4)]
)
def test_tiles_are_as_few_as_cover_the_image(shape, count):
    tiles = list(square_tiles(Picture(GRAVEL[: shape[0], : shape[1]]), 32))
    assert [tile.shape for tile in tiles] == [(32, 32)] * count


def test_every_flat_image_has_the_same_vector():
    assert distance(np.zeros((1, 1), np.uint8), np.full((700, 500), 0.3, np.float32)) < 1e-3


@given(arrays(np.uint8, st.tuples(st.integers(1, 6), st.integers(1, 6))))
def test_any_image_gives_a_bounded_vector(pixels):
    assert 0.3 < np.linalg.norm(extract(pixels)) < 1.1


def test_images_unlike_any_it_was_fitted_to_stay_apart_and_in_order():
    def stripes(period):
        return np.sign(np.sin(2 * np.pi * X / period + 0.1))

    def checks(period):
        return stripes(period) * stripes(period).T

    def spots(seed):
        return cv2.dilate(np.float32(np.random.default_rng(seed).random(X.shape) < 0.001), None)

    def rings(period):
        return np.sin(2 * np.pi * np.hypot(X - 190, Y - 190) / period)

    families = [(stripes, 20, 23), (checks, 40, 46), (spots, 1, 2), (rings, 15, 17)]
    first, second = ([extract(family[0](family[k])) for family in families] for k in (1, 2))
    assert cdist(first, second).argmin(axis=1).tolist() == [0, 1, 2, 3]
    others = [extract(image) for image in (X, X * 0, skimage.data.text(), skimage.data.camera())]
    assert pdist(first + others).min() > 0.2


def test_polar_cells_find_the_frequency_and_direction_of_a_grating():
    grating = np.cos(2 * np.pi * 32 * (X + Y) / 384 / 2**0.5).astype(np.float32)
    cells = polar.pooled(polar.amplitudes(grating) ** 2, 8, 1, 5, 8)
    assert np.unravel_index(cells.argmax(), cells.shape) == (2, 2)
    np.testing.assert_allclose(polar.pooled(np.ones((64, 33), np.float32), 4, 1, 3, 4), 1, 1e-5)


def test_repetition_is_the_peak_of_a_plain_autocorrelation():
    tile = np.random.default_rng(0).normal(size=(64, 16))
    image = np.tile(tile - tile.mean(), (1, 4))
    peaks = np.exp(polar.repetition(np.abs(np.fft.rfft2(image)) ** 2)[0]) - 0.03
    assert peaks[3, 0] == pytest.approx(1, abs=1e-4)  # lags of 16 to 32, across
    down = [(dy, dx) for dy in (2, 3) for dx in (-1, 0, 1) if abs(dx) / dy < np.tan(np.pi / 8)]
    plain = max(np.mean(image * np.roll(image, lag, (0, 1))) for lag in down) / image.var()
    assert peaks[0, 2] == pytest.approx(max(plain, 0), abs=1e-4)


def test_flow_matches_plain_trigonometry():
    down, across = np.gradient(BRICK[:97, :97].astype(np.float32) / 50)
    found = named(flow.flow_statistics(across, down))
    angle, strength = np.arctan2(down, across), np.hypot(down, across)
    waves = np.array([np.average(np.exp(1j * k * angle), weights=strength) for k in (2, 4, 6, 8)])
    np.testing.assert_allclose(found["edge directions"], [waves.real, waves.imag], atol=1e-3)

    tensor = strength**2 * [np.cos(2 * angle), np.sin(2 * angle), np.ones_like(angle)]
    cosine, sine, energy = (cv2.pyrDown(plane).ravel() for plane in tensor)
    energy += 1e-3 * energy.mean() + 1e-6
    coherence, logs = np.hypot(cosine, sine) / energy, np.log(energy)
    deviations = np.std([cosine / energy, sine / energy, coherence], axis=1)
    expected = [coherence.mean(), *np.log(deviations + 0.01)]
    np.testing.assert_allclose(found["coherence"][:4], expected, atol=1e-4)
    spread = logs.std() + 0.01
    third, covariance = skew(logs) * logs.std() ** 3, np.cov(coherence, logs, ddof=0)[0, 1]
    expected = [np.log(spread), third / spread**3, covariance / spread]
    np.testing.assert_allclose(found["patchiness"], expected, atol=1e-4)


def test_polarity_is_skewness_and_changes_sign_with_the_image():
    found, negative = (classical_statistics(Picture(p))["polarity"] for p in (BRICK, 255 - BRICK))
    (tile,) = square_tiles(Picture(BRICK), 384)
    assert np.sinh(found[0]) / 2 == pytest.approx(skew(tile, axis=None), rel=1e-3)
    np.testing.assert_allclose(negative, -found, atol=1e-3)


def test_region_sums_match_scikit_image():
    labels = label(np.pad(GRAVEL[:60, :80] > 140, 1), connectivity=1).astype(np.int32)
    sums = blobs._region_sums(labels, labels.max() + 1)
    for region in regionprops(labels):
        y, x = region.coords.T
        outline = np.pad(region.image, 1)
        sides = np.diff(outline, axis=0).sum() + np.diff(outline, axis=1).sum()
        assert sums[region.label].tolist() == [len(x), sides, sum(x), sum(y), x @ x, y @ y, x @ y]


def test_the_default_feature_is_short_and_needs_no_torch():
    code = (
        "import sys, texsim_evaluation.learning, texsim_features as f;"
        "print(f.Feature.parse('perceptual').identity, 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split()[1] == "False"
    assert len(extract(BRICK)) <= 256
