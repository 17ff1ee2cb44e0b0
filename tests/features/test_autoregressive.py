import numpy as np
import pytest
import skimage.data
from scipy import ndimage

from tests.features import naive_autoregressive as naive
from texsim_features import Picture, extract
from texsim_features.autoregressive.gmrf import MASK
from texsim_features.autoregressive.mgssar import mgssar_parameters
from texsim_features.autoregressive.mrsar import NEIGHBOURHOODS
from texsim_features.autoregressive.windows import fit_windows
from texsim_features.contours.canny import gradient

GRASS = skimage.data.grass()[:64, :75]


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


@pytest.mark.parametrize(
    ("shape", "window"),
    [
        ((2, 24, 293), 19),
        ((1, 61, 22), 21),
        ((1, 19, 19), 19),
        ((2, 30, 33), 13),
        ((1, 25, 20), 11),
    ],
)
def test_every_window_matches_lstsq(shape, window):
    spectra = noise(*shape)
    expected = naive.fit_windows(spectra, NEIGHBOURHOODS, window)
    np.testing.assert_allclose(fit_windows(spectra, NEIGHBOURHOODS, window), expected, atol=1e-6)


def test_an_image_smaller_than_a_window_is_mirrored():
    spectra = noise(1, 12, 30)
    mirrored = np.concatenate([spectra, spectra[:, -2:-9:-1]], axis=1)
    expected = naive.fit_windows(mirrored, NEIGHBOURHOODS, 19)
    np.testing.assert_allclose(fit_windows(spectra, NEIGHBOURHOODS, 19), expected, atol=1e-6)


def test_flat_windows_below_a_bright_texture_have_no_model():
    spectra = np.full((2, 120, 40), -0.3, np.float32)
    spectra[:, :40] = 10 * noise(2, 40, 40)
    np.testing.assert_allclose(fit_windows(spectra, NEIGHBOURHOODS, 19)[..., 10:, :], 0, atol=1e-3)


def test_mrsar_is_the_mean_and_spread_of_the_windows():
    fitted = naive.fit_windows(Picture(GRASS, 64).level(0).z[np.newaxis], NEIGHBOURHOODS, 19)
    fitted[:, :, -1] **= 0.5
    windows = fitted.reshape(15, -1)
    expected = np.concatenate([windows.mean(axis=1), windows.std(axis=1)])
    np.testing.assert_allclose(extract(GRASS, "mrsar:level=0", 64), expected, atol=1e-5)


def test_gmrf_is_the_variance_of_the_coefficients():
    fitted = naive.fit_windows(Picture(GRASS, 64).level(0).z[np.newaxis], [MASK], 21)
    expected = fitted[0, 0, :7].var(axis=(1, 2))
    np.testing.assert_allclose(extract(GRASS, "gmrf:level=0", 64), expected, rtol=1e-4)


def test_the_gradient_matches_scipy():
    level = Picture(GRASS, 64).level(0)
    expected = [
        ndimage.gaussian_filter(level.z, 2**0.5, order, mode="mirror", radius=4)
        for order in [(0, 1), (1, 0)]
    ]
    np.testing.assert_allclose(gradient(level), expected, atol=2e-5)


def test_mgssar_models_gradient_magnitude_and_direction():
    level = Picture(GRASS, 64).level(0)
    across, down = gradient(level)
    spectra = np.stack([np.hypot(across, down), np.arctan2(down, across) % (2 * np.pi)])
    expected = naive.fit_windows(spectra, NEIGHBOURHOODS, 19).reshape(54, -1)
    # OpenCV's arctangent is a polynomial.
    np.testing.assert_allclose(mgssar_parameters(level).reshape(54, -1), expected, atol=0.02)
    pooled = np.concatenate([expected.mean(axis=1), expected.std(axis=1)])
    np.testing.assert_allclose(extract(GRASS, "mgssar:level=0", 64), pooled, atol=0.005)


@pytest.mark.parametrize("feature", ["mrsar", "mgssar"])
def test_rounding_noise_in_flat_areas_is_not_modelled(feature):
    image = np.full((200, 200), 180, np.uint8)
    image[:64, :75] = GRASS
    expected = extract(image, f"{feature}:level=0", 230)
    np.testing.assert_allclose(
        extract(image / 255, f"{feature}:level=0", 230), expected, 0.01, 0.01
    )
