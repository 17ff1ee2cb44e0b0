"""Indexes large enough to be trained. Queries are never stored rows, unless said."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from tests.indexes import naive
from tests.indexes.poor import poorly_trained
from texsim_indexes import Index
from texsim_numerics.vectors import SparseVector

COUNT, LENGTH = 20_000, 256


@pytest.fixture(scope="module")
def rows():
    return naive.histograms(COUNT, LENGTH, seed=1)


@pytest.fixture(scope="module")
def queries():
    return naive.histograms(100, LENGTH, seed=2)


@pytest.fixture(scope="module", params=naive.METRICS)
def metric(request):
    return request.param


@pytest.fixture(scope="module")
def saved(tmp_path_factory, rows, metric):
    folder = tmp_path_factory.mktemp("saved")
    index = Index(folder, metric)
    index.add(np.arange(COUNT), rows)
    index.settle()  # and no `close`: a rebuild saves by itself
    return folder


@pytest.fixture
def folder(saved, tmp_path):
    return shutil.copytree(saved, tmp_path / "index")


@pytest.fixture
def index(folder, metric):
    index = Index(folder, metric)
    yield index
    index.close()


def searcher(index):
    return index.snapshot().searcher


def test_the_default_search_is_approximate_and_finds_the_true_neighbours(
    index, rows, queries, metric
):
    assert searcher(index).inverted_file
    (found,) = index.search(queries[:1], 10)
    assert not found.exact
    truth = naive.distances(queries[0], rows[found.keys], metric)
    np.testing.assert_allclose(found.distances, truth, rtol=2e-9)
    assert naive.recall(index, queries) >= 0.99
    assert index.snapshot().measure_recall() >= 0.99


def test_queries_unlike_any_row_keep_their_recall(index):
    assert naive.recall(index, naive.histograms(50, LENGTH, seed=3, family=1)) >= 0.97


@pytest.mark.parametrize("n", [1, 100, 1000])
def test_recall_holds_for_other_n(index, queries, n):
    pairs = zip(index.search(queries, n), index.search(queries, n, exact=True), strict=True)
    assert np.mean([np.isin(truth.keys, found.keys).mean() for found, truth in pairs]) >= 0.98


def test_a_stored_row_finds_itself_and_all_its_copies(index, rows):
    assert [found.keys[0] for found in index.search(rows[:200], 1)] == [*range(200)]
    index.add(COUNT + np.arange(1500), np.tile(rows[0], (1500, 1)))
    index.settle()
    assert len(index.search(rows[:1], 10)[0].keys) == 1501


def test_exact_and_selectively_filtered_searches_equal_brute_force(index, rows, queries, metric):
    only = np.arange(0, COUNT + 500, 37)
    kept = only[only < COUNT]
    for query in queries[:3]:
        (found,) = index.search([query], 10, exact=True)
        naive.assert_exact(found, query, range(COUNT), rows, metric, 10)
        (found,) = index.search([query], 10, only=only)
        naive.assert_exact(found, query, kept, rows[kept], metric, 10)


@pytest.mark.parametrize("hidden", [1, 100, 3000])
def test_a_filter_may_hide_the_surroundings_of_the_query(index, queries, hidden):
    recalls = []
    for query in queries[:30]:
        near = index.search([query], hidden, exact=True)[0].keys
        rest = index.snapshot().select(np.setdiff1d(index.keys(), near))
        assert not np.isin(index.search([query], 10, only=rest)[0].keys, near).any()
        recalls.append(naive.recall(index, [query], only=rest))
    assert np.mean(recalls) >= 0.97


def test_writes_show_at_once_and_survive_a_kill(index, folder, queries, metric):
    index.replace([5], COUNT + np.arange(100), queries)
    for opened in (index, Index(folder, metric)):
        assert searcher(opened).inverted_file
        assert [found.keys[0] - COUNT for found in opened.search(queries, 1)] == [*range(100)]
        assert 5 not in opened.keys().tolist()


@pytest.mark.parametrize("place", [0, 0.001, 0.3, 0.9, 0.99])
def test_damaged_codes_are_not_used(folder, rows, queries, place, metric):
    content = bytearray((folder / "trained.npz").read_bytes())
    content[int(place * len(content))] ^= 1
    (folder / "trained.npz").write_bytes(content)
    index = Index(folder, metric)
    index.close()
    naive.assert_exact(*index.search(queries[:1], 3), queries[0], range(COUNT), rows, metric, 3)


def test_codes_of_other_rows_are_not_used(saved, tmp_path, rows, queries, metric):
    first = Index(tmp_path, metric)
    first.add(np.arange(COUNT), rows[::-1])
    first.close()
    shutil.copy(saved / "trained.npz", tmp_path)
    index = Index(tmp_path, metric)
    index.close()
    (found,) = index.search(queries[:1], 3)
    naive.assert_exact(found, queries[0], range(COUNT), rows[::-1], metric, 3)


def test_growth_extends_the_inverted_file_and_drift_costs_no_recall(index):
    index.add(COUNT + np.arange(3000), naive.histograms(3000, LENGTH, seed=4))
    snapshot = index.snapshot()
    index.settle()
    assert snapshot.searcher.trained_at == COUNT
    assert snapshot.searcher.inverted_file.end == COUNT + 3000
    index.add(2 * COUNT + np.arange(4000), naive.histograms(4000, LENGTH, seed=5, family=1))
    index.settle()
    assert naive.recall(index, naive.histograms(50, LENGTH, seed=6, family=1)) >= 0.99


def test_poor_recall_is_measured_and_new_rows_bring_a_rebuild(tmp_path, rows):
    index = Index(tmp_path, "chi-square")
    index.add(np.arange(1000), rows[:1000])
    snapshot = index.snapshot()
    assert snapshot.measure_recall() == 1
    snapshot.searcher = replace(poorly_trained(snapshot.searcher), trained_at=1000)
    assert snapshot.measure_recall() < 0.8
    index.add(np.arange(1000, 1600), rows[1000:1600])
    index.settle()
    assert index.snapshot().measure_recall() == 1


@pytest.mark.parametrize("kept", ["at random", "in one region"])
def test_a_prepared_filter_keeps_recall_across_writes(index, rows, queries, kept):
    keys = np.arange(COUNT * 3 // 4)
    if kept == "in one region":
        keys = index.search(rows[:1], COUNT * 3 // 4, exact=True)[0].keys
    selection = index.snapshot().select(keys)
    index.replace(keys[:100], [COUNT, COUNT + 1], queries[:2])
    selection = selection.over(index.snapshot().searcher.rows).changed([COUNT])
    results = index.search(queries, 10, only=selection)
    assert results[0].keys[0] == COUNT
    assert all(np.isin(found.keys, [COUNT, *keys[100:]]).all() for found in results)
    assert not all(found.exact for found in results)
    assert naive.recall(index, queries, only=selection) >= 0.98


def test_no_write_is_lost_or_half_seen_while_the_file_is_rewritten(
    index, folder, rows, queries, metric
):
    done, key = threading.Event(), 10 * COUNT
    index.add([key], queries[:1])

    def look():
        while not done.wait(0.002):
            assert np.count_nonzero(index.search(queries[:1], 3)[0].distances == 0) == 1

    with ThreadPoolExecutor(2) as threads:
        looking, journal = threads.submit(look), searcher(index).rows.journal
        index.add(COUNT + np.arange(COUNT), rows)
        selection = index.snapshot().select([0, 2 * COUNT - 5])
        index.remove(np.arange(COUNT + 1000))
        settling = threads.submit(index.settle)
        while not settling.done():
            index.replace([key], [key + 1], queries[:1])
            key += 1
            done.wait(0.002)
        done.set()
        looking.result()
    assert searcher(index).rows.journal is not journal
    assert index.search(rows[:1], 5, only=selection)[0].keys.tolist() == [2 * COUNT - 5]
    for opened in (index, Index(folder, metric)):
        assert sorted(opened.keys()) == [*range(COUNT + 1000, 2 * COUNT), key]
        assert opened.search(rows[-1:], 1)[0].keys.tolist() == [2 * COUNT - 1]
        opened.close()


def test_tight_clusters_at_an_odd_scale_keep_their_recall(tmp_path):
    random = np.random.default_rng(0)
    centres = random.normal(size=(30, 8)) @ random.normal(size=(8, LENGTH))
    spread = random.normal(size=(COUNT + 100, 10)) @ random.normal(0, 0.02, (10, LENGTH))
    vectors = (centres[random.integers(30, size=len(spread))] + spread - 40) * 1e-12
    index = Index(tmp_path, "euclidean")
    index.add(np.arange(COUNT), vectors[:COUNT])
    index.settle()
    assert searcher(index).inverted_file
    assert naive.recall(index, vectors[COUNT:]) >= 0.99


def test_sparse_rows_get_an_approximate_search_too(tmp_path):
    vectors = naive.shaped(naive.histograms(2550, 2000, seed=1), sparse=True)
    index = Index(tmp_path, "chi-square")
    index.add(np.arange(2500), vectors[:2500])
    index.settle()
    assert not index.search(vectors[-1:], 10)[0].exact
    assert naive.recall(index, vectors[2500:]) >= 0.98


def test_a_few_rows_unlike_the_rest_keep_their_recall(tmp_path, rows, queries):
    """Too few to bring on the periodic check for drift."""
    index = Index(tmp_path, "chi-square")
    index.add(np.arange(18_000), np.tile(rows[:40], (450, 1)))
    index.settle()
    index.add(COUNT + np.arange(2000), rows[-2000:])
    index.settle()
    assert naive.recall(index, queries) >= 0.98


def test_close_relatives_that_the_codes_barely_see_are_found(tmp_path):
    """Each row shares bins with a few others, and most of those bins are too light for the axes."""
    random, length, vectors = np.random.default_rng(0), 200_000, []
    topics = random.integers(length, size=(600, 500))
    for shared in topics[random.integers(600, size=4100)]:
        bins = np.union1d(shared[random.random(500) < 0.6], random.integers(length, size=400))
        values = random.random(len(bins), np.float32)
        vectors.append(SparseVector(bins.astype(np.int32), values / values.sum(), length))
    index = Index(tmp_path, "chi-square")
    index.add(np.arange(4000), vectors[:4000])
    index.settle()
    assert naive.recall(index, vectors[4000:]) >= 0.98
