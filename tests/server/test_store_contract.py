"""What `stores/protocol.py` promises, on every store."""

import json
import secrets
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.cluster.engines import keys_of, needs_redis, redis_nodes, store_on, texture, textures
from texsim_server.stores.protocol import NO_VECTOR, SourceFile, StoredTexture, Write, new_key
from texsim_server.stores.records import Records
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


def revised(row, **fields):
    return row._replace(revision=secrets.randbits(47), **fields)


def scanned(store, scope):
    pages = store.scan(scope)
    return {
        id: (key, json.loads(text)) for page in pages for key, id, text in zip(*page, strict=True)
    }


def whole(store, scope, id):
    return store.read(scope, [id], ["f", "g", "h"], originals=True).get(id)


def test_an_unused_scope_is_empty(store, scope):
    assert store.record(scope, "kind", "name") is None
    assert store.record_names(scope, "kind") == store.record_kinds(scope) == []
    assert store.count(scope) == 0
    assert store.list_rows(scope, "", 10) == []
    assert store.rows_by_id(scope, ["a"]) == scanned(store, scope) == {}
    assert store.vectors(scope, "f", [1]) == {}
    assert whole(store, scope, "a") is None


def test_empty_requests_do_nothing(store, scope):
    cursor = store.cursor(scope)
    assert store.write(scope, []) == []
    assert store.rows_by_id(scope, []) == store.read(scope, [], ["f"]) == {}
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


def test_records_are_paged_by_name_while_some_are_deleted(store, scope):
    records = Records(store, scope, "number", int)
    for number, name in enumerate("abcdef"):
        records.put(name, number)
    assert records.page(2, "") == ([0, 1], "b")
    records.delete("b")
    assert records.page(2, "b") == ([2, 3], "d")
    assert records.page(2, "d") == ([4, 5], "")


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
    metadata = {"n": "1\n\u2028", "empty": "", "tags": ["a", "é"], "none": []}
    source = SourceFile("/a b", "é.png", 2**40, 2**62 + 1)
    writes = [texture(id, 0, {id: id, **metadata}, image=True) for id in AWKWARD]
    writes = [*(replace(w, new=w.new._replace(source=source)) for w in writes), texture("bare")]
    assert all(store.write(scope, writes))
    ids = [write.id for write in writes]
    assert other.rows_by_id(scope, [*ids, "absent", "a\0", ""]) == {w.id: w.new for w in writes}
    assert other.read(scope, [*ids, "absent"], ["f", "g"], originals=True) == {
        w.id: StoredTexture(w.new, w.vectors, w.original) for w in writes
    }
    assert other.read(scope, ids, []) == {w.id: StoredTexture(w.new) for w in writes}
    assert other.vectors(scope, "f", keys_of(writes)) == {w.new.key: w.vectors["f"] for w in writes}
    assert [row.id for row in other.list_rows(scope, "", 100)] == sorted(ids)
    assert scanned(other, scope) == {w.id: (w.new.key, w.new.metadata) for w in writes}


@pytest.mark.parametrize("image", [False, True])
def test_a_write_needs_the_revision_that_it_saw(store, scope, image):
    first, second = (texture("a", version, image=image) for version in (1, 2))
    assert store.write(scope, [replace(second, old=first.new)]) == [False]
    assert store.write(scope, [first]) == [True]
    cursor = store.cursor(scope)
    for stale in (second, replace(second, old=revised(first.new)), Write(second.new, None)):
        assert store.write(scope, [stale]) == [False]
    assert store.changes(scope, cursor).ids == set()
    assert store.write(scope, [texture("b"), second, texture("c")]) == [True, False, True]
    assert whole(store, scope, "a") == StoredTexture(first.new, first.vectors, first.original)
    assert store.count(scope) == 3


@pytest.mark.parametrize("rekeyed", [False, True])
def test_a_write_with_the_same_digest_keeps_the_image_and_vectors(store, other, scope, rekeyed):
    first = texture("a", 1, {"kind": "wood"}, image=True)
    store.write(scope, [first])
    store.put_vectors(scope, "g", {first.new.key: NO_VECTOR})
    row = revised(first.new, key=new_key("a") if rekeyed else first.new.key, metadata={"k": ["v"]})
    assert store.write(scope, [Write(first.new, row, {"h": b"added"})]) == [True]
    vectors = {**first.vectors, "g": NO_VECTOR, "h": b"added"}
    assert whole(other, scope, "a") == StoredTexture(row, vectors, first.original)
    assert other.vectors(scope, "h", [first.new.key, row.key]) == {row.key: b"added"}
    assert other.count(scope) == 1


@pytest.mark.parametrize("replaced", [False, True])
def test_an_image_goes_with_all_that_it_had(store, other, scope, replaced):
    old, new = (texture("a", version, image=True) for version in (1, 2))
    key = old.new.key
    store.write(scope, [old])
    store.put_vectors(scope, "g", {key: b"later"})
    store.write(scope, [replace(new, old=old.new) if replaced else Write(old.new, None)])
    store.put_vectors(scope, "h", {key: b"too late"})
    assert other.count(scope) == replaced
    expected = StoredTexture(new.new, new.vectors, new.original) if replaced else None
    assert whole(other, scope, "a") == expected
    assert [other.vectors(scope, identity, [key]) for identity in "fgh"] == [{}, {}, {}]


def test_a_large_scope_is_listed_and_swept_whole(store, scope):
    writes = textures(10_000, metadata={"all": "yes"})
    keys = keys_of(writes)
    store.write(scope, writes)
    assert store.count(scope) == len(writes)
    assert scanned(store, scope) == {w.id: (w.new.key, {"all": "yes"}) for w in writes}
    for start, limit in ((0, 1), (17, 1001), (9900, 1000), (9999, 5)):
        page = store.list_rows(scope, writes[start].id, limit)
        assert page == [write.new for write in writes[start + 1 :][:limit]]
    store.put_vectors(scope, "g", dict.fromkeys(keys[:100], b"kept"))
    store.keep_vectors(scope, ["g", "unused"])
    assert store.vectors(scope, "f", keys) == {}
    assert store.vectors(scope, "g", keys[:200]) == dict.fromkeys(keys[:100], b"kept")


def test_ids_that_crowd_one_shard_are_listed_in_order(store, scope):
    crowded = [write for write in textures(20_000) if write.new.key >> 47 & 63 == 0]
    writes = [*crowded, texture("t10000x"), texture("z")]
    store.write(scope, writes)
    expected = sorted(write.id for write in writes)
    for limit in (50, 1000):
        assert [row.id for row in store.list_rows(scope, "", limit)] == expected[:limit]


def test_the_cursor_shows_a_write_at_once(store, other, scope):
    seen = {other.cursor(scope)}
    for write in textures(5):
        store.write(scope, [write])
        seen.add(other.cursor(scope))
        store.write(scope, [Write(write.new, None)])
        seen.add(other.cursor(scope))
    assert len(seen) == 11
    assert None not in seen
    now = other.cursor(scope)
    changes = store.changes(scope, now)
    assert (changes.cursor, changes.ids) == (now, set())


def test_the_log_is_bounded_and_says_when_it_cannot_tell(store, scope, monkeypatch):
    monkeypatch.setattr("texsim_server.stores.sqlite.writing.LOG_ENTRIES", 3)
    monkeypatch.setattr("texsim_server.stores.redis.store.LOG_LENGTH", 3)
    cursors, row = [], None
    for version in range(6):
        cursors.append(store.cursor(scope))
        write = replace(texture("a", version), old=row)
        store.write(scope, [write])
        row = write.new
    assert [store.changes(scope, cursor) for cursor in cursors[:3]] == [None] * 3
    assert store.changes(scope, cursors[3]).ids == {"a"}


def test_dropping_a_scope_leaves_nothing_of_it_and_all_of_the_others(store, other, scope):
    writes = textures(20, metadata={"a": "b"}, image=True)
    for name in (scope, scope + "0"):
        store.write(name, writes)
        store.put_record(name, "kind", "name", b"value")
    cursor = other.cursor(scope)
    store.drop_scope(scope)
    test_an_unused_scope_is_empty(other, scope)
    assert other.vectors(scope, "f", keys_of(writes)) == {}
    assert other.changes(scope, cursor) is None
    assert other.count(scope + "0") == 20
    assert whole(other, scope + "0", writes[0].id).original == writes[0].original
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


def test_a_read_among_racing_writers_gives_one_version_whole(stores, scope):
    stores[0].write(scope, [texture("a", 0, {"v": "0"}, image=True)])

    def churn(turn):
        store = stores[turn % 2]
        found = whole(store, scope, "a")
        expected = texture("a", found.row.metadata["v"], image=True)
        assert (found.original, found.vectors) == (expected.original, expected.vectors)
        write = replace(texture("a", turn, {"v": str(turn)}, image=True), old=found.row)
        return found.row.revision if store.write(scope, [write]) == [True] else None

    with ThreadPoolExecutor(4) as pool:
        replaced = [revision for revision in pool.map(churn, range(1, 80)) if revision is not None]
    assert len(replaced) == len(set(replaced)) > 1


_STEP = st.dictionaries(st.sampled_from(AWKWARD[:6]), st.none() | st.integers(0, 2), max_size=4)


@given(steps=st.lists(_STEP, max_size=5))
def test_any_history_matches_a_dictionary(stores, steps):
    store, other = stores
    scope, model = secrets.token_hex(6), {}
    cursor = other.cursor(scope)
    for step in steps:
        writes = [
            Write(model[id], None) if v is None else replace(texture(id, v), old=model.get(id))
            for id, v in step.items()
            if v is not None or id in model
        ]
        assert all(store.write(scope, writes))
        model = {id: row for id, row in (model | {w.id: w.new for w in writes}).items() if row}
        changes = other.changes(scope, cursor)
        assert changes.ids == {write.id for write in writes}
        cursor = changes.cursor
    assert other.list_rows(scope, "", 10) == [model[id] for id in sorted(model)]
    assert other.count(scope) == len(model)
