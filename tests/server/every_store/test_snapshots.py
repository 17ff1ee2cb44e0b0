"""A search sees each texture's old or new state, whatever is being written."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count

import numpy as np
import pytest

from texsim.v1.textures import Query, SearchOptions
from texsim_client import Client, Item, Not, SuppliedFeature, TextureUpdate, query
from texsim_server.collections.searching.search import Search

FEATURES = [SuppliedFeature(name, "euclidean", 1) for name in "uv"]
LONG = "x" * 2000


def item(id, place, **metadata):
    return Item(id, None, metadata, {"u": [place], "v": [place]})


def ids_of(result):
    return [hit.id for hit in result.hits]


@pytest.fixture(autouse=True)
def _collection(client):
    client.create_collection(supplied=FEATURES)
    client.ingest(item(f"t{place}", place, kind="wood") for place in range(6))


@contextmanager
def repeating(*writers):
    """Calls each writer with 0, 1, 2 and so on until the block ends."""
    stop = threading.Event()

    def run(write):
        for turn in count():
            write(turn)
            if stop.is_set():
                return

    with ThreadPoolExecutor() as threads:
        running = [threads.submit(run, writer) for writer in writers]
        try:
            yield
        finally:
            stop.set()
    for future in running:
        future.result()


@pytest.mark.parametrize("padding", ["", LONG], ids=["short", "long"])
def test_a_texture_that_is_being_written_is_in_every_search_once(client, other, padding):
    searches = [{}, {"feature": "u@3 v@1"}, {"where": {"kind": "wood"}}, {"where": {"a": Not("b")}}]
    with repeating(
        lambda turn: client.merge_metadata("t1", {"tag": f"{turn}{padding}"}),
        lambda turn: other.merge_metadata("t1", {"other": str(turn)}),
        lambda turn: client.ingest([item("t1", 1 + turn % 2 / 4, kind="wood")]),
    ):
        for options in searches * 8:
            assert ids_of(other.search(id="t0", n=3, exact=True, **options)) == ["t1", "t2", "t3"]
            assert ids_of(client.search(id="t1", n=2, **options)) in (["t0", "t2"], ["t2", "t0"])


def test_racing_merges_lose_no_key(client, other):
    def merge(number):
        (client, other)[number % 2].merge_metadata("t0", {f"k{number}": "v"})

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(merge, range(24)))
    assert len(client.get_texture("t0").metadata) == 25


def test_a_search_keeps_the_state_that_it_began_with(servers, client, name):
    search = Search(servers[1].service.collections.get(name), SearchOptions(n=2))
    client.delete_textures(["t1"])
    client.ingest([item("t2", 9), item("late", 0)])
    hits = search.run(Query(id="t0")).hits
    assert [(hit.id, hit.distance, hit.metadata) for hit in hits] == [
        ("t1", 1, {"kind": "wood"}),
        ("t2", 2, {"kind": "wood"}),
    ]


def test_long_metadata_is_filtered_and_returned_whole(servers, client, other, name):
    client.update_textures(TextureUpdate(f"t{n}", {"text": LONG + str(n)}) for n in (1, 2, 3))
    (hit,) = other.search(id="t0", where={"text": LONG + "2"}).hits
    assert (hit.id, hit.metadata["text"]) == ("t2", LONG + "2")
    search = Search(servers[1].service.collections.get(name), SearchOptions(n=2))
    client.delete_textures(["t1"])
    assert ids_of(search.run(Query(id="t0"))) == ["t2", "t3"]


def test_a_follower_that_the_log_has_left_behind_starts_again(
    servers, client, other, name, monkeypatch
):
    monkeypatch.setattr("texsim_server.stores.sqlite.writing.LOG_ENTRIES", 2)
    monkeypatch.setattr("texsim_server.stores.redis.store.LOG_LENGTH", 2)
    other.search(id="t0")
    with monkeypatch.context() as patch:
        patch.setattr(servers[0].service.collections.get(name).follower, "catch_up", lambda: None)
        client.delete_textures(["t2"])
        for place in (6, 7, 8, 9):
            client.ingest([item("t1", place)])
    client.ingest([item("new", 0.5)])
    assert ids_of(other.search(id="t0")) == ["new", "t3", "t4", "t5", "t1"]


def test_a_batch_whose_metadata_would_fill_the_memory_comes_in_parts(
    servers, client, name, monkeypatch
):
    monkeypatch.setattr("texsim_server.serving.limits.MAX_BATCH_METADATA", 12 * len(LONG))
    client.update_textures(TextureUpdate(f"t{n}", {"text": LONG}) for n in range(6))
    queries = [query(id=f"t{n % 7}") for n in range(20)]
    part = Search(servers[0].service.collections.get(name), SearchOptions()).run_batch(queries)
    assert [len(result.hits) for result in part] == [5] * 3 + [0] * 17
    results = client.search_batch(queries)
    assert [len(result.hits) for result in results] == [0 if n % 7 == 6 else 5 for n in range(20)]


def test_a_mix_counts_a_missing_vector_as_the_typical_distance(client, other):
    random = np.random.default_rng(0)
    client.delete_textures(f"t{place}" for place in range(6))
    points = random.normal(size=(2, 120)).astype(np.float32)
    has = np.stack([np.arange(120) % 5 != 1, np.arange(120) % 5 < 2])
    client.ingest(
        Item(str(n), vectors={name: [points[f, n]] for f, name in enumerate("uv") if has[f, n]})
        for n in range(120)
    )
    expected = np.zeros(120)
    for values, held, weight in zip(points, has, (0.25, 0.75), strict=True):
        typical = np.abs(values[held] - values[held, None]).sum() / (held.sum() * (held.sum() - 1))
        expected += weight * np.where(held, np.abs(values - values[0]) / typical, 1)
    for n in (5, 30, 119):
        result = other.search(id="0", feature="u@1 v@3", n=n)
        assert result.exact
        assert ids_of(result) == [str(place) for place in np.argsort(expected)[1 : n + 1]]
        assert [h.distance for h in result.hits] == pytest.approx(
            np.sort(expected)[1 : n + 1], 1e-4
        )
    assert other.compare(query(id="0"), query(id="5"), feature="u v@3") == pytest.approx(
        expected[5], 1e-4
    )


def test_a_filter_is_right_after_the_index_of_its_snapshot_is_compacted(servers, name):
    with Client(servers[0].address, collection=f"{name}-long") as client:
        client.create_collection(supplied=[SuppliedFeature("v", "euclidean", 2**15)])
        client.ingest(
            Item(str(n), None, {"odd": str(n % 2)}, {"v": np.full(2**15, n)}) for n in range(24)
        )
        index = servers[0].service.collections.get(client.collection).feature().index
        with index._maintenance._working:
            client.delete_textures([str(n) for n in range(18)])
            assert ids_of(client.search(id="18", where={"odd": "0"})) == ["20", "22"]
        index.settle()
        assert len(index.snapshot().searcher.rows.keys) == 6
        assert ids_of(client.search(id="18", where={"odd": "1"})) == ["19", "21", "23"]
