from collections import Counter

import numpy as np
import pytest
import skimage.data
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from texsim_features import Picture
from texsim_features.stimuli import GREEN, KINDS, block_shuffled, blocked, contours, stimulus

GRAVEL = skimage.data.gravel()[:128, :151]


def spectrum(kind, pixels=GRAVEL):
    image = stimulus(Picture.open(pixels, 128), kind)
    return np.fft.fft2(image - image.mean()).ravel()[1:]


def coherence(one, other):
    """1 where the phases are the same, and near 0 where they are unrelated."""
    return abs(np.mean(np.sign(one * other.conj())))


def test_randomising_phase_keeps_the_power_spectrum():
    before, after = spectrum("original"), spectrum("phase-randomised")
    assert np.linalg.norm(abs(after) - abs(before)) < 0.02 * np.linalg.norm(before)
    assert coherence(before, after) < 0.05


def test_uniformising_power_keeps_the_phases():
    before, after = spectrum("original"), spectrum("power-uniformised")
    assert abs(after).std() < 0.1 * abs(after).mean()
    assert coherence(before, after) > 0.99


def test_two_textures_do_not_share_their_random_phases():
    one, other = (spectrum("phase-randomised", pixels) for pixels in (GRAVEL, GRAVEL[::-1]))
    assert coherence(one, other) < 0.05


def test_the_grid_is_three_green_pixels_after_every_nineteen():
    pixels = blocked(GRAVEL)
    green = (pixels == GREEN).all(axis=2)
    assert np.flatnonzero(green[0, :50]).tolist() == [19, 20, 21, 41, 42, 43]
    assert_array_equal(green[:, :128], green[:, :128].T)
    assert (pixels[~green] == GRAVEL[~green, None]).all()


@given(rows=st.integers(1, 128), columns=st.integers(1, 151))
def test_shuffling_keeps_every_block_whole(rows, columns):
    def blocks(pixels):
        corners = [(y, x) for y in range(0, rows, 22) for x in range(0, columns, 22)]
        return Counter(pixels[y : y + 22, x : x + 22].tobytes() for y, x in corners)

    grey = GRAVEL[:rows, :columns]
    assert blocks(block_shuffled(grey, np.random.default_rng(0))) == blocks(blocked(grey))


def test_shuffling_moves_the_blocks_at_the_edges_too():
    moved = block_shuffled(GRAVEL, np.random.default_rng(0)) != blocked(GRAVEL)
    assert moved[:110, :132].mean() > 0.6
    assert moved[110:].any()
    assert moved[:, 132:].any()


def test_a_disc_has_its_outline_as_contour():
    radii = np.hypot(*(np.indices((64, 64)) - 32))
    outline = radii[contours((radii < 20) * np.uint8(200)) == 255]
    assert len(outline) > 100
    assert np.abs(outline - 20).max() < 1.5


@pytest.mark.parametrize("kind", KINDS)
def test_only_the_random_kinds_depend_on_the_seed(kind):
    first, again, other = (stimulus(Picture.open(GRAVEL, 64), kind, seed) for seed in (1, 1, 2))
    assert (first.dtype, first.shape[:2]) == (np.uint8, (64, 76))
    assert_array_equal(first, again)
    assert np.array_equal(first, other) == (kind not in ("phase-randomised", "block-shuffled"))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["original", "phase-randomised", "power-uniformised"])
def test_a_flat_image_stays_flat(kind):
    assert (stimulus(Picture.open(np.full((70, 90), 9, np.uint8), 64), kind) == 128).all()


def test_an_unknown_kind_is_refused_with_the_choices():
    with pytest.raises(ValueError, match="block-shuffled"):
        stimulus(Picture.open(GRAVEL), "shuffled")
