"""What the contract cannot ask of every store: guards, outages, and the files of originals."""

import shutil
import signal
import sys
import traceback
from contextlib import closing, suppress

import fsspec
import pytest

from deploy.local_cluster import admin, free_port, redis_server, wait_until
from tests.cluster.engines import (
    delete,
    images_in,
    needs_redis,
    original,
    put,
    restart,
    store_on,
    texture,
    textures,
)
from texsim.errors import FailedPrecondition, InvalidArgument, ResourceExhausted, Unavailable
from texsim_server.backends import open_executor, redis_store
from texsim_server.stores.protocol import LostOriginal, Write
from texsim_server.stores.redis.deployment import FORMAT_KEY

pytestmark = needs_redis

UNSAFE = [
    ("maxmemory-policy", "allkeys-lru", "noeviction"),
    ("appendfsync", "everysec", "always"),
    ("no-appendfsync-on-rewrite", "yes", "no"),
]


@pytest.fixture
def store(node, tmp_path):
    with store_on(node, tmp_path) as opened:
        yield opened


class KilledError(BaseException):
    pass


def die(*arguments):
    raise KilledError


@pytest.mark.parametrize(("name", "unsafe", "safe"), UNSAFE)
def test_a_redis_that_could_lose_writes_is_refused(node, tmp_path, name, unsafe, safe):
    admin(node).config_set(name, unsafe)
    with pytest.raises(Unavailable, match=f"set `{name} {safe}`$"):
        store_on(node, tmp_path)
    assert admin(node).dbsize() == 0


def test_a_setting_changed_later_stops_writes_until_it_is_mended(node, store):
    admin(node).config_set("appendfsync", "no")
    with pytest.raises(Unavailable, match="appendfsync always"):
        put(store, texture("a"))
    admin(node).config_set("appendfsync", "always")
    assert store.write("s", [texture("a")]) == [True]


def test_obeying_the_advice_after_a_restart_without_the_log_loses_nothing(node, store, tmp_path):
    put(store, texture("a"))
    restart(node, "--appendonly", "no")
    for call in (lambda: store.count("s"), lambda: store_on(node, tmp_path)):
        with pytest.raises(Unavailable, match=r"stop it and start it with .*would overwrite"):
            call()
    restart(node)
    assert store.count("s") == 1


def test_a_vanished_deployment_is_refused_untouched(node, store, tmp_path):
    put(store, texture("a", image=True))
    restart(node, "--appenddirname", "elsewhere")
    for call in (store.count, store.drop_scope, lambda _: store_on(node, tmp_path)):
        with pytest.raises(Unavailable, match="lost this deployment's data"):
            call("s")
    assert admin(node).dbsize() == 0
    restart(node)
    assert original(store, "a") == b"image 0 of a"


def test_a_flushed_redis_takes_no_write(node, store):
    admin(node).flushall()
    with pytest.raises(Unavailable, match="lost this deployment's data"):
        store.put_record("s", "kind", "name", b"value")
    assert admin(node).dbsize() == 0


def test_no_write_is_acknowledged_until_the_first_log_is_written(node, store):
    redis = admin(node)
    redis.config_set("rdb-key-save-delay", 1_000_000)  # microseconds: no rewrite ends by itself
    put(store, texture("a"))
    redis.bgrewriteaof()
    assert put(store, texture("during an ordinary rewrite")) == [True]
    redis.config_set("appendonly", "no")
    redis.config_set("rdb-key-save-delay", 20_000)
    redis.config_set("appendonly", "yes")
    with pytest.raises(Unavailable, match="first log"):
        put(store, texture("b"))
    wait_until(lambda: not redis.info()["aof_rewrite_in_progress"])
    put(store, texture("b"))
    restart(node)
    assert store.count("s") == 3


@pytest.mark.parametrize("options", ["?protocol=3", "/1?decode_responses=true"])
def test_the_form_of_replies_in_the_url_makes_no_difference(node, tmp_path, options):
    with store_on(node, tmp_path, options) as store:
        cursor = store.cursor("s")
        put(store, texture("a"))
        assert store.changes("s", cursor).ids == {"a"}


def test_a_redis_that_hides_its_settings_is_refused(tmp_path):
    hidden = redis_server(tmp_path / "redis", "--rename-command", "CONFIG", "")
    with hidden, pytest.raises(Unavailable, match="allow CONFIG GET"):
        store_on(hidden, tmp_path)


def test_a_redis_replica_is_refused(node, tmp_path):
    follower = redis_server(tmp_path / "follower", "--replicaof", "127.0.0.1", node.port)
    with follower, pytest.raises(Unavailable, match="name its primary"):
        store_on(follower, tmp_path)


def test_a_newer_format_is_refused_untouched(node, tmp_path):
    admin(node).set(FORMAT_KEY, "3 future")
    with pytest.raises(FailedPrecondition, match=r"format 3.*upgrade"):
        store_on(node, tmp_path)
    assert (admin(node).keys(), admin(node).get(FORMAT_KEY)) == ([FORMAT_KEY], "3 future")
    assert not (tmp_path / "originals").exists()


def test_no_error_quotes_a_password(node, tmp_path):
    secret, here, closed = "hunter2", node.address, f"127.0.0.1:{free_port()}"
    admin(node).config_set("requirepass", "right/@#")
    right = f"redis://:right%2F%40%23@{here}"
    redis_store(right, str(tmp_path)).close()
    for url, originals, kind in [
        (f"redis://:{secret}@{here}", tmp_path, Unavailable),
        (f"redis://someone:{secret}@{closed}", tmp_path, Unavailable),
        (f"redis://127.0.0.1:{secret}/x@{here}", tmp_path, InvalidArgument),
        (f"redis://{here}#{secret}@{here}", tmp_path, InvalidArgument),
        (f"redis://{here}?pasword={secret}", tmp_path, InvalidArgument),
        (f":{secret}@{here}", tmp_path, InvalidArgument),
        (right, f"unheard-of://someone:{secret}@{closed}/", InvalidArgument),
        (right, f"ftp://someone:{secret}@{closed}/", InvalidArgument),
    ]:
        with pytest.raises(kind) as raised:
            redis_store(url, str(originals))
        assert secret not in "".join(traceback.format_exception(raised.value))


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "redis", None)
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(FailedPrecondition, match=r"pip install '\.\[cluster\]'"):
        redis_store("redis://127.0.0.1:1", "unused")
    with pytest.raises(FailedPrecondition, match=r"pip install '\.\[cluster\]'"):
        open_executor("127.0.0.1:1", 1)


def test_a_killed_redis_is_unavailable_and_then_has_every_write(node, store):
    writes = textures(100, image=True)
    put(store, *writes)
    cursor = store.cursor("s")
    node.kill()
    for call in (store.cursor, store.count, lambda s: store.write(s, [texture("b")])):
        with pytest.raises(Unavailable, match=node.address):
            call("s")
    restart(node)
    assert store.list_rows("s", "", 200) == [write.new for write in writes]
    assert store.changes("s", cursor).ids == set()


def test_connections_that_redis_has_closed_go_unnoticed(node, store):
    admin(node).client_kill_filter(_type="normal")
    assert store.swap_record("s", "kind", "name", None, b"value")
    admin(node).client_kill_filter(_type="normal")
    assert store.record("s", "kind", "name") == b"value"


def test_a_frozen_redis_times_out_and_its_late_replies_are_not_mistaken(node, tmp_path):
    url = f"redis://{node.address}?socket_timeout=1"
    with closing(redis_store(url, str(tmp_path / "originals"))) as store:
        for name in "ab":
            store.put_record("s", "kind", name, name.encode())
        node.child.send_signal(signal.SIGSTOP)
        try:
            with pytest.raises(Unavailable, match="Timeout"):
                store.record("s", "kind", "a")
        finally:
            node.child.send_signal(signal.SIGCONT)
        assert store.record("s", "kind", "b") == b"b"


def test_a_full_redis_refuses_writes_whole_and_can_still_be_emptied(node, store, tmp_path):
    writes = textures(10, image=True)
    put(store, *writes)
    admin(node).config_set("maxmemory", 1)
    for image in (False, True):
        with pytest.raises(ResourceExhausted, match="maxmemory"):
            put(store, *textures(10, 1, image=image))
    assert store.list_rows("s", "", 20) == [write.new for write in writes]
    assert store.write("s", [Write(writes[0].new, writes[0].new)]) == [True]
    assert delete(store, "t00000") == [True]
    assert len(images_in(tmp_path)) == 9
    store.put_record("server", "abandoned", "s", b"")
    store.drop_scope("s")
    assert store.delete_record("server", "abandoned", "s")
    assert set(admin(node).keys()) == {FORMAT_KEY, *admin(node).keys("*:deployment")}
    assert len(list((tmp_path / "originals").iterdir())) == 1


@pytest.mark.parametrize("written_since", [0, 1, 3])
def test_history_that_redis_has_lost_is_noticed(node, store, written_since):
    put(store, texture("a", 0))
    shutil.copytree(node.folder / "appendonlydir", node.folder / "earlier")
    put(store, texture("a", 1))
    cursor = store.cursor("s")
    node.kill()
    shutil.copytree(node.folder / "earlier", node.folder / "appendonlydir", dirs_exist_ok=True)
    restart(node)
    for version in range(written_since):
        put(store, texture("a", 2 + version))
    assert store.cursor("s") != cursor
    assert store.changes("s", cursor) is None


def test_an_unchanged_cursor_costs_one_command(node, store, monkeypatch):
    monkeypatch.setattr("texsim_server.stores.redis.changelog.RECHECK_SECONDS", 600)
    put(store, *textures(100))
    store.cursor("s")
    redis = admin(node)
    redis.config_resetstat()
    store.cursor("s")
    calls = {name: stats["calls"] for name, stats in redis.info("commandstats").items()}
    assert calls == {"cmdstat_get": 1, "cmdstat_config|resetstat": 1}


@pytest.mark.parametrize("repeated", [False, True])
def test_a_write_whose_replica_died_half_way_shows(node, store, tmp_path, monkeypatch, repeated):
    """At once if the client sends it again, and soon if not."""
    monkeypatch.setattr(
        "texsim_server.stores.redis.changelog.RECHECK_SECONDS", 600 if repeated else 0.2
    )
    write, cursor = texture("a", image=True), store.cursor("s")
    with store_on(node, tmp_path) as doomed, suppress(KilledError):
        monkeypatch.setattr(doomed, "_advance_version", die)
        put(doomed, write)
    if repeated:
        assert store.write("s", [Write(write.new, write.new)]) == [True]
    wait_until(lambda: store.cursor("s") != cursor, 0 if repeated else 30)
    assert store.changes("s", cursor).ids == {"a"}


def test_only_the_current_images_have_files_and_no_id_names_one(store, tmp_path, monkeypatch):
    monkeypatch.setattr("texsim_server.stores.redis.originals.REMOVALS_A_STEP", 1)
    first, second = (texture("../../escape", version, image=True) for version in (1, 2))
    put(store, first, texture("other", image=True))
    assert store.write("s", [second]) == [False]
    put(store, second)
    delete(store, "other")
    assert images_in(tmp_path) == [second.original]
    assert not list(tmp_path.rglob("*escape*"))
    assert (tmp_path / "originals").stat().st_mode & 0o077 == 0


def test_files_left_by_a_replica_that_died_are_removed_later(store, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, suppress(KilledError):
        patch.setattr("texsim_server.stores.redis.store.UPLOAD_SECONDS", -1)
        patch.setattr("texsim_server.stores.redis.store._arguments", die)
        put(store, texture("a", 1, image=True))
    assert len(images_in(tmp_path)) == 1
    put(store, texture("a", 2, image=True))
    assert images_in(tmp_path) == [b"image 2 of a"]


@pytest.mark.parametrize("too_slow", [False, True])
def test_an_upload_is_safe_from_other_writers(node, store, tmp_path, monkeypatch, too_slow):
    """One so slow that it was taken for dead fails, and never leaves a row without its file."""
    write, upload = texture("a", image=True), store._originals.put

    def upload_while_another_writes(*arguments):
        upload(*arguments)
        with store_on(node, tmp_path) as other:
            put(other, write)
            delete(other, "a")

    monkeypatch.setattr(store._originals, "put", upload_while_another_writes)
    monkeypatch.setattr("texsim_server.stores.redis.store.UPLOAD_SECONDS", -1 if too_slow else 600)
    if too_slow:
        assert put(store, write) == [False]
        assert (store.count("s"), images_in(tmp_path)) == (0, [])
    else:
        put(store, write)
        assert images_in(tmp_path) == [original(store, write.id)] == [write.original]


def test_a_replica_with_other_originals_is_refused(node, store, tmp_path):
    with pytest.raises(Unavailable, match="same location"):
        store_on(node, tmp_path / "elsewhere")


def test_originals_that_go_away_are_unavailable_not_absent(store, tmp_path):
    kept, deleted = writes = textures(2, image=True)
    put(store, *writes)
    (tmp_path / "originals").rename(tmp_path / "unmounted")
    with pytest.raises(Unavailable, match="mounted"):
        original(store, kept.id)
    with pytest.raises(Unavailable, match="mounted"):
        put(store, texture("new", image=True))
    assert delete(store, deleted.id) == [True]
    (tmp_path / "unmounted").rename(tmp_path / "originals")
    assert store.write("s", [Write(deleted.new, None)]) == [False]
    assert images_in(tmp_path) == [original(store, kept.id)] == [kept.original]


def test_a_lost_image_is_named_and_not_worth_waiting_for(store, tmp_path):
    write = texture("lost", image=True)
    put(store, write)
    (file,) = (tmp_path / "originals").glob("*/*/*")
    file.unlink()
    with pytest.raises(LostOriginal, match="'lost' is missing"):
        original(store, write.id)
    delete(store, "lost")
    put(store, write)
    assert original(store, write.id) == write.original


def test_originals_go_to_any_fsspec_location(node, tmp_path):
    files, writes = fsspec.filesystem("memory"), textures(3, image=True)
    with closing(redis_store(f"redis://{node.address}", f"memory://{tmp_path.name}")) as store:
        put(store, *writes)
        delete(store, "t00000")
        assert original(store, writes[1].id) == writes[1].original
        assert len(files.find(tmp_path.name)) == 3
        store.drop_scope("s")
        assert len(files.find(tmp_path.name)) == 1
