"""What a server does with collections that an earlier version, or a crash, left behind."""

import hashlib
import threading
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from tests.servers import pattern, png
from tests.trust.waiting import until
from texsim_client import Cancelled, Client, FailedPrecondition, Item, Unavailable, query
from texsim_features import registry
from texsim_server.collections import originals
from texsim_server.collections.registry import ABANDONED
from texsim_server.serving.cancellation import checkpoint, wanted
from texsim_server.serving.precedence import searches
from texsim_server.stores.protocol import SERVER, Row, Write, new_key

IMAGES = [png(pattern(seed)) for seed in range(6)]


def put_unchecked(collection, id, image, metadata=None):
    row = Row(new_key(id), id, hashlib.sha256(image).hexdigest(), len(image), metadata or {})
    collection.store.write(collection.scope, [Write(None, row, {}, image)])


def raise_version(monkeypatch, name):
    find = registry.find
    newer = replace(find(name), version=find(name).version + 1)
    monkeypatch.setattr(registry, "find", lambda wanted: newer if wanted == name else find(wanted))


def hold_back_extraction(monkeypatch):
    begun, allowed, in_order = threading.Event(), threading.Event(), originals.in_order

    def held_back(*arguments):
        if not begun.is_set():
            begun.set()
            assert allowed.wait(60)
        return in_order(*arguments)

    monkeypatch.setattr(originals, "in_order", held_back)
    return begun, allowed


def leave_outdated(started, monkeypatch, features="lbp-basic"):
    with started() as (_, client):
        old = client.create_collection(features, size=64).features[0]
        client.ingest(Item(str(n), IMAGES[n]) for n in range(3))
    raise_version(monkeypatch, "lbp-basic")
    return old.identity


def last_operation(client):
    return [each for each in client.list_operations() if each.collection == client.collection][-1]


def test_extracting_again_blocks_no_write_and_survives_a_bad_original(started, name, monkeypatch):
    with started() as (server, client):
        (old,) = client.create_collection("lbp-basic", size=64).features
        client.ingest(Item(str(n), IMAGES[n]) for n in range(4))
        put_unchecked(server.service.collections.get(name), "broken", b"no decoder reads this")

    raise_version(monkeypatch, "lbp-basic")
    begun, allowed = hold_back_extraction(monkeypatch)
    with started() as (server, client):
        server.service.warm_collection(name)
        assert begun.wait(60)
        assert last_operation(client).stage == "extracting"
        client.add("4", IMAGES[4])
        client.add("1", IMAGES[5])
        client.merge_metadata("2", {"kind": "wood"})
        client.delete_textures(["3"])
        allowed.set()
        assert client.wait(last_operation(client)).unreadable == 1
        assert client.get_collection().features[0].identity != old.identity
        hits = client.search(IMAGES[5]).hits
        assert (hits[0].id, hits[0].distance) == ("1", 0)
        assert sorted(hit.id for hit in hits) == ["0", "1", "2", "4"]
        with pytest.raises(FailedPrecondition, match="can be read"):
            client.search(id="broken")
        assert client.get_image("broken") == b"no decoder reads this"


def test_searches_start_the_upgrade_and_wait_for_it_but_leave_room_for_writes(started, monkeypatch):
    old = leave_outdated(started, monkeypatch)
    _, allowed = hold_back_extraction(monkeypatch)
    with started(max_calls=8) as (server, client), ThreadPoolExecutor(7) as threads:
        waiting = [threads.submit(client.search, id="0") for _ in range(7)]
        until(lambda: server.service.admission.waiting_calls == 7)
        until(lambda: not searches.are_arriving())  # or a core would be kept idle for them
        with (
            Client(server.address, collection=client.collection, retry_for=0) as eighth,
            pytest.raises(Unavailable, match="7 calls are already waiting"),
        ):
            eighth.search(id="0")
        client.merge_metadata("1", {"kind": "wood"})
        allowed.set()
        assert [len(search.result().hits) for search in waiting] == [2] * 7
        (upgrade,) = client.list_operations(client.collection)
        assert (upgrade.kind, upgrade.state) == ("upgrade", "succeeded")
        assert client.get_collection().features[0].identity != old


def test_a_search_does_the_work_of_an_upgrade_that_was_cancelled(started, name, monkeypatch):
    leave_outdated(started, monkeypatch)
    begun, allowed = hold_back_extraction(monkeypatch)
    with started() as (server, client):
        server.service.warm_collection(name)
        assert begun.wait(60)
        client.cancel_operation(last_operation(client).name)
        until(lambda: all(run.stop.is_set() for run in server.service.operations._runs.values()))
        allowed.set()
        assert len(client.search(id="0").hits) == 2
        assert [each.state for each in client.list_operations(name)] == ["cancelled"]


def test_an_upgrade_queues_behind_an_update_and_brings_back_nothing_that_it_drops(
    started, name, monkeypatch
):
    leave_outdated(started, monkeypatch, ["lbp-basic", "lbp-basic:level=0"])
    begun, allowed = hold_back_extraction(monkeypatch)
    with started() as (server, client):
        client.update_collection(add="lbp-basic:level=1", drop="lbp-basic:level=0")
        assert begun.wait(60)
        server.service.warm_collection(name)
        allowed.set()
        assert client.wait(last_operation(client)).kind == "upgrade"
        features = server.service.collections.get(name).features()
        assert [feature.name for feature in features] == ["lbp-basic", "lbp-basic:level=1"]
        assert not any(feature.is_outdated for feature in features)


def test_a_start_loads_the_other_features_when_an_operation_drops_one(started, name, monkeypatch):
    with started() as (_, client):
        client.create_collection([f"lbp-basic:level={level}" for level in range(3)], size=64)
    with started() as (server, client):

        def drop_the_second(_):
            monkeypatch.setattr("texsim_server.service.compile_kernels", lambda _: None)
            client.wait(client.update_collection(drop="lbp-basic:level=1"))

        monkeypatch.setattr("texsim_server.service.compile_kernels", drop_the_second)
        server.service.warm_collection(name)
        collection = server.service.collections.get(name)
        assert set(collection.snapshot().indexes) == set(collection.features())


def test_a_trained_model_goes_when_its_feature_changes(started, name, monkeypatch):
    with started() as (server, client):
        client.create_collection("vz-neighbourhood:level=0", size=64)
        client.ingest(Item(str(n), IMAGES[n]) for n in range(2))
        shipped = client.extract(query(id="0"))
        client.wait(client.train())
        assert client.extract(query(id="0")) != shipped

    raise_version(monkeypatch, "vz-neighbourhood")
    with started() as (server, client):
        server.service.warm_collection(name)
        client.wait(last_operation(client))
        assert not client.get_collection().features[0].trained
        assert client.extract(query(id="0")) == shipped
        assert client.search(IMAGES[0]).hits[0].distance == 0


def test_text_is_put_in_one_unicode_form_and_nothing_is_lost(started, name):
    oak, beech = "chêne", "hêtre"
    old_oak, old_beech = (unicodedata.normalize("NFD", text) for text in (oak, beech))
    with started() as (server, client):
        client.create_collection("lbp-basic", size=64)
        collection = server.service.collections.get(name)
        put_unchecked(collection, oak, IMAGES[0], {oak: "1", old_oak: "2"})
        put_unchecked(collection, old_oak, IMAGES[1])
        put_unchecked(collection, old_beech, IMAGES[2], {"kind": old_beech})
        put_unchecked(collection, "ash", IMAGES[3])
        collection.follower.catch_up()
        client.create_truth("kinds", labels={oak: "x", "ash": "x", old_oak: "y", old_beech: "y"})
        before = client.evaluate("kinds").results[0].scores
        collection.change_config(lambda config: replace(config, is_normalised=False))

    with started() as (server, client):
        stored = {texture.id: texture.metadata for texture in client.list_textures()}
        assert sorted(stored.pop(oak)[oak]) == ["1", "2"]
        assert stored == {old_oak: {}, beech: {"kind": beech}, "ash": {}}
        assert [client.get_image(id) for id in (oak, old_oak, old_beech)] == IMAGES[:3]
        assert client.evaluate("kinds").results[0].scores == before


def test_a_deletion_whose_caller_gives_up_is_finished_and_spares_a_new_collection(started, name):
    with started() as (server, client):
        client.create_collection("lbp-basic", size=64)
        client.ingest(Item(str(n), IMAGES[n], {"kind": str(n % 2)}) for n in range(4))
        client.create_truth("kinds", metadata_key="kind")
        collections, store = server.service.collections, server.service.store
        scope = collections.get(name).scope
        until(lambda: not store.record_names(SERVER, ABANDONED))
        outer = wanted.set(lambda: False)
        with pytest.raises(Cancelled):
            collections.delete(name)
        wanted.reset(outer)

        client.create_collection("lbp-basic", size=64)
        client.add("new", IMAGES[4])
        until(lambda: not store.record_names(SERVER, ABANDONED))
        assert (store.count(scope), store.record_kinds(scope)) == (0, [])
        assert [hit.id for hit in client.search(IMAGES[0]).hits] == ["new"]
        assert client.get_image("new") == IMAGES[4]


def test_an_interrupted_deletion_holds_up_neither_the_start_nor_the_stop(
    started, name, monkeypatch
):
    with started() as (server, client):
        client.create_collection("lbp-basic", size=64)
        client.add("a", IMAGES[0])
        store, scope = server.service.store, server.service.collections.get(name).scope
        store.put_record(SERVER, ABANDONED, scope, b"")
        server.service.collections.configs.delete(name)

    begun = threading.Event()

    def endless(*_):
        begun.set()
        until(checkpoint)

    with monkeypatch.context() as patch:
        patch.setattr(type(store), "drop_scope", endless)
        with started() as (server, client):
            assert begun.wait(60)
            assert name not in [collection.name for collection in client.list_collections()]
    with started() as (server, client):
        until(lambda: server.service.store.count(scope) == 0)
