"""The proven bound, on sketches of any quality."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.indexes import naive
from texsim_indexes import fitting
from texsim_indexes.layout import Layout
from texsim_indexes.rows import Rows
from texsim_indexes.sketch import reach
from texsim_indexes.snapshot import Selection, Snapshot


def sketched(folder, metric, first, later, dimensions):
    """A snapshot fitted to `first`, which then took `later`."""
    layout = Layout.of(first[0], metric)
    packed = [layout.pack(vector) for vector in [*first, *later]]
    keys = np.arange(len(packed))
    rows = Rows.create(Path(folder, "rows"), layout).changed([], keys[: len(first)], packed)
    snapshot = Snapshot(rows, fitting.fit_sketch(rows, lambda: None, dimensions))
    return snapshot.over(rows.changed([], keys, packed))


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
    n=st.integers(1, 12),
)
def test_exact_search_equals_brute_force(
    seed, metric, sparse, length, dimensions, levels, scale, offset, drift, n
):
    """With ties, zeros, duplicates, any scale, and rows unlike those the sketch was fitted to."""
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
        snapshot = sketched(folder, metric, vectors[:60], vectors[60:80], dimensions)
    sketch, everything = snapshot.sketch, Selection.of(snapshot.rows, None, None)
    for i in (0, 70, *range(80, 86)):
        row = snapshot.rows.layout.pack(vectors[i])
        _, bounds = sketch.compare(sketch.locate(row), np.arange(80))
        truth = naive.distances(rows[i], rows[:80], metric)
        assert (bounds <= [reach(sketch.embedding, distance) for distance in truth]).all()
        found = snapshot.search(row, n, everything, exact=True)
        naive.assert_exact(found, rows[i], range(80), rows[:80], metric, n)


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("metric", naive.METRICS)
def test_the_bound_rules_out_most_rows_even_with_bins_left_out(
    tmp_path, monkeypatch, metric, sparse
):
    monkeypatch.setattr(fitting, "MOST_COLUMNS", 250)
    rows = naive.histograms(1005, 300, seed=3)
    vectors = naive.shaped(rows, sparse)
    snapshot = sketched(tmp_path, metric, vectors[:1000], [], 64)
    sketch = snapshot.sketch
    for query, vector in zip(rows[1000:], vectors[1000:], strict=True):
        row = snapshot.rows.layout.pack(vector)
        found = snapshot.search(row, 3, Selection.of(snapshot.rows, None, None), exact=True)
        naive.assert_exact(found, query, range(1000), rows[:1000], metric, 3)
        _, bounds = sketch.compare(sketch.locate(row), np.arange(1000))
        assert (bounds > reach(sketch.embedding, found.distances[-1])).mean() > 0.5


@pytest.mark.parametrize("sparse", [False, True])
def test_the_bound_holds_when_rounding_errors_all_lean_one_way(tmp_path, sparse):
    """As they do in a long float32 sum of equal terms. Rows added singly take another route."""
    levels = np.random.default_rng(0).uniform(1, 2, 60).astype(np.float32)
    rows = np.repeat(levels[:, None], fitting.MOST_COLUMNS, axis=1)
    vectors = naive.shaped(rows, sparse)
    snapshot = sketched(tmp_path, "euclidean", vectors[:30], [], 1)
    packed = snapshot.rows.layout.pack_all(vectors)
    for key in range(30, 60):
        snapshot = snapshot.over(snapshot.rows.changed([], np.array([key]), [packed[key]]))
    everything = Selection.of(snapshot.rows, None, None)
    for key, row in enumerate(packed):
        assert snapshot.search(row, 1, everything, exact=True).keys.tolist() == [key]
