"""What a server does with collections that an earlier version, or a crash, left behind."""

import hashlib
import threading
import unicodedata
from contextlib import contextmanager
from dataclasses import replace

import pytest

from tests.servers import local_server, pattern, png
from tests.trust.waiting import until
from texsim_client import Client, FailedPrecondition, Item, query
from texsim_features import registry
from texsim_server.collections import originals
from texsim_server.collections.registry import ABANDONED
from texsim_server.serving.cancellation import checkpoint
from texsim_server.stores.protocol import SERVER, Row, Write, new_key

IMAGES = [png(pattern(seed)) for seed in range(6)]


@pytest.fixture
def started(store_settings, tmp_path, name):
    """Starts the server on one data folder, and gives it with a client."""

    @contextmanager
    def start():
        with (
            local_server(tmp_path, **store_settings) as server,
            Client(server.address, collection=name) as client,
        ):
            yield server, client

    return start


def put_unchecked(collection, id, image, metadata=None):
    row = Row(new_key(id), id, hashlib.sha256(image).hexdigest(), len(image), metadata or {})
    collection.store.write(collection.scope, [Write(None, row, {}, image)])


def raise_version(monkeypatch, name):
    find = registry.find
    newer = replace(find(name), version=find(name).version + 1)
    monkeypatch.setattr(registry, "find", lambda wanted: newer if wanted == name else find(wanted))


def last_operation(client):
    return [each for each in client.list_operations() if each.collection == client.collection][-1]


def test_extracting_again_blocks_no_write_and_survives_a_bad_original(started, name, monkeypatch):
    with started() as (server, client):
        (old,) = client.create_collection("lbp-basic", size=64).features
        client.ingest(Item(str(n), IMAGES[n]) for n in range(4))
        put_unchecked(server.service.collections.get(name), "broken", b"no decoder reads this")

    raise_version(monkeypatch, "lbp-basic")
    begun, allowed, in_order = threading.Event(), threading.Event(), originals.in_order

    def held_back(*arguments):
        if not begun.is_set():
            begun.set()
            assert allowed.wait(60)
        return in_order(*arguments)

    monkeypatch.setattr(originals, "in_order", held_back)
    with started() as (server, client):
        server.service.warm_collection(name)
        assert begun.wait(60)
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
        before = client.evaluate("kinds").results
        collection.change_config(lambda config: replace(config, is_normalised=False))

    with started() as (server, client):
        stored = {texture.id: texture.metadata for texture in client.list_textures()}
        assert sorted(stored.pop(oak)[oak]) == ["1", "2"]
        assert stored == {old_oak: {}, beech: {"kind": beech}, "ash": {}}
        assert [client.get_image(id) for id in (oak, old_oak, old_beech)] == IMAGES[:3]
        assert client.evaluate("kinds").results == before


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
