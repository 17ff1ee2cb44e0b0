"""Supplied vectors, default rankers and queued updates."""

import threading

import pytest

from tests.servers import pattern, png
from texsim_client import (
    AlreadyExists,
    FailedPrecondition,
    InvalidArgument,
    Item,
    Outcome,
    SuppliedFeature,
    query,
)
from texsim_server.collections.operations import runner

IMAGES = {id: png(pattern(seed)) for seed, id in enumerate("abcd")}
OWN = SuppliedFeature("own", "cosine", 2)


@pytest.fixture
def images(client):
    client.create_collection(["lbp-basic", "colour"], size=64)
    client.ingest(Item(id, image, {"name": id}) for id, image in IMAGES.items())


@pytest.mark.usefixtures("images")
def test_supplied_vectors_are_filled_in_and_changed_without_their_images(client, other):
    client.wait(client.update_collection(add_supplied=[OWN]))
    assert client.add("e", IMAGES["a"]).outcome is Outcome.CREATED
    assert not other.search(vector=[1, 0], feature="own").hits
    for vectors, expected in [([[5, 0], [0, 2]], [0, 1]), ([[-3, 0], [0, 2]], [2, 1])]:
        client.ingest(Item(id, vectors={"own": v}) for id, v in zip("ab", vectors, strict=True))
        hits = sorted(other.search(vector=[1, 0], feature="own").hits, key=lambda hit: hit.id)
        assert [hit.distance for hit in hits] == pytest.approx(expected, abs=1e-6)
    assert other.extract(query(id="a"), feature="own").tolist() == [-3, 0]
    assert (other.get_image("a"), other.get_texture("a").metadata) == (IMAGES["a"], {"name": "a"})
    assert other.search(id="e").hits[0].id == "a"
    assert len(other.search(id="a", feature="own colour").hits) == 4
    with pytest.raises(FailedPrecondition, match="own"):
        other.search(id="c", feature="own")

    client.add("a", IMAGES["a"])
    client.add("b", IMAGES["c"])
    assert [hit.id for hit in other.search(vector=[1, 0], feature="own").hits] == ["a"]
    refused = client.ingest(
        [Item("a", vectors={"own": [0, 0]}), Item("f", vectors={"own": [1, 0]})]
    )
    assert ["zeros" in refused[0].error.message, "image" in refused[1].error.message] == [
        True,
        True,
    ]


@pytest.mark.usefixtures("images")
def test_the_second_of_two_queued_updates_cannot_take_a_supplied_features_name(client, monkeypatch):
    turns, apply_update = threading.Semaphore(0), runner.apply_update

    def in_turn(*arguments):
        assert turns.acquire(timeout=60)
        return apply_update(*arguments)

    monkeypatch.setattr(runner, "apply_update", in_turn)
    first, second = (client.update_collection(add_supplied=[OWN]) for _ in range(2))
    turns.release()
    client.wait(first)
    client.ingest([Item("a", vectors={"own": [1, 0]})])
    turns.release()
    with pytest.raises(AlreadyExists):
        client.wait(second)
    assert client.extract(query(id="a"), feature="own").tolist() == [1, 0]


@pytest.mark.usefixtures("images")
def test_a_mix_can_be_the_default_until_one_of_its_features_is_dropped(client, other):
    assert other.get_collection().ranker == "lbp-basic"
    with pytest.raises(FailedPrecondition, match="has no feature sdot"):
        client.update_collection(ranker="sdot colour")
    client.wait(client.update_collection(ranker={"LBP-basic": 1, "colour": 3}))
    assert other.get_collection().ranker == "colour@3 lbp-basic@1"
    mixed = other.search(id="a", feature={"colour": 3, "lbp-basic": 1})
    assert other.search(id="a") == other.search(id="a", feature="lbp-basic colour@3") == mixed
    assert mixed != other.search(id="a", feature="colour")
    with pytest.raises(InvalidArgument, match="one feature"):
        other.extract(query(id="a"), feature="lbp-basic colour")
    client.wait(client.update_collection(drop="colour"))
    assert other.get_collection().ranker == "lbp-basic"


def test_a_new_collection_takes_a_mix_as_its_features_and_ranker(client):
    made = client.create_collection("lbp-basic@1 colour@2")
    assert [feature.name for feature in made.features] == ["lbp-basic", "colour"]
    assert made.ranker == "colour@2 lbp-basic@1"


def test_one_update_gives_a_collection_the_defaults(client, monkeypatch):
    monkeypatch.setattr("texsim_server.api.collections.DEFAULT_FEATURES", ("colour", "lbp-basic"))
    client.create_collection("lbp-basic", size=64)
    client.ingest(Item(id, image) for id, image in IMAGES.items())
    client.wait(client.update_collection(add_defaults=True))
    assert client.get_collection().ranker == "colour"
    assert client.search(id="a") == client.search(id="a", feature="colour")
