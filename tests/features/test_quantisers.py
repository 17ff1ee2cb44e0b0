import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.features.one_level import gravel, noise, terraces
from texsim_features import Level
from texsim_features.quantisers import equally_likely_levels, log_position, turns, uniform_levels


@pytest.mark.parametrize("count", [2, 16, 256])
def test_uniform_levels_are_equal_steps_over_six_deviations(count):
    level = gravel()
    level.grey[0, :2] = -1000, 1000
    expected = np.clip(np.floor(count * (level.z.astype(float) + 3) / 6), 0, count - 1)
    np.testing.assert_array_equal(uniform_levels(level, count), expected)


@pytest.mark.parametrize("level", [gravel(), noise()])
def test_equally_likely_levels_count_the_quantiles_below(level):
    quantiles = np.quantile(level.z, np.arange(1, 32) / 32)
    expected = (level.z[..., None] > quantiles).sum(axis=-1)
    np.testing.assert_array_equal(equally_likely_levels(level, 32), expected)


def test_a_flat_area_keeps_one_level():
    assert len(np.unique(equally_likely_levels(terraces(seed=1), 32))) == 5
    assert (uniform_levels(Level(np.ones((4, 4), np.float32)), 16) == 8).all()


@given(st.floats(2**-20, 2**20, width=32))
def test_log_position_follows_the_logarithm(value):
    expected = 32 * np.log(value / 0.01) / np.log(200)
    assert log_position(np.float32(value), 32, 0.01, 2.0) == pytest.approx(expected, abs=1e-4)


@given(st.floats(0, 0.9999), st.floats(0.001, 100))
def test_turns_follow_atan2(angle, length):
    point = np.complex64(length * np.exp(2j * np.pi * angle))
    assert turns(point.real, point.imag) == pytest.approx(angle, abs=1e-6)
