"""Crashes, damage and a full disk."""

import resource
import shutil
from contextlib import contextmanager

import numpy as np
import pytest

from tests.indexes import naive
from texsim_indexes import Index, growing_file

ROWS = naive.histograms(60, 50, seed=1)


def assert_sound(index):
    keys = index.keys()
    (found,) = index.search(ROWS[:1], 5)
    naive.assert_exact(found, ROWS[0], keys, ROWS[keys], "chi-square", 5)
    assert all(np.array_equal(index.vector(key), ROWS[key]) for key in keys)


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("harm", ["cut", "flip", "zero"])
def test_a_harmed_file_keeps_the_rows_before_the_harm(tmp_path, harm, sparse):
    vectors = naive.shaped(ROWS, sparse)
    Index(tmp_path, "chi-square").add(np.arange(60), vectors)
    path = tmp_path / "rows"
    content, random = path.read_bytes(), np.random.default_rng(0)
    for place in [*range(48), *random.integers(len(content), size=40)]:
        harmed = bytearray(content)
        if harm == "flip":
            harmed[place] ^= 1 << random.integers(8)
        else:
            harmed[place:] = b"" if harm == "cut" else bytes(len(content) - place)
        path.unlink()
        path.write_bytes(harmed)
        index = Index(tmp_path, "chi-square")
        assert 60 * place / len(content) - 3 < len(index) < 60
        assert_sound(index)
        index.add(np.arange(60), vectors)
        assert path.read_bytes() == content


def test_rows_saved_for_another_metric_are_dropped(tmp_path):
    Index(tmp_path, "euclidean").add([1], -ROWS[:1])
    assert len(Index(tmp_path, "chi-square")) == 0


def test_an_open_index_outlives_its_folder(tmp_path):
    index = Index(tmp_path / "index", "chi-square")
    index.add(np.arange(30), ROWS[:30])
    shutil.rmtree(tmp_path / "index")
    index.add(np.arange(60), ROWS)
    assert len(index) == 60
    assert_sound(index)


@contextmanager
def files_limited_to(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("room", [0, 100, 9000])
def test_rows_wait_in_memory_while_the_disk_is_full(tmp_path, room):
    assert_sound_after_adding(Index(tmp_path / "compiling", "chi-square"), 20)
    index = Index(tmp_path, "chi-square")
    with files_limited_to(room):
        for count in (30, 50, 55):
            assert_sound_after_adding(index, count)
    assert len(Index(tmp_path, "chi-square")) <= 30
    for count in (58, 60):
        assert_sound_after_adding(index, count)
        assert len(Index(tmp_path, "chi-square")) == count


def assert_sound_after_adding(index, count):
    index.add(np.arange(count), ROWS[:count])
    assert len(index) == count
    assert_sound(index)


def test_past_that_allowance_an_add_fails_whole_and_a_removal_works(tmp_path, monkeypatch):
    monkeypatch.setattr(growing_file, "MOST_HELD", 0)
    index = Index(tmp_path, "chi-square")
    index.add(np.arange(30), ROWS[:30])
    index.remove([29])
    size = (tmp_path / "rows").stat().st_size
    with files_limited_to(size + 1000), pytest.raises(OSError, match="too large"):
        index.replace([0], np.arange(30, 60), ROWS[30:])
    assert index.keys().tolist() == Index(tmp_path, "chi-square").keys().tolist() == [*range(29)]
    with files_limited_to(size):
        index.remove([3])
    assert 3 not in index.keys().tolist()
    index.add(np.arange(60), ROWS)
    for opened in (index, Index(tmp_path, "chi-square")):
        assert sorted(opened.keys()) == [*range(60)]
        assert_sound(opened)


def test_the_space_of_removed_rows_is_reclaimed(tmp_path):
    index = Index(tmp_path, "chi-square")
    index.add(np.arange(12_000), np.tile(ROWS, (200, 1)))
    index.remove(np.arange(60, 12_000))
    index.settle()
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 1.2 * ROWS.nbytes
    for opened in (index, Index(tmp_path, "chi-square")):
        assert len(opened) == 60
        assert_sound(opened)
