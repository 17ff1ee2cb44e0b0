"""The proven bound, on codes of any quality."""

import tempfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.indexes import naive
from texsim_indexes import Index, layout
from texsim_indexes.compiled import fitting
from texsim_indexes.searcher import Searcher


@pytest.fixture(autouse=True, scope="module")
def codes_for_short_rows():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(layout, "LONGEST_UNCOMPRESSED", 20)
        yield


def coded(folder, metric, first, later, dimensions):
    """A searcher with codes, if its rows take any, fitted to `first`; it then took `later`."""
    index = Index(folder, metric)
    index.add(range(len(first)), first)
    rows = index.snapshot().searcher.rows
    if rows.layout.needs_kernels:
        codes = fitting.fit_codes(rows, lambda: None, dimensions)
        index.snapshot().searcher = Searcher(rows, codes)
    for key, vector in enumerate(later, len(first)):
        index.add([key], [vector])
    return index.snapshot().searcher


@settings(max_examples=250)
@given(
    seed=st.integers(0, 2**32),
    metric=st.sampled_from(naive.METRICS),
    sparse=st.booleans(),
    length=st.sampled_from([1, 2, 7, 40, 300]),
    dimensions=st.sampled_from([1, 5, 64]),
    levels=st.sampled_from([2, 4, 1000]),
    scale=st.sampled_from([1e-38, 1e-6, 1, 1e6, 1e30]),
    offset=st.sampled_from([0, 0, 1e5]),
    drift=st.sampled_from([1, 1e-20, 30, 1e30]),
    n=st.integers(1, 8),
)
def test_exact_search_equals_brute_force(
    seed, metric, sparse, length, dimensions, levels, scale, offset, drift, n
):
    """With ties, zeros, duplicates, any scale, and rows unlike those the codes were fitted to."""
    random = np.random.default_rng(seed)
    values = random.integers(0, levels, (86, length)) * (random.random((86, length)) < 0.6)
    values = values * (random.choice([-1, 1], values.shape) if metric == "euclidean" else 1)
    values = (values + offset) * float(scale)
    values[60:83] *= drift
    values[random.integers(0, 86, 12)] = values[random.integers(0, 86, 12)]
    values[random.integers(0, 86, 2)] = 0
    rows = values.clip(-3e38, 3e38).astype(np.float32)
    vectors = naive.shaped(rows, sparse)
    with tempfile.TemporaryDirectory() as folder:
        searcher = coded(folder, metric, vectors[:60], vectors[60:80], dimensions)
    for i in (0, 70, *range(80, 86)):
        row = searcher.rows.layout.pack(vectors[i])
        if codes := searcher.codes:
            _, bounds = codes.compare(codes.project(row), np.arange(80))
            truth = naive.distances(rows[i], rows[:80], metric)
            assert (bounds <= [codes.greatest_bound(distance) for distance in truth]).all()
        found = searcher.search(row, n, searcher.everything, exact=True)
        naive.assert_exact(found, rows[i], range(80), rows[:80], metric, n)


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("metric", naive.METRICS)
def test_the_bound_rules_out_most_rows_even_with_bins_left_out(
    tmp_path, monkeypatch, metric, sparse
):
    monkeypatch.setattr(fitting, "MOST_COLUMNS", 250)
    rows = naive.histograms(1005, 300, seed=3)
    vectors = naive.shaped(rows, sparse)
    searcher = coded(tmp_path, metric, vectors[:1000], [], 64)
    codes = searcher.codes
    for query, vector in zip(rows[1000:], vectors[1000:], strict=True):
        row = searcher.rows.layout.pack(vector)
        found = searcher.search(row, 3, searcher.everything, exact=True)
        naive.assert_exact(found, query, range(1000), rows[:1000], metric, 3)
        _, bounds = codes.compare(codes.project(row), np.arange(1000))
        assert (bounds > codes.greatest_bound(found.distances[-1])).mean() > 0.5


@pytest.mark.parametrize("sparse", [False, True])
def test_the_bound_holds_when_rounding_errors_all_lean_one_way(tmp_path, sparse):
    """As they do in a long float32 sum of equal terms. Rows added singly take another route."""
    levels = np.random.default_rng(0).uniform(1, 2, 60).astype(np.float32)
    rows = np.repeat(levels[:, None], fitting.MOST_COLUMNS, axis=1)
    vectors = naive.shaped(rows, sparse)
    searcher = coded(tmp_path, "euclidean", vectors[:30], vectors[30:], 1)
    for key in range(60):
        found = searcher.search(searcher.rows.row(key), 1, searcher.everything, exact=True)
        assert found.keys.tolist() == [key]


@pytest.mark.parametrize("offset", [0, 1e3, 1e6])
@pytest.mark.parametrize("step", [1, 2, 7])
def test_float32_dot_products_lose_no_neighbour_far_from_the_origin(tmp_path, offset, step):
    rows = (np.random.default_rng(0).normal(size=(2000, 16)) + offset).astype(np.float32)
    index, keys = Index(tmp_path, "euclidean"), np.arange(0, 1990, step)
    index.add(np.arange(1990), rows[:1990])
    for query, found in zip(rows[1990:], index.search(rows[1990:], 5, only=keys), strict=True):
        naive.assert_exact(found, query, keys, rows[keys], "euclidean", 5)
