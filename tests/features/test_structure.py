import numpy as np
import pytest
import skimage.data
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose
from scipy import ndimage, signal

from tests.features.one_level import gravel, noise, terraces, vector
from texsim_features import Level
from texsim_features.quantisers import uniform_levels
from texsim_features.structure.fractal_dimension import dimension_maps
from texsim_features.structure.msa import WEIGHTS


def bricks():
    return Level(skimage.data.brick()[:200:2, :260:2].astype(np.float32))


def cloud():
    return Level(ndimage.gaussian_filter(noise((90, 90)).grey, 3))


def ramp():
    return Level(np.indices((160, 160), np.float32).sum(axis=0))


def naive_acf(z, threshold):
    lags = signal.correlate(z.astype(float), z.astype(float)) / z.size
    y, x = np.indices(lags.shape)
    radii, limit = np.hypot(y - z.shape[0] + 1, x - z.shape[1] + 1), min(z.shape) // 2
    peaks = lags * ((lags == ndimage.maximum_filter(lags, 3)) & (radii > 0) & (radii <= limit))
    if peaks.max() >= threshold:
        return 1, radii.flat[peaks.argmax()], peaks.max()
    decayed = (r for r in range(1, limit) if lags[radii.round() == r].mean() < 1 / np.e)
    return 1, next(decayed, limit), 0


@pytest.mark.parametrize("threshold", [0.1, 0.9])
@pytest.mark.parametrize("level", [gravel, noise, bricks, cloud, ramp])
def test_acf_matches_scipy_correlation(level, threshold):
    ours = vector(f"acf:threshold={threshold}", level())
    assert_allclose(ours, naive_acf(level().z, threshold), rtol=1e-4)


def test_acf_finds_the_period_of_a_tiling():
    tiles = Level(np.tile(noise((12, 20)).grey, (10, 6)))
    assert_allclose(vector("acf", tiles), [1, 12, 0.9], rtol=1e-4)


@pytest.mark.parametrize(("spec", "side"), [("cvm", 21), ("cvm:window=4", 4)])
def test_cvm_matches_eigenvalues_from_numpy(spec, side):
    level = gravel()
    patches = sliding_window_view(level.z, (3, 3))
    grid = np.indices((3, 3)).reshape(2, 9)
    matrices = [[np.cov([*grid, p.ravel()], bias=True) for p in row] for row in patches]
    expected = []
    for values in np.linalg.eigvalsh(matrices).transpose(2, 0, 1)[[2, 0]]:
        windows = sliding_window_view(values, (side, side)).reshape(-1, side * side)
        centred = windows - windows.mean(axis=1, keepdims=True)
        for moment in windows, centred**2, centred**3:
            expected += [moment.mean(axis=1).mean(), moment.mean(axis=1).std()]
    assert_allclose(vector(spec, level), expected, rtol=1e-3, atol=1e-7)


def test_msa_matches_random_sampling():
    level = terraces()
    f = uniform_levels(level, 256) / 255
    drawn = np.random.default_rng(0).choice(f.size, (3, 40_000), p=f.ravel() / f.sum())
    points = np.array(np.unravel_index(drawn, f.shape))
    expected = [
        ndimage.map_coordinates(f, np.array(weights) @ points, order=1, mode="grid-constant").mean()
        for weights in WEIGHTS
    ]
    assert len(set(WEIGHTS)) == 29
    assert_allclose(vector("msa", level), expected, atol=0.005)


def test_msa_is_hardly_changed_by_averaging_down_or_stretching():
    grey = skimage.data.camera()[::4, ::4].astype(np.float32)
    whole = vector("msa:side=128", Level(grey))
    assert_allclose(vector("msa", Level(grey)), whole, atol=0.002)
    assert_allclose(vector("msa", Level(grey.repeat(3, axis=1))), whole, atol=0.002)


def naive_trace_transform(z, angles):
    def functionals(values, steps):
        return [np.mean(values), np.max(values), np.std(values), np.abs(steps).mean()]

    radius = (min(z.shape) - 1) / 2
    offsets = np.arange(min(z.shape)) - radius
    circus = []
    for angle in np.pi * np.arange(angles) / angles:
        traces = []
        for p in offsets:
            t = offsets[offsets**2 + p**2 <= radius**2]
            y = (z.shape[0] - 1) / 2 + p * np.sin(angle) + t * np.cos(angle)
            x = (z.shape[1] - 1) / 2 + p * np.cos(angle) - t * np.sin(angle)
            if len(t) >= 8:
                line = ndimage.map_coordinates(z, [y, x], float, order=1, mode="nearest")
                steps = np.diff(line)
                means = [np.mean(values) for values in (line, line**2, abs(steps), steps**2)]
                traces.append([*means[:2], line.max(), *means[2:]])
        circus.append([functionals(trace, np.diff(trace)) for trace in np.transpose(traces)])
    series = np.reshape(circus, (angles, -1)).T
    return np.ravel([functionals(values, values - np.roll(values, 1)) for values in series])


@pytest.mark.parametrize("rows", [41, 30])
def test_the_trace_transform_matches_sampling_line_by_line(rows):
    level = Level(gravel().grey[:rows])
    # OpenCV 4 rounds positions to 1/32 of a pixel.
    assert_allclose(
        vector("trace-transform", level), naive_trace_transform(level.z, 36), rtol=0.02, atol=2e-3
    )


def test_the_trace_transform_ignores_a_quarter_turn():
    turned = Level(np.rot90(gravel().grey).copy())
    assert_allclose(
        vector("trace-transform", turned), vector("trace-transform", gravel()), atol=1e-3
    )


def naive_dimensions(window):
    def slope(grey, measure):
        counts = []
        for side in 2, 4, 8:
            cells = grey[:16, :16].astype(int).reshape(16 // side, side, 16 // side, side)
            high, low = cells.max(axis=(1, 3)), cells.min(axis=(1, 3))
            counts.append(measure(high // (16 * side) - low // (16 * side) + 1))
        return np.polyfit(np.log([8, 4, 2]), np.log(counts), 1)[0]

    halves = window, np.maximum(window, 128), np.minimum(window, 128)
    multifractal = slope(window, lambda n: 1 / np.sum((n / n.sum()) ** 2))
    return [*(slope(grey, np.sum) for grey in halves), multifractal]


@pytest.mark.parametrize("level", [gravel(), noise((17, 40)), noise((36, 22))])
def test_fractal_dimensions_match_box_counting_window_by_window(level):
    windows = sliding_window_view(uniform_levels(level, 256), (17, 17))[::4, ::4]
    expected = np.array([[naive_dimensions(window) for window in row] for row in windows])
    assert_allclose(np.dstack(dimension_maps(level)), expected, atol=1e-5)
    assert_allclose(vector("fractal-dimension", level), expected.var(axis=(0, 1)), atol=1e-6)


def test_a_flat_window_has_dimension_two():
    assert_allclose(dimension_maps(Level(np.ones((20, 20), np.float32))), 2)
