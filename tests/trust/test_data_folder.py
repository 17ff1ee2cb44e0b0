import shutil
import sqlite3
import sys
from contextlib import closing

import numpy as np
import psutil
import pytest

from tests.servers import local_server, png, server_process
from texsim_client import Client, FailedPrecondition, ResourceExhausted
from texsim_server.service import STORE_FILE

FEATURE = "lbp-basic:level=0"


def noise(seed):
    return png(np.random.default_rng(seed).integers(0, 256, (400, 400), np.uint8))


def fill_until_refused(client, first=0):
    """The number of the first image that did not fit."""
    for n in range(first, first + 300):
        try:
            client.add(f"t{n:03}", noise(n))
        except ResourceExhausted as error:
            assert "disk is full" in str(error)  # noqa: PT017
            return n
    raise AssertionError("the disk never filled")


def assert_holds(client, numbers):
    ids = [f"t{n:03}" for n in numbers]
    assert [client.get_image(each.id) for each in client.list_textures()] == [*map(noise, numbers)]
    assert sorted(hit.id for hit in client.search(noise(0), n=1000).hits) == ids


@pytest.fixture
def small_disk(tmp_path, monkeypatch):
    """The data folder reports a disk of 6 MiB, of which only its own files take any."""
    real, size = shutil.disk_usage(tmp_path), 6 * 2**20

    def usage(_):
        used = sum(file.stat().st_size for file in tmp_path.rglob("*") if file.is_file())
        return real._replace(total=size, used=used, free=size - used)

    monkeypatch.setattr(shutil, "disk_usage", usage)
    return tmp_path


def test_a_full_disk_refuses_ingest_and_deleting_makes_room(small_disk):
    with local_server(small_disk) as server, Client(server.address, retry_for=0) as client:
        client.create_collection(FEATURE, size=64)
        count = fill_until_refused(client)
        assert count > 25
        assert shutil.disk_usage(small_disk).free > 0
    with local_server(small_disk) as server, Client(server.address, retry_for=0) as client:
        assert_holds(client, range(count))
        client.delete_textures(f"t{n:03}" for n in range(15))
        end = fill_until_refused(client, count)
        assert end >= count + 12
        assert_holds(client, range(15, end))
        client.delete_collection()
        client.create_collection(FEATURE, size=64)
        assert fill_until_refused(client) > 25


def test_a_start_draws_on_the_reserve_if_something_else_has_filled_the_disk(small_disk):
    with local_server(small_disk) as server, Client(server.address) as client:
        client.create_collection(FEATURE, size=64)
        client.add("t000", noise(0))
    reserve = (small_disk / "texsim.reserve").stat().st_size
    (small_disk / "other").write_bytes(bytes(shutil.disk_usage(small_disk).free))
    with local_server(small_disk) as server, Client(server.address, retry_for=0) as client:
        assert 0 < (small_disk / "texsim.reserve").stat().st_size < reserve
        assert fill_until_refused(client, 1) == 1
        assert_holds(client, [0])
        (small_disk / "other").unlink()
        client.add("t001", noise(1))
        assert (small_disk / "texsim.reserve").stat().st_size == reserve


def test_a_write_that_fails_half_way_loses_nothing_and_the_server_recovers(tmp_path):
    if sys.platform != "linux":
        pytest.skip("only Linux can limit another process")
    with server_process(tmp_path) as process, Client(process.address, retry_for=0) as client:
        client.create_collection(FEATURE, size=64)
        client.add("t000", noise(0))
        server = psutil.Process(process.pid)
        server.rlimit(psutil.RLIMIT_FSIZE, (2**21, psutil.RLIM_INFINITY))
        count = fill_until_refused(client, 1)
        assert_holds(client, range(count))
        server.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY,) * 2)
        client.add(f"t{count:03}", noise(count))
    with local_server(tmp_path) as server, Client(server.address) as client:
        assert_holds(client, range(count + 1))


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file.suffix != ".lock")
    return {file: file.read_bytes() for file in files}


@pytest.mark.parametrize(
    ("change", "cause"),
    [("user_version = 99", "upgrade texsim"), ("application_id = 7", "not a texsim store")],
)
def test_a_newer_or_foreign_store_is_refused_untouched(tmp_path, change, cause):
    with local_server(tmp_path) as server, Client(server.address) as client:
        client.create_collection(FEATURE, size=64)
        client.add("a", noise(0))
    with closing(sqlite3.connect(tmp_path / STORE_FILE)) as database:
        database.execute(f"PRAGMA {change}")
    before = contents(tmp_path)
    with pytest.raises(FailedPrecondition, match=cause):
        local_server(tmp_path)
    assert before.items() <= contents(tmp_path).items()


def test_the_users_own_files_in_the_data_folder_are_left_alone(tmp_path):
    for name in ("indexes/by-colour/red.txt", "indexes/0123456789ab/stale", "lock", "reserve"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("mine")
    with local_server(tmp_path) as server, Client(server.address) as client:
        client.create_collection(FEATURE, size=64)
    kept = {file.name for file, content in contents(tmp_path).items() if content == b"mine"}
    assert kept == {"red.txt", "lock", "reserve"}


def test_a_file_that_is_no_database_is_refused_untouched(tmp_path):
    (tmp_path / STORE_FILE).write_bytes(noise(0))
    with pytest.raises(FailedPrecondition, match="not a database"):
        local_server(tmp_path)
    assert (tmp_path / STORE_FILE).read_bytes() == noise(0)
