import numpy as np
import pytest
from skimage.feature import local_binary_pattern

from tests.features import naive_codes
from tests.features.one_level import (
    gravel,
    histogram,
    log_bins,
    moved_share,
    noise,
    terraces,
    vector,
)
from texsim_features import Level, codes

pytestmark = pytest.mark.filterwarnings("ignore:Applying `local_binary_pattern`")

CIRCLES = [(16, 2), (8, 1), (12, 3), (5, 2)]


def scikit_image(level, points, radius, method):
    labels = local_binary_pattern(level.z.astype(float), points, radius, method)
    return labels[radius:-radius, radius:-radius]


def test_lbp_df_matches_scikit_image():
    expected = histogram(scikit_image(noise(), 8, 1, "default"), 256)
    assert moved_share(vector("lbp-df", noise()), expected) < 0.001


@pytest.mark.parametrize(("points", "radius"), CIRCLES)
def test_uniform_patterns_and_variance_match_scikit_image(points, radius):
    level, circle = noise(), f"points={points},radius={radius}"
    label = scikit_image(level, points, radius, "uniform")
    variance = scikit_image(level, points, radius, "var")
    expected = {
        "lbp-riu2": histogram(label, points + 2),
        "var": histogram(log_bins(variance, 32, 0.001, 4), 32),
        "lbp-riu2-var": histogram(label * 16 + log_bins(variance, 16, 0.001, 4), 16 * points + 32),
    }
    for name, reference in expected.items():
        assert moved_share(vector(f"{name}:{circle}", level), reference) < 0.001, name


@pytest.mark.parametrize(("points", "radius"), CIRCLES)
def test_lbp_hf_is_the_spectrum_of_scikit_images_uniform_patterns(points, radius):
    labels = scikit_image(noise(), points, radius, "nri_uniform")
    shares = histogram(labels, points * (points - 1) + 3)
    spectra = np.abs(np.fft.fft(shares[1:-2].reshape(-1, points)))[:, : points // 2 + 1]
    found = vector(f"lbp-hf:points={points},radius={radius}", noise())
    np.testing.assert_allclose(found, [*spectra.ravel(), shares[0], *shares[-2:]], atol=0.002)


@pytest.mark.parametrize("name", ["lbp-riu2-var", "lbp-hf", "ri-lpq", "sac", "svr", "srac"])
def test_a_quarter_turn_changes_nothing(name):
    turned = Level(np.ascontiguousarray(np.rot90(gravel().grey)))
    assert moved_share(vector(name, gravel()), vector(name, turned)) < 0.002


@pytest.mark.parametrize("name", [name for name in codes.MODULES if name != "lbp-basic"])
def test_rounding_noise_does_not_texture_flat_areas(name):
    assert moved_share(vector(name, terraces(seed=1)), vector(name, terraces())) < 0.002


@pytest.mark.parametrize("grid", [2, 3])
def test_derivative_patterns_match_plain_loops(grid):
    level = gravel()
    steps = (0, 1), (-1, 1), (-1, 0), (-1, -1)
    maps = [naive_codes.derivative_codes(level.grey, *step) for step in steps]
    by_cell = []
    for row, column in np.ndindex(grid, grid):
        for labels in maps:
            y, x = np.indices(labels.shape)
            inside = (y * grid // len(y) == row) & (x * grid // len(x.T) == column)
            by_cell.append(histogram(labels[inside], 256))
    np.testing.assert_allclose(vector(f"ldp-se:grid={grid}", level), np.ravel(by_cell))
    np.testing.assert_allclose(vector("ldp", level), np.ravel([histogram(m, 256) for m in maps]))


def test_ri_lpq_matches_plain_loops():
    level = noise((27, 33))
    expected = histogram(naive_codes.phase_codes(level.z.astype(float)), 256)
    assert moved_share(vector("ri-lpq", level), expected) < 0.001


def test_sac_and_svr_match_their_formulas():
    level = gravel()
    between, within = naive_codes.between_and_within(level.grey.astype(float))
    correlation = np.minimum(np.floor(16 * (between - within) / (between + within) + 16), 31)
    ratio = log_bins(1.000001 * within / np.maximum(between, 1e-9), 32, 0.01, 100)
    assert moved_share(vector("sac", level), histogram(correlation, 32)) < 0.002
    assert moved_share(vector("svr", level), histogram(ratio, 32)) < 0.002


def test_a_ramp_has_no_variance_between_pairs():
    ramp = Level(np.tile(np.arange(20, dtype=np.float32), (20, 1)))
    assert vector("svr", ramp)[-1] == 1
    assert vector("sac", ramp)[0] == 1


@pytest.mark.parametrize("step", [1, 40])
def test_srac_matches_scipys_ranks(step):
    level = Level(gravel().grey // step)
    measures = [naive_codes.rank_correlation(n) for n in naive_codes.neighbourhoods(level.grey)]
    labels = np.clip(np.floor(16 * np.add(measures, 1) + 1e-9), 0, 31)
    np.testing.assert_allclose(vector("srac", level), histogram(labels, 32))
