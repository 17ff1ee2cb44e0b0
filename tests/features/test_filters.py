from functools import partial

import cv2
import numpy as np
import pytest
import skimage.data
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import ndimage
from skimage.filters import gabor_kernel

from tests.features import naive_filters as naive
from tests.features.one_level import gravel, noise, vector
from texsim_features import Level
from texsim_features.filters import gaussian_masks, small_masks
from texsim_features.filters.mr8 import mr8_responses
from texsim_features.filters.steerable import ANGLES, steerable_pyramid

GRASS = skimage.data.grass().astype(np.float32)
LINEAR = (
    "dct laws eigenfilter gabor-energy gabor-jf-sd gabor-jf-fd gabor-mm gabor-bovik "
    "ring-wedge lm schmid rfs"
)
shapes = st.tuples(st.integers(4, 40), st.integers(4, 40))


def grass(rows, columns):
    return Level(GRASS[:rows, :columns].copy())


def wave(u, v, side=128):
    y, x = np.indices((side, side))
    return Level(np.cos(2 * np.pi * (u * x + v * y)).astype(np.float32))


def assert_energies(ours, expected, rtol=1e-4):
    assert_allclose(ours, expected, rtol=rtol, atol=1e-6 * max(expected))


@pytest.mark.parametrize("name", ["dct", "laws"])
@given(shape=shapes)
def test_small_masks_match_scipy_at_any_shape(name, shape):
    level = grass(*shape)
    vectors = {"dct": small_masks.DCT_VECTORS, "laws": small_masks.LAWS_VECTORS}[name]
    masks = [np.outer(a, b) for a in vectors for b in vectors]
    expected = [np.mean(ndimage.convolve(level.z, mask, float, "wrap") ** 2) for mask in masks]
    assert_energies(vector(name, level), expected)


def test_fine_detail_keeps_its_precision_in_a_smooth_image():
    level = Level(ndimage.gaussian_filter(GRASS[:128, :128], 3, mode="wrap"))
    vectors = small_masks.DCT_VECTORS
    expected = naive.mask_energies(level.z, [np.outer(a, b) for a in vectors for b in vectors])
    assert_allclose(vector("dct", level), expected, rtol=0.01)


def test_eigenfilter_energies_are_those_of_the_patches_eigenvectors():
    level = gravel()
    patches = np.array([np.roll(level.z, at, (0, 1)).ravel() for at in np.ndindex(3, 3)], float)
    masks = np.linalg.eigh(patches @ patches.T).eigenvectors.T[::-1].reshape(9, 3, 3)
    assert_energies(vector("eigenfilter", level), naive.mask_energies(level.z, masks))


@pytest.mark.parametrize("sigma", [8 / 3, 1.5])
def test_gabor_energy_matches_opencv_kernels(sigma):
    level = gravel()
    masks = [
        cv2.getGaborKernel((17, 17), sigma, angle, wavelength, 1, 0)
        + 1j * cv2.getGaborKernel((17, 17), sigma, angle, wavelength, 1, np.pi / 2)
        for wavelength in (4, 8)
        for angle in naive.FOUR_ANGLES
    ]
    expected = naive.mask_energies(level.z, masks)
    assert_energies(vector(f"gabor-energy:sigma={sigma}", level), expected)


def test_spatial_gabor_masks_match_scikit_image_kernels():
    level, masks = grass(70, 101), []
    for frequency, angle, length, width in naive.jain_farrokhnia_settings(70):
        kernel = gabor_kernel(frequency, angle, sigma_x=length, sigma_y=width, n_stds=5).real
        kernel = np.pad(kernel, [((max(kernel.shape) - side) // 2,) * 2 for side in kernel.shape])
        y, x = np.indices(kernel.shape) - len(kernel) // 2
        along, across = np.abs(naive.turned(x, y, angle)).round(6)
        inside = (along <= round(2 * length)) & (across <= round(2 * width))
        masks.append(inside * kernel / kernel.max())
    assert_energies(vector("gabor-jf-sd", level), naive.mask_energies(level.z, masks))


@pytest.mark.parametrize("shape", [(64, 64), (65, 200), (128, 75)])
@pytest.mark.parametrize(
    ("spec", "bank"),
    [
        ("gabor-jf-fd", None),
        ("gabor-mm", naive.manjunath_ma),
        ("gabor-mm:scales=6,orientations=8", partial(naive.manjunath_ma, scales=6, orientations=8)),
        ("ring-wedge", naive.rings_and_wedges),
    ],
)
def test_transfer_functions_match_filtering_in_full(spec, bank, shape):
    level = grass(*shape)
    bank = bank or partial(naive.jain_farrokhnia, side=min(shape))
    assert_energies(vector(spec, level), naive.transfer_energies(level.z, bank), rtol=3e-3)


def test_a_sinusoid_peaks_in_its_ring_and_wedge():
    energies = vector("ring-wedge", wave(11 / 128, 11 / 128))
    assert (energies[:7].argmax(), energies[7:].argmax()) == (2, 1)


@pytest.mark.parametrize("shape", [(32, 32), (31, 45), (40, 27)])
def test_bovik_filters_are_tuned_to_the_strongest_peaks(shape):
    level = noise(shape)
    assert_energies(vector("gabor-bovik:peaks=16", level), naive.bovik(level.z, 16))


@pytest.mark.parametrize(("u", "v"), [(0, 1 / 8), (1 / 8, 0), (1 / 16, -1 / 4)])
def test_a_bovik_filter_passes_half_the_power_of_a_sinusoid(u, v):
    assert vector("gabor-bovik", wave(u, v))[0] == pytest.approx(0.5)


@pytest.mark.parametrize("shape", [(4, 5), (64, 64), (111, 60)])
@pytest.mark.parametrize(
    ("name", "masks", "count"),
    [
        ("lm", gaussian_masks.leung_malik_masks, 48),
        ("schmid", gaussian_masks.schmid_masks, 13),
        ("rfs", gaussian_masks.root_masks, 38),
    ],
)
def test_large_masks_match_convolution(name, masks, count, shape):
    level = grass(*shape)
    energies = vector(name, level)
    assert len(energies) == count
    assert_energies(energies, naive.mask_energies(level.z, masks()))


def test_root_masks_match_scipy_gaussian_derivatives():
    def balanced(mask):
        return (mask - mask.mean()) / np.abs(mask - mask.mean()).sum()

    impulse = np.pad([[1.0]], 24)
    blur = partial(ndimage.gaussian_filter, impulse, mode="constant", radius=24)
    expected = {
        6: blur((2, 6), (1, 0)),
        18 + 12 + 3: blur((12, 4), (0, 2)),
        36: blur(10),
        37: blur(10, (2, 0)) + blur(10, (0, 2)),
    }
    for index, mask in expected.items():
        assert_allclose(gaussian_masks.root_masks()[index], balanced(mask), atol=1e-9)


@pytest.mark.parametrize("name", LINEAR.split())
def test_energies_do_not_depend_on_phase(name):
    level = grass(64, 64)
    phases = np.sign(np.fft.fft2(noise((64, 64)).grey))
    scrambled = Level(np.fft.ifft2(np.fft.fft2(level.z) * phases).real.astype(np.float32))
    assert_energies(vector(name, scrambled), vector(name, level))


@pytest.mark.parametrize("shape", [(4, 4), (40, 53), (20, 300)])
def test_mr8_responses_match_convolution(shape):
    level = grass(*shape)
    expected = naive.maximum_responses(level.z, gaussian_masks.root_masks())
    assert_allclose(mr8_responses(level), expected, atol=1e-5)
    assert_energies(vector("mr8", level), np.mean(expected**2, axis=(1, 2)))


@pytest.mark.parametrize("stride", [2, 4, 8])
def test_strided_mr8_responses_are_samples_of_the_whole(stride):
    level = grass(21, 300)
    columns = [*range(0, 272, stride), *range(273, 300, stride)]
    expected = mr8_responses(level)[:, ::stride, columns]
    assert_allclose(mr8_responses(level, stride), expected, atol=1e-5)


def test_sampling_hardly_changes_mr8_even_for_stripes_in_step_with_it():
    stripes = np.tile(np.float32([0, 0, 1, 2]), (512, 128))
    for level in Level(GRASS), Level(stripes):
        whole = np.square(mr8_responses(level)).mean(axis=(1, 2))
        assert_allclose(vector("mr8", level), whole, atol=0.05 * whole.max())


@pytest.mark.parametrize(("shape", "scales"), [((64, 64), 3), ((67, 90), 3), ((128, 131), 4)])
def test_jscw_matches_its_definition(shape, scales):
    level = grass(*shape)
    ours = vector("jscw", level)
    assert len(ours) == {3: 529, 4: 710}[scales]
    assert_allclose(ours, naive.joint_statistics(level.z, scales), rtol=1e-3, atol=2e-6)


def test_the_steerable_pyramid_keeps_all_the_power():
    pyramid = steerable_pyramid(grass(64, 96), 3)
    residuals = pyramid.high_pass.image(), pyramid.low_passes[-1].image()
    reals = [layer.band(angle, layer.shape)[0] for layer in pyramid.band_passes for angle in ANGLES]
    # A one-sided filter's real part has half the gain of the two-sided one.
    total = sum(np.mean(r**2) for r in residuals) + sum(np.mean((2 * r) ** 2) for r in reals)
    assert total == pytest.approx(1, abs=1e-4)
