import threading
import time
from concurrent.futures import ThreadPoolExecutor

from texsim_client import Item, SuppliedFeature
from texsim_server.stores.sqlite import store as sqlite


def test_a_search_between_a_commit_and_its_history_finds_the_new_version(client, monkeypatch):
    client.create_collection(supplied=[SuppliedFeature("v", "euclidean", 1)])
    client.ingest([Item("a", vectors={"v": [1]})])
    committed, note = threading.Event(), sqlite._History.note

    def note_late(*arguments):
        committed.set()
        time.sleep(0.5)
        note(*arguments)

    monkeypatch.setattr(sqlite._History, "note", note_late)
    with ThreadPoolExecutor() as threads:
        threads.submit(client.ingest, [Item("a", vectors={"v": [2]})])
        assert committed.wait(60)
        assert [(hit.id, hit.distance) for hit in client.search(vector=[0]).hits] == [("a", 2)]


def test_a_texture_replaced_again_while_the_index_follows_is_never_absent(
    server, client, monkeypatch
):
    client.create_collection(supplied=[SuppliedFeature("v", "euclidean", 1)])
    client.ingest([Item("a", vectors={"v": [1]})])
    collection, store = server.service.collections.get(client.collection), server.service.store
    monkeypatch.setattr(collection, "publish", lambda: None)  # as if the writers were not there yet
    client.ingest([Item("a", vectors={"v": [2]})])
    vectors = store.vectors

    def overtaken(*arguments):
        monkeypatch.setattr(store, "vectors", vectors)
        client.ingest([Item("a", vectors={"v": [3]})])
        return vectors(*arguments)

    monkeypatch.setattr(store, "vectors", overtaken)
    collection.space().catch_up()
    assert [hit.id for hit in client.search(vector=[0]).hits] == ["a"]
