import cv2
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from tests.features.one_level import gravel, histogram, log_bins, moved_share, terraces, vector


def sobel(z):
    return [cv2.Sobel(z, cv2.CV_64F, *order)[1:-1, 1:-1] / 8 for order in ((1, 0), (0, 1))]


def canny(z):
    return [gaussian_filter(z, 1, order, truncate=4)[4:-4, 4:-4] for order in ((0, 1), (1, 0))]


@pytest.mark.parametrize("bins", [8, 16, 32, 64])
@pytest.mark.parametrize("operator", [sobel, canny])
def test_histograms_match_library_gradients(operator, bins):
    level = gravel()
    gx, gy = operator(level.z.astype(float))
    magnitude = log_bins(np.hypot(gx, gy), bins, 0.01, 2)
    direction = np.round(np.arctan2(gy, gx) / (2 * np.pi) * bins) % bins
    expected = {
        "gmag": histogram(magnitude, bins),
        "gdir": histogram(direction, bins),
        "gmag-gdir": histogram(magnitude * bins + direction, bins * bins),
    }
    for name, reference in expected.items():
        found = vector(f"{name}-{operator.__name__}:bins={bins}", level)
        assert moved_share(found, reference) < 0.001, name


@pytest.mark.parametrize("name", ["gmag-gdir-sobel", "gmag-gdir-canny"])
def test_rounding_noise_gives_flat_areas_no_direction(name):
    np.testing.assert_array_equal(vector(name, terraces(seed=1)), vector(name, terraces()))
