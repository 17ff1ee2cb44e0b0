from collections import Counter
from itertools import groupby, pairwise

import mahotas.features
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from skimage.feature import graycomatrix

from tests.features.one_level import gravel, noise, terraces, vector
from texsim_features import Level, matrices
from texsim_features.quantisers import equally_likely_levels, uniform_levels

DISTANCES = 1, 2, 4, 8


def summarised(table):
    """Distance x direction x statistic -> the order of our vectors."""
    by_statistic = np.moveaxis(np.array(table, float), -1, 0)
    return np.stack([by_statistic.mean(axis=-1), by_statistic.std(axis=-1)], axis=-1).ravel()


def test_glh_matches_scipy():
    greys = uniform_levels(gravel(), 256).ravel().astype(float)
    p = np.unique(greys, return_counts=True)[1] / len(greys)
    expected = [greys.min(), greys.max(), greys.mean(), greys.var(), stats.skew(greys)]
    expected += [stats.kurtosis(greys, fisher=False), p @ p, stats.entropy(p, base=2)]
    np.testing.assert_allclose(vector("glh", gravel()), expected)


@pytest.mark.parametrize("greys", [8, 32])
def test_glcm_matches_mahotas(greys):
    labels = equally_likely_levels(gravel(), greys)
    table = [
        mahotas.features.haralick(labels, distance=distance, use_x_minus_y_variance=True)
        for distance in DISTANCES
    ]
    np.testing.assert_allclose(
        vector(f"glcm:greys={greys}", gravel()), summarised(table), atol=1e-9
    )


def pair_statistics(matrix):
    first, second = np.indices(matrix.shape)

    def mean(values):
        return np.sum(matrix * values)

    def spread(values):
        p = np.bincount((values - values.min()).ravel(), matrix.ravel())
        return [p @ p, stats.entropy(p, base=2)]

    signed, total = second - first, second + first
    moments = [mean((total - mean(total)) ** power) for power in (2, 3, 4)]
    found = {
        "gladh": [mean(abs(signed)), mean(signed**2), *spread(abs(signed))],
        "glsdh": [mean(signed), mean(signed**2), *spread(signed), mean(1 / (1 + signed**2))],
        "glsh": [mean(total), *moments, *spread(total)],
    }
    return found | {"glsdsh": found["glsdh"] + found["glsh"]}


def test_sums_and_differences_match_scikit_images_matrices():
    labels = uniform_levels(gravel(), 256)

    def statistics(distance, eighths):
        # scikit-image measures a diagonal offset along the diagonal.
        length = distance * np.sqrt(1 + eighths % 2)
        matrix = graycomatrix(labels, [length], [eighths * np.pi / 4], normed=True)
        return pair_statistics(matrix[:, :, 0, 0])

    table = [[statistics(distance, eighths) for eighths in range(4)] for distance in DISTANCES]
    for name in table[0][0]:
        expected = summarised([[found[name] for found in row] for row in table])
        np.testing.assert_allclose(vector(name, gravel()), expected, rtol=1e-7, atol=1e-9)


def lines(labels):
    diagonals = range(1 - len(labels), labels.shape[1])
    slanting = ([np.diagonal(grid, k) for k in diagonals] for grid in (labels, labels[:, ::-1]))
    return labels, labels.T, *slanting


def runs(line):
    return [(grey, len(list(run))) for grey, run in groupby(line)]


def gaps(line):
    places = {grey: np.flatnonzero(line == grey) for grey in set(line)}
    return [(grey, b - a) for grey in places for a, b in pairwise(places[grey])]


def galloway(found, pixels):
    greys, lengths = [grey for grey, _ in found], np.array([n for _, n in found], float)
    unevenness = [sum(n * n for n in Counter(values).values()) for values in (greys, lengths)]
    count = max(len(found), 1)
    emphases = np.sum(lengths**-2) / count, np.sum(lengths**2) / count
    return [*emphases, *np.divide(unevenness, count**2), len(found) / pixels]


@pytest.mark.parametrize(("name", "measure"), [("glrlm", runs), ("glglm", gaps)])
@given(st.integers(4, 14), st.integers(4, 14), st.integers(2, 16), st.integers(0, 99))
def test_runs_and_gaps_match_plain_loops(name, measure, rows, columns, greys, seed):
    level = noise((rows, columns), seed)
    labels = uniform_levels(level, greys)
    found = [[item for line in family for item in measure(line)] for family in lines(labels)]
    expected = summarised([[galloway(items, labels.size) for items in found]])
    np.testing.assert_allclose(vector(f"{name}:greys={greys}", level), expected, atol=1e-9)


def test_a_run_may_span_the_whole_level():
    flat = Level(np.ones((5, 700), np.float32))
    found = [[run for line in family for run in runs(line)] for family in lines(flat.grey)]
    expected = summarised([[galloway(items, 3500) for items in found]])
    np.testing.assert_allclose(vector("glrlm", flat), expected)


def test_srdm_matches_plain_loops():
    z = gravel().z
    ring = np.abs(np.mgrid[-3:4, -3:4]).max(axis=0)
    cells = Counter()
    for y, x in np.ndindex(len(z) - 6, len(z.T) - 6):
        darker = z[y + 3, x + 3] - z[y : y + 7, x : x + 7] > 0.2
        cells[darker[ring == 2].sum(), darker[ring == 3].sum()] += 1
    expected = sum(np.array([j * j, i * i, (i + j) ** 2, i * j]) / n for (i, j), n in cells.items())
    np.testing.assert_allclose(vector("srdm", gravel()), expected)


@pytest.mark.parametrize("name", matrices.MODULES)
def test_rounding_noise_does_not_texture_flat_areas(name):
    np.testing.assert_allclose(vector(name, terraces(seed=1)), vector(name, terraces()))
