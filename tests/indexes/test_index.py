"""Small indexes: what each call does."""

import subprocess
import sys
import tempfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.indexes import naive
from texsim_indexes import Index, rows
from texsim_numerics.vectors import SparseVector

KEYS = np.array([0, 2**63 - 1, *np.random.default_rng(0).integers(0, 2**63, 38)])
ROWS = np.random.default_rng(1).integers(0, 3, (40, 5)).astype(np.float32)
some = st.lists(st.integers(0, 39), max_size=25)


@given(
    metric=st.sampled_from(naive.METRICS),
    sparse=st.booleans(),
    steps=st.lists(
        st.tuples(some, some, st.booleans(), st.none() | some, st.integers(1, 9)),
        max_size=8,
    ),
)
def test_an_index_behaves_as_a_dictionary_would(metric, sparse, steps):
    with tempfile.TemporaryDirectory() as folder:
        index, held = Index(folder, metric), set()
        for removed, added, restart, only, n in steps:
            index.replace(KEYS[removed], KEYS[added], naive.shaped(ROWS[added], sparse))
            held = held - set(removed) | set(added)
            if restart:
                index = Index(folder, metric)  # without closing, as after a kill
            assert len(index) == len(held)
            assert sorted(index.keys()) == sorted(KEYS[list(held)])
            assert all(np.array_equal(index.snapshot().vector(KEYS[i]), ROWS[i]) for i in held)
            (found,) = index.search(ROWS[n : n + 1], n, only=None if only is None else KEYS[only])
            allowed = list(held if only is None else held & set(only))
            naive.assert_exact(found, ROWS[n], KEYS[allowed], ROWS[allowed], metric, n)


def sparse(indices, values):
    return SparseVector(np.array(indices, np.int32), np.float32(values), 3)


@pytest.mark.parametrize(
    ("vector", "cause"),
    [
        (np.float32([1, 2]), "length 3, not 2"),
        (np.float32([1, np.nan, 0]), "NaN"),
        (np.float32([1, np.inf, 0]), "too large"),
        (np.float32([1, -1, 0]), "negative"),
        (np.ones((3, 3)), "one dimension"),
        (sparse([0, 3], [1, 1]), "must ascend"),
        (sparse([-1, 1], [1, 1]), "must ascend"),
        (sparse([1, 1], [1, 1]), "must ascend"),
        (sparse([0, 1], [1]), "one value for each index"),
    ],
)
def test_a_bad_vector_is_refused_and_changes_nothing(tmp_path, vector, cause):
    good = sparse([1], [1]) if isinstance(vector, SparseVector) else np.float32([0, 1, 0])
    index = Index(tmp_path, "chi-square")
    index.add([1], [good])
    with pytest.raises(ValueError, match=cause):
        index.replace([1], [2, 3], [good, vector])
    with pytest.raises(ValueError, match=cause):
        index.search([vector], 1)
    assert index.keys().tolist() == [1]


def test_bad_keys_and_counts_are_refused(tmp_path):
    index = Index(tmp_path, "euclidean")
    for keys in ([-1], [1, 2]):
        with pytest.raises(ValueError, match="one key"):
            index.add(keys, ROWS[:1])
    with pytest.raises(ValueError, match="at least 1"):
        index.search(ROWS, 0)
    with pytest.raises(KeyError, match="5"):
        index.snapshot().vector(5)
    index.add([5], ROWS[:1])
    with pytest.raises(KeyError, match="6"):
        index.distances([5, 6])


def test_an_emptied_index_takes_vectors_of_another_length(tmp_path):
    index = Index(tmp_path, "euclidean")
    index.add([1], np.ones((1, 3)))
    index.remove([1])
    index.add([2], np.ones((1, 4)))
    assert Index(tmp_path, "euclidean").search(np.zeros((1, 4)), 1)[0].distances.tolist() == [2]


def test_a_closed_index_answers_and_ignores_writes(tmp_path):
    index = Index(tmp_path / "index", "euclidean")
    index.add([1], ROWS[:1])
    index.close()
    for path in (tmp_path / "index").iterdir():
        path.unlink()
    index.replace([1], [2], ROWS[1:2])
    index.close()
    assert index.search(ROWS[:1], 5)[0].keys.tolist() == [1]
    assert not list((tmp_path / "index").iterdir())


def test_a_snapshot_never_changes(tmp_path):
    index = Index(tmp_path, "euclidean")
    empty = index.snapshot()
    index.add(KEYS[:20], ROWS[:20])
    snapshot = index.snapshot()
    index.replace(KEYS[:10], KEYS[20:], ROWS[20:])
    index.remove(KEYS)
    index.add([1], np.ones((1, 9)))
    assert snapshot.contains(KEYS).tolist() == [True] * 20 + [False] * 20
    naive.assert_exact(*snapshot.search(ROWS[:1], 7), ROWS[0], KEYS[:20], ROWS[:20], "euclidean", 7)
    distances = snapshot.distances_to(ROWS[0], KEYS[::-1])[::-1]
    np.testing.assert_allclose(distances[:20], naive.distances(ROWS[0], ROWS[:20], "euclidean"))
    assert np.isnan(distances[20:]).all()
    assert np.isnan(empty.distances_to(ROWS[0], KEYS)).all()


@given(steps=st.lists(st.tuples(some, some, some, some), max_size=8))
def test_a_selection_follows_writes_as_a_set_would(steps):
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setattr(rows, "MOST_RECENT_KEYS", 12)
        index, held, chosen = Index(folder, "euclidean"), set(), set()
        selection = index.snapshot().select([])
        for removed, added, selected, dropped in steps:
            index.replace(KEYS[removed], KEYS[added], ROWS[added])
            held = held - set(removed) | set(added)
            (found,) = index.search(ROWS[:1], 40, only=selection)
            assert sorted(found.keys) == sorted(KEYS[list(chosen & held)])
            snapshot = index.snapshot()
            selection = selection.over(snapshot.searcher.rows)
            selection = selection.changed(KEYS[selected], KEYS[dropped])
            chosen = (chosen | set(selected)) & held - set(dropped)
            assert len(selection) == len(chosen)
            (found,) = snapshot.search(ROWS[:1], 40, only=selection)
            assert sorted(found.keys) == sorted(KEYS[list(chosen)])


@pytest.mark.parametrize(
    ("metric", "count", "expected"),
    [
        ("euclidean", 1000, set()),
        ("cosine", 1000, set()),
        ("euclidean", 40_000, {"faiss"}),
        ("chi-square", 10, {"numba"}),
    ],
)
def test_an_index_imports_only_what_it_needs(tmp_path, metric, count, expected):
    index = Index(tmp_path, metric)
    index.add(np.arange(count), np.random.default_rng(0).random((count, 8)))
    index.settle()
    program = f"""
import sys, texsim_indexes
snapshot = texsim_indexes.Index(sys.argv[1], {metric!r}).snapshot()
assert snapshot.search([snapshot.vector(3)], 5)[0].keys[0] == 3 and snapshot.distances([1, 2]).any()
print(*sys.modules)
"""
    modules = subprocess.check_output([sys.executable, "-c", program, tmp_path], text=True).split()
    assert {"faiss", "numba", "PIL", "cv2", "skimage", "texsim_features"} & set(modules) == expected
