"""What `stores/protocol.py` promises, on every store."""

import secrets
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.cluster.engines import keys_of, needs_redis, redis_nodes, store_on, texture, textures
from texsim_server.stores.sqlite.store import SqliteStore

ON_REDIS = [pytest.param(kind, marks=needs_redis) for kind in ("redis", "redis-cluster")]
AWKWARD = ["a", "a b", "a/../b", "A", "{a}", "a*", '"\\', "é", "\uffff", "😀", "007", "7", "-", "("]


@pytest.fixture(scope="module", params=["sqlite", *ON_REDIS])
def stores(request, tmp_path_factory):
    """Two ways into one store: two replicas' if it can be shared."""
    folder = tmp_path_factory.mktemp("store")
    if request.param == "sqlite":
        with closing(SqliteStore(folder / "store.sqlite")) as only:
            yield only, only
        return
    with (
        redis_nodes(request.param, folder) as nodes,
        store_on(nodes[0], folder) as first,
        store_on(nodes[-1], folder) as second,
    ):
        yield first, second


@pytest.fixture
def store(stores):
    return stores[0]


@pytest.fixture
def other(stores):
    return stores[1]


@pytest.fixture
def scope():
    return secrets.token_hex(6)


def test_an_unused_scope_is_empty(store, scope):
    assert store.record(scope, "kind", "name") is None
    assert store.record_names(scope, "kind") == store.record_kinds(scope) == []
    assert store.count(scope) == 0
    assert store.list_rows(scope, "", 10) == []
    assert store.keys(scope).tolist() == store.keys_labelled(scope, "a", "b").tolist() == []
    assert store.rows_by_id(scope, ["a"]) == store.rows_by_key(scope, [1]) == {}
    assert store.vectors(scope, "f", [1]) == {}
    assert store.original(scope, 1) is None


def test_empty_requests_do_nothing(store, scope):
    cursor = store.cursor(scope)
    assert store.put_textures(scope, []) == store.delete_textures(scope, []) == []
    assert store.rows_by_id(scope, []) == store.rows_by_key(scope, []) == {}
    assert store.vectors(scope, "f", []) == {}
    store.put_vectors(scope, "f", {})
    assert store.cursor(scope) == cursor


def test_records_are_kept_by_scope_kind_and_name(store, other, scope):
    for name in AWKWARD:
        store.put_record(scope, "one", name, b"\0\xff" + name.encode())
    store.put_record(scope, "one:two", "a", b"")
    store.put_record(scope + "x", "one", "a", b"elsewhere")
    assert other.record_names(scope, "one") == sorted(AWKWARD)
    assert all(other.record(scope, "one", name) == b"\0\xff" + name.encode() for name in AWKWARD)
    assert other.record(scope, "one:two", "a") == b""
    assert other.record_kinds(scope) == ["one", "one:two"]
    assert [store.delete_record(scope, "one:two", "a") for _ in range(2)] == [True, False]
    assert other.record_kinds(scope) == ["one"]


def test_a_swap_needs_the_old_value(store, scope):
    assert not store.swap_record(scope, "kind", "a", b"", b"1")
    assert store.swap_record(scope, "kind", "a", None, b"")
    assert not store.swap_record(scope, "kind", "a", None, b"2")
    assert not store.swap_record(scope, "kind", "a", b"other", b"3")
    assert store.swap_record(scope, "kind", "a", b"", b"4")
    assert store.record(scope, "kind", "a") == b"4"


def test_racing_swaps_lose_no_update(stores, scope):
    def add_one(turn):
        store = stores[turn % 2]
        while True:
            old = store.record(scope, "kind", "sum")
            if store.swap_record(scope, "kind", "sum", old, b"%d" % (int(old or 0) + 1)):
                return

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_one, range(40)))
    assert stores[0].record(scope, "kind", "sum") == b"40"


def test_textures_come_back_as_written(store, other, scope):
    writes = [texture(id, 0, {id: id, "n": "1", "empty": ""}, image=True) for id in AWKWARD]
    writes.append(texture("bare"))
    assert store.put_textures(scope, writes) == [None] * len(writes)
    keys, ids = keys_of(writes), [write.row.id for write in writes]
    assert other.rows_by_id(scope, [*ids, "absent", "a\0"]) == {w.row.id: w.row for w in writes}
    assert other.rows_by_key(scope, [*keys, 5]) == {w.row.key: w.row for w in writes}
    assert other.vectors(scope, "f", keys) == {w.row.key: w.vectors["f"] for w in writes}
    assert [other.original(scope, key) for key in keys] == [write.original for write in writes]
    assert [row.id for row in other.list_rows(scope, "", 100)] == sorted(ids)
    assert other.keys(scope).dtype == np.int64
    assert sorted(other.keys(scope)) == sorted(keys)
    for write in writes[:-1]:
        assert other.keys_labelled(scope, write.row.id, write.row.id).tolist() == [write.row.key]
    assert sorted(other.keys_labelled(scope, "empty", "")) == sorted(keys[:-1])
    assert len(other.keys_labelled(scope, "n", "")) == 0
    assert len(other.keys_labelled(scope, "n", "1\0")) == 0
    assert other.delete_textures(scope, ["a\0", ""]) == [False, False]


@pytest.mark.parametrize("image", [False, True])
def test_writes_to_one_id_apply_in_order(store, scope, image):
    one, two = (texture("a", version, image=image) for version in (1, 2))
    first, second = keys_of([one, two])
    assert store.put_textures(scope, [one, one, two]) == [None, first, first]
    assert store.put_textures(scope, [two, one, two]) == [second, second, first]
    assert store.keys(scope).tolist() == [second]
    assert store.original(scope, second) == two.original
    assert store.delete_textures(scope, ["a", "b", "a"]) == [True, False, False]


@pytest.mark.parametrize("image", [False, True])
def test_writing_the_same_key_changes_nothing(store, other, scope, image):
    write = texture("a", image=image)
    key = write.row.key
    store.put_textures(scope, [write])
    store.put_vectors(scope, "g", {key: b"later"})
    cursor = other.cursor(scope)
    assert store.put_textures(scope, [write]) == [key]
    assert other.cursor(scope) == cursor
    assert other.vectors(scope, "g", [key]) == {key: b"later"}
    assert other.original(scope, key) == write.original


@pytest.mark.parametrize("replaced", [False, True])
def test_a_version_goes_with_all_that_it_had(store, other, scope, replaced):
    old = texture("a", 1, {"kind": "wood"}, image=True)
    key = old.row.key
    store.put_textures(scope, [old])
    store.put_vectors(scope, "g", {key: b"later"})
    if replaced:
        store.put_textures(scope, [texture("a", 2)])
    else:
        store.delete_textures(scope, ["a"])
    store.put_vectors(scope, "h", {key: b"too late"})
    assert other.count(scope) == replaced
    assert other.rows_by_key(scope, [key]) == {}
    assert other.original(scope, key) is None
    assert len(other.keys_labelled(scope, "kind", "wood")) == 0
    store.put_textures(scope, [old])
    assert [other.vectors(scope, identity, [key]) for identity in "gh"] == [{}, {}]


def test_a_large_scope_is_listed_and_swept_whole(store, scope, monkeypatch):
    monkeypatch.setattr("texsim_server.stores.redis.listing.PAGE", 50)
    writes = textures(10_000, metadata={"all": "yes"})
    keys = keys_of(writes)
    store.put_textures(scope, writes)
    assert store.count(scope) == len(writes)
    assert sorted(store.keys(scope).tolist()) == sorted(keys)
    assert sorted(store.keys_labelled(scope, "all", "yes").tolist()) == sorted(keys)
    for start, limit in ((0, 1), (17, 1001), (9900, 1000), (9999, 5)):
        page = store.list_rows(scope, writes[start].row.id, limit)
        assert page == [write.row for write in writes[start + 1 :][:limit]]
    store.put_vectors(scope, "g", dict.fromkeys(keys[:100], b"kept"))
    store.keep_vectors(scope, ["g", "unused"])
    assert store.vectors(scope, "f", keys) == {}
    assert store.vectors(scope, "g", keys[:200]) == dict.fromkeys(keys[:100], b"kept")


def test_ids_that_crowd_one_shard_are_listed_in_order(store, scope):
    crowded = [write for write in textures(20_000) if write.row.key >> 47 & 63 == 0]
    writes = [*crowded, texture("t10000x"), texture("z")]
    store.put_textures(scope, writes)
    expected = sorted(write.row.id for write in writes)
    for limit in (50, 1000):
        assert [row.id for row in store.list_rows(scope, "", limit)] == expected[:limit]


def test_the_cursor_shows_a_write_at_once(store, other, scope):
    seen = {other.cursor(scope)}
    for write in textures(5):
        store.put_textures(scope, [write])
        seen.add(other.cursor(scope))
        store.delete_textures(scope, [write.row.id])
        seen.add(other.cursor(scope))
    assert len(seen) == 11
    assert None not in seen
    now = other.cursor(scope)
    changes = store.changes(scope, now)
    assert (changes.cursor, changes.present) == (now, {})


def test_history_is_bounded_and_says_when_it_cannot_tell(store, scope, monkeypatch):
    monkeypatch.setattr("texsim_server.stores.sqlite.store.REMEMBERED_CHANGES", 6)
    monkeypatch.setattr("texsim_server.stores.redis.scripts.REMEMBERED_WRITES", 3)
    cursors = []
    for version in range(6):
        cursors.append(store.cursor(scope))
        store.put_textures(scope, [texture("a", version)])
    assert [store.changes(scope, cursor) for cursor in cursors[:3]] == [None] * 3
    expected = {texture("a", version).row.key: version == 5 for version in range(2, 6)}
    assert store.changes(scope, cursors[3]).present == expected


def test_dropping_a_scope_leaves_nothing_of_it_and_all_of_the_others(store, other, scope):
    writes = textures(20, metadata={"a": "b"}, image=True)
    key = writes[0].row.key
    for name in (scope, scope + "0"):
        store.put_textures(name, writes)
        store.put_record(name, "kind", "name", b"value")
    cursor = other.cursor(scope)
    store.drop_scope(scope)
    test_an_unused_scope_is_empty(other, scope)
    assert other.vectors(scope, "f", [key]) == {}
    assert other.cursor(scope) != cursor
    assert other.count(scope + "0") == 20
    assert other.original(scope + "0", key) == writes[0].original
    assert other.record(scope + "0", "kind", "name") == b"value"


def test_a_lease_has_one_holder_until_it_is_given_up_or_runs_out(store, other, scope):
    assert store.lease(scope, "first", 60)
    assert not other.lease(scope, "second", 60)
    assert not other.lease(scope, "second", 0)
    assert other.lease(scope + "/another", "second", 60)
    assert store.lease(scope, "first", 0)
    assert other.lease(scope, "second", 60)
    assert other.lease(scope, "second", 0.05)
    time.sleep(0.1)
    assert store.lease(scope, "first", 60)


def test_racing_writers_leave_each_texture_its_image(stores, scope):
    versions = [textures(3, version, image=True) for version in (0, 1)]
    images = {write.row.key: write.original for writes in versions for write in writes}
    together = threading.Barrier(4)

    def churn(turn):
        store = stores[turn % 2]
        together.wait()
        if turn % 7 == 0:
            store.delete_textures(scope, ["t00001"])
        store.put_textures(scope, versions[turn % 3 % 2])
        for key, image in images.items():
            assert store.original(scope, key) in (image, None)

    with ThreadPoolExecutor(4) as pool:
        for start in range(0, 48, 4):
            list(pool.map(churn, range(start, start + 4)))
            keys = stores[0].keys(scope).tolist()
            assert len(keys) == 3
            assert all(stores[1].original(scope, key) == images[key] for key in keys)


_IDS = st.sampled_from(AWKWARD[:6])
_PUTS = st.lists(st.tuples(_IDS, st.integers(0, 2)), max_size=6)


@given(steps=st.lists(st.tuples(_PUTS, st.lists(_IDS, max_size=3)), max_size=4))
def test_any_history_matches_a_dictionary(stores, steps):
    store, other = stores
    scope, model = secrets.token_hex(6), {}
    followed, cursor = set(), other.cursor(scope)
    for puts, deletes in steps:
        writes = [texture(id, version, {"v": str(version)}) for id, version in puts]
        for write, previous in zip(writes, store.put_textures(scope, writes), strict=True):
            assert previous == (model[write.row.id].key if write.row.id in model else None)
            model[write.row.id] = write.row
        existed = [model.pop(id, None) is not None for id in deletes]
        assert store.delete_textures(scope, deletes) == existed

        changes = other.changes(scope, cursor)
        cursor = changes.cursor
        followed -= set(changes.present)
        followed |= {key for key, present in changes.present.items() if present}
        assert followed == {row.key for row in model.values()}
    assert other.list_rows(scope, "", 10) == [model[id] for id in sorted(model)]
    labelled = {row.key for row in model.values() if row.metadata["v"] == "1"}
    assert set(other.keys_labelled(scope, "v", "1").tolist()) == labelled
