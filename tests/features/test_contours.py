import numpy as np
import pytest
import skimage.data
import skimage.feature
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial.distance import pdist

from tests.features import naive_contours as naive
from texsim_features import Level, Picture, SparseVector, extract
from texsim_features.contours import contour_map
from texsim_features.contours.segments import MOST_PAIRED, contour_segments, shape_histogram
from texsim_features.contours.tracing import Contours, contours, thinned, traced

SQUARE = np.ones((3, 3), int)
GRAVEL = skimage.data.gravel()[:96, :130]


def listed(found):
    return np.split(found.points, found.starts[1:-1]) if len(found.points) else []


def scatter(seed, density):
    return (np.random.default_rng(seed).random((17, 23)) < density).astype(np.uint8)


def test_contours_lie_where_scikit_image_finds_edges():
    level = Picture(skimage.data.gravel(), 512).level(0)
    ours = contour_map(level)
    theirs = skimage.feature.canny(level.z, 2**0.5, 0.25, 0.7, use_quantiles=True)
    assert ndimage.binary_dilation(theirs, SQUARE)[ours].mean() > 0.95
    assert ndimage.binary_dilation(ours, SQUARE)[theirs].mean() > 0.95
    assert theirs[ours].mean() > 0.8  # scikit-image interpolates along the gradient


def test_a_disc_has_one_contour_all_the_way_round():
    radii = np.hypot(*np.mgrid[-50:50, -50:50])
    (contour,) = listed(contours(Level((radii < 30).astype(np.float32))))
    np.testing.assert_allclose(radii[tuple(contour.T)], 30, atol=1.2)
    assert np.abs(contour[0] - contour[-1]).max() == 1


@given(st.integers(0, 1000), st.floats(0, 0.7))
def test_thinning_keeps_every_piece_and_every_hole(seed, density):
    before = np.pad(scatter(seed, density), 1)
    after = thinned(before[1:-1, 1:-1])
    assert (after <= before).all()
    assert ndimage.label(after, SQUARE)[1] == ndimage.label(before, SQUARE)[1]
    assert ndimage.label(after == 0)[1] == ndimage.label(before == 0)[1]


def test_a_staircase_thins_to_a_diagonal():
    staircase = np.eye(9, dtype=np.uint8) + np.eye(9, k=1, dtype=np.uint8)
    np.testing.assert_array_equal(thinned(staircase)[1:-1, 1:-1], np.eye(9))


@given(st.integers(0, 1000), st.floats(0, 0.7))
def test_tracing_walks_each_unbranched_curve_once(seed, density):
    pixels = scatter(seed, density)
    unbranched = pixels & (ndimage.convolve(pixels, SQUARE, mode="constant") <= 3)
    curves, count = ndimage.label(unbranched, SQUARE)
    found = listed(traced(np.pad(pixels, 1)))
    assert len(found) == count
    for contour in found:
        assert sorted(contour.tolist()) == np.argwhere(curves == curves[*contour[0]]).tolist()
        assert (np.abs(np.diff(contour, axis=0)).max(axis=1) == 1).all()


@pytest.mark.parametrize(("length", "angles"), [(3, 18), (5, 36), (7, 18), (9, 36), (11, 36)])
def test_sdocs_matches_plain_loops(length, angles):
    expected = naive.sdocs(listed(contours(Picture(GRAVEL, 96).level(0))), length, angles)
    vector = extract(GRAVEL, f"sdocs:level=0,segment={length},angles={angles}", 96)
    assert isinstance(vector, SparseVector)
    np.testing.assert_allclose(np.asarray(vector), expected, rtol=1e-5)


@pytest.mark.parametrize("length", [3, 11])
def test_skipping_far_pairs_loses_none_when_a_contour_comes_back(length):
    turn = np.linspace(0, 4 * np.pi, 100_000)
    spiral = (25 * length + 3 * turn) * np.array([np.sin(turn), np.cos(turn)])
    points = np.rint(spiral.T + 500).astype(np.int32)
    points = points[np.diff(points, axis=0, prepend=0).any(axis=1)]
    whole = Contours(points, np.array([0, len(points)], np.int32))
    expected = naive.shape_histogram([naive.segments(points, length, 36)], length, 36)
    assert 0.3 < expected[:, -1].sum() < 0.9
    actual = shape_histogram(*contour_segments(whole, length, 36), length, 36)
    np.testing.assert_allclose(actual, expected, atol=1e-12)


def test_a_very_long_contour_is_sampled_out_of_step_with_its_pattern():
    count = 2 * MOST_PAIRED
    turn = np.arange(count) / 100  # a segment every 5 pixels, several times round a circle
    middles = np.rint(500 * np.array([np.sin(turn), np.cos(turn)]))
    rows = np.column_stack([*middles, np.arange(count) % 2 * 9]).astype(np.int32)
    bins = np.minimum(pdist(rows[:, :2]) // 5, 31)
    differences = pdist(rows[:, 2:])
    expected = np.bincount((32 * differences + bins).astype(int), minlength=19 * 32) / len(bins)
    actual = shape_histogram(rows, np.array([0, count], np.int32), 5, 36)
    assert 0 < np.abs(actual.ravel() - expected).sum() < 0.02


def test_pmif_joins_every_segment_length():
    parts = [extract(GRAVEL, f"sdocs:level=0,segment={n}", 96) for n in (3, 5, 7, 9, 11)]
    for spec in ("pmif:level=0", "sdocs:level=0,segment=all"):
        np.testing.assert_array_equal(extract(GRAVEL, spec, 96), np.concatenate(parts))


@pytest.mark.parametrize(("down", "across", "code"), [(1, 0, 0), (1, 1, 1), (0, 1, 2), (1, -1, 3)])
def test_straight_edges_fill_their_two_chain_codes(down, across, code):
    y, x = np.mgrid[:200, :200]
    histogram = extract(np.sin((down * y + across * x) / 5), "cch:level=0", 200)
    np.testing.assert_allclose(histogram[[code, code + 4]], 0.5, atol=0.02)


def test_a_flat_image_has_no_contours():
    vector = extract(np.full((93, 131), 0.7), "sdocs", 64)
    assert len(vector.indices) == 0
    assert len(vector) == len(extract(GRAVEL, "sdocs", 64))
