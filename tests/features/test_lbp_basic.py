import numpy as np
import pytest
import skimage.data
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from texsim_features import extract
from texsim_features.codes.basic import count_codes

CLOCKWISE = [(-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1)]


@given(arrays(np.int16, st.tuples(st.integers(3, 9), st.integers(3, 70))))
def test_codes_match_plain_loops(image):
    expected = np.zeros(256)
    for y in range(1, image.shape[0] - 1):
        for x in range(1, image.shape[1] - 1):
            bits = [image[y + dy, x + dx] >= image[y, x] for dy, dx in CLOCKWISE]
            expected[sum(2**place for place, bit in enumerate(bits) if bit)] += 1
    np.testing.assert_array_equal(count_codes(image.astype(np.float32)), expected)


@pytest.mark.parametrize("size", [64, 250])
def test_a_rescaled_flat_image_has_one_code(size):
    histograms = extract(np.full((93, 131), 0.7), "lbp-basic", size).reshape(5, 256)
    np.testing.assert_array_equal(histograms[:, 255], 1)


@pytest.mark.parametrize("size", [300, 600])
@pytest.mark.parametrize("gain", [np.uint16(257), 1 / 255, 0.37])
def test_bit_depth_and_brightness_do_not_matter(gain, size):
    posterised = skimage.data.brick() // 32 * 32
    expected = extract(posterised, "lbp-basic", size)
    np.testing.assert_allclose(extract(posterised * gain, "lbp-basic", size), expected, atol=5e-3)
