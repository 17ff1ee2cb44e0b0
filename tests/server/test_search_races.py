"""Writes that land after a search has been accepted, as while its query image is being read."""

import numpy as np
import pytest

from texsim.v1.textures import Condition, SearchOptions
from texsim_client import Item, SuppliedFeature, Unavailable
from texsim_server.collections import search as searching
from texsim_server.collections.queries import Subject

ORIGIN = [Subject([np.float32([0])])]


def put(client, id, place, stock):
    client.ingest([Item(id, None, {"stock": stock}, {"v": [place]})])


@pytest.fixture
def collection(server, client):
    name = client.create_collection(supplied=[SuppliedFeature("v", "euclidean", 1)]).name
    for place in range(1, 6):
        put(client, f"t{place}", place, "some")
    return server.service.collections.get(name)


def test_a_texture_that_the_filter_excludes_is_never_a_hit(client, collection, monkeypatch):
    options = SearchOptions(n=2, where=[Condition("stock", ["none"], negate=True)])
    space = collection.space()
    index = space.index

    def index_after_a_write():
        put(client, "late", 0, "none")
        return index()

    monkeypatch.setattr(space, "index", index_after_a_write)
    (result,) = searching.Search(collection, options).run(ORIGIN)
    assert [hit.id for hit in result.hits] == ["t1", "t2"]


def test_a_replaced_texture_that_still_matches_is_still_a_hit(client, collection):
    search = searching.Search(collection, SearchOptions(n=2, where=[Condition("stock", ["some"])]))
    put(client, "t1", 0.5, "some")
    assert [hit.id for hit in search.run(ORIGIN)[0].hits] == ["t1", "t2"]


def test_a_search_ends_if_its_collection_is_deleted(client, collection, monkeypatch):
    search = searching.Search(collection, SearchOptions(n=2))
    client.delete_collection()
    rounds = iter(range(20))
    monkeypatch.setattr(searching, "checkpoint", lambda: next(rounds))  # fails instead of hanging
    with pytest.raises(Unavailable, match="removed"):
        search.run(ORIGIN)


def test_a_filter_finds_a_texture_that_the_index_has_yet_to_replace(
    client, collection, monkeypatch
):
    monkeypatch.setattr(collection, "publish", lambda: None)
    put(client, "t1", 0.5, "some")
    hits = client.search(vector=[0], n=2, where={"stock": "some"}).hits
    assert [hit.id for hit in hits] == ["t1", "t2"]
