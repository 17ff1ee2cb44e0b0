"""Crashes, damage and a full disk."""

import resource
import shutil
from contextlib import contextmanager

import numpy as np
import pytest

from tests.indexes import naive
from texsim_indexes import Index, journal

ROWS = naive.histograms(60, 50, seed=1)


def assert_sound(index):
    keys = index.keys()
    (found,) = index.search(ROWS[:1], 5)
    naive.assert_exact(found, ROWS[0], keys, ROWS[keys], "chi-square", 5)
    assert all(np.array_equal(index.snapshot().vector(key), ROWS[key]) for key in keys)


@pytest.mark.parametrize("name", ["rows", "rows.log"])
@pytest.mark.parametrize("harm", ["cut", "flip", "zero"])
def test_a_harmed_file_opens_empty_and_fills_again(tmp_path, harm, name):
    Index(tmp_path, "chi-square").add(np.arange(60), ROWS)
    path, random = tmp_path / name, np.random.default_rng(0)
    used = min(path.stat().st_size, ROWS.nbytes) - 8
    for place in [*range(8, 64), *random.integers(8, used, size=30)]:
        harmed = bytearray(path.read_bytes())
        if harm == "flip":
            harmed[place] ^= 1 << random.integers(8)
        else:
            harmed[place:] = b"" if harm == "cut" else bytes(len(harmed) - place)
        path.unlink()
        path.write_bytes(harmed)
        index = Index(tmp_path, "chi-square")
        assert len(index) == 0
        index.add(np.arange(60), ROWS)
    assert len(Index(tmp_path, "chi-square")) == 60
    assert_sound(Index(tmp_path, "chi-square"))


@pytest.mark.parametrize("sparse", [False, True])
def test_a_write_killed_before_its_header_is_lost_whole(tmp_path, sparse):
    vectors, log = naive.shaped(ROWS, sparse), tmp_path / "rows.log"
    index = Index(tmp_path, "chi-square")
    index.add(np.arange(30), vectors[:30])
    before = log.read_bytes()
    index.replace([0, 1], np.arange(30, 60), vectors[30:])
    log.write_bytes(before + log.read_bytes()[len(before) : -3])
    index = Index(tmp_path, "chi-square")
    assert index.keys().tolist() == [*range(30)]
    index.add([59], vectors[59:])
    assert Index(tmp_path, "chi-square").keys().tolist() == [*range(30), 59]
    assert_sound(Index(tmp_path, "chi-square"))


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
    monkeypatch.setattr(journal, "MOST_HELD", 0)
    index = Index(tmp_path, "chi-square")
    index.add(np.arange(30), ROWS[:30])
    index.remove([29])
    with files_limited_to(ROWS[:35].nbytes), pytest.raises(OSError, match="too large"):
        index.replace([0], np.arange(30, 60), ROWS[30:])
    assert index.keys().tolist() == Index(tmp_path, "chi-square").keys().tolist() == [*range(29)]
    with files_limited_to(0):
        index.remove([3])
    assert 3 not in index.keys().tolist()
    index.add(np.arange(60), ROWS)
    for opened in (index, Index(tmp_path, "chi-square")):
        assert sorted(opened.keys()) == [*range(60)]
        assert_sound(opened)


@pytest.mark.parametrize("left", [60, 0])
def test_the_space_of_removed_rows_is_reclaimed(tmp_path, left):
    index = Index(tmp_path, "chi-square")
    index.add(np.arange(12_000), np.tile(ROWS, (200, 1)))
    index.remove(np.arange(left, 12_000))
    index.settle()
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 1.4 * ROWS.nbytes
    for opened in (index, Index(tmp_path, "chi-square")):
        assert len(opened) == left
        assert_sound(opened)
