"""Heads over stored vectors, and undoing. The judges are synthetic."""

import numpy as np
import pytest

from tests.server.every_store.test_upgrades import last_operation, raise_version
from tests.servers import pattern
from texsim_client import FailedPrecondition, InvalidArgument, Item, SuppliedFeature, query
from texsim_features import feature
from texsim_server.collections.collection import Collection

COUNT = 36
TINTS = [(1, 0.6, 0.6), (0.6, 1, 0.6), (0.6, 0.6, 1)]
DICTIONARY = "sdot:level=0,textons=20"


def tinted(number):
    return np.uint8(pattern(number)[..., None] * TINTS[number % 3])


def embedding(number):
    """The class shows in one faint column among loud ones."""
    vector = np.random.default_rng(number).uniform(1, 3, 6)
    vector[0] = 1 + 0.2 * (number % 3)
    return vector


def item(number, image=None, **vectors):
    return Item(str(number), image, {"class": str(number % 3)}, vectors)


def trained(client, ranker="", truth="classes"):
    return client.wait(client.train(ranker, truth=truth)).training


def classes_found(result):
    return {int(hit.metadata["class"]) for hit in result.hits}


def fill_with_images(client):
    client.create_collection("perceptual", size=64)
    client.ingest(item(n, tinted(n)) for n in range(COUNT))
    client.create_truth("classes", metadata_key="class")


def fill_with_vectors(client, metric="euclidean", *others):
    client.create_collection(supplied=[SuppliedFeature("mine", metric, 6), *others])
    client.ingest(item(n, mine=embedding(n)) for n in range(COUNT))
    client.create_truth("classes", metadata_key="class")


def test_a_grey_ranker_learns_colour_and_one_call_undoes_it(client, other):
    fill_with_images(client)
    before, hits = other.get_collection(), other.search(id="0").hits
    training = trained(client)
    assert (training.ranker, training.truth, training.textures) == ("learned", "classes", COUNT)
    assert training.before < 0.5 < 0.9 < training.after
    after = other.get_collection()
    assert after.can_undo
    assert {each.name: list(each.inputs) for each in after.features}["learned"] == [
        "perceptual",
        "colour",
    ]

    client.ingest([item(100, tinted(100))])
    for asked in {"image": tinted(100)}, {"vector": other.extract(query(id="100"))}:
        result = other.search(**asked, n=8)
        assert (result.hits[0].id, classes_found(result)) == ("100", {1})
    assert classes_found(other.search(id="100", n=8)) == {1}
    assert other.compare(query(id="100"), query(tinted(100))) == pytest.approx(0, abs=1e-4)
    with pytest.raises(InvalidArgument, match="name that feature"):
        other.search(vector=other.extract(query(id="0"), feature="perceptual"))

    client.delete_textures(["100"])
    client.wait(client.undo_training())
    assert (other.get_collection(), other.search(id="0").hits) == (before, hits)
    assert [each.kind for each in other.list_operations(other.collection)] == ["train", "undo"]
    with pytest.raises(FailedPrecondition, match="no training to undo"):
        other.undo_training()


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "chi-square"])
def test_supplied_vectors_are_learned_over_with_no_image(client, other, metric):
    fill_with_vectors(client, metric)
    training = trained(client)
    assert training.replaced
    assert training.after > training.before + 0.1
    client.ingest([item(100, mine=embedding(100))])
    (hit,) = other.search(vector=embedding(100), n=1).hits
    assert (hit.id, hit.distance) == ("100", pytest.approx(0, abs=1e-3))
    (result,) = other.evaluate("classes", "learned").results
    assert result.cross_validated
    assert result.g[10] == pytest.approx(training.after, abs=0.005)
    assert not trained(client).replaced


def test_a_mix_is_trained_and_a_vector_that_comes_later_counts(client, other):
    fill_with_vectors(client, "euclidean", SuppliedFeature("extra", "euclidean", 2))
    client.ingest(Item(str(n), None, vectors={"extra": [n % 3, n % 2]}) for n in range(1, COUNT))
    client.wait(client.update_collection(ranker="mine@3 extra@1"))
    assert trained(client, {"mine": 3, "extra": 1}).ranker == "learned"
    assert len(other.search(id="0", n=100).hits) == COUNT - 1

    client.ingest([Item("0", None, vectors={"extra": [0, 0]})])
    client.ingest([item(100, mine=embedding(0), extra=[0, 0])])
    (twin,) = other.search(id="0", n=1).hits
    assert (twin.id, twin.distance) == ("100", pytest.approx(0, abs=1e-3))

    with pytest.raises(InvalidArgument, match="learned is computed from extra"):
        client.update_collection(drop="extra")
    client.wait(client.update_collection(drop="learned"))
    collection = other.get_collection()
    assert (collection.ranker, collection.can_undo) == ("mine@3 extra@1", False)


def test_a_vector_that_comes_while_a_head_is_first_indexed_counts(client, other, monkeypatch):
    fill_with_vectors(client, "euclidean", SuppliedFeature("extra", "euclidean", 2))
    client.ingest(Item(str(n), None, vectors={"extra": [n % 3, n % 2]}) for n in range(1, COUNT))
    change_config = Collection.change_config

    def after_an_ingest(collection, change):
        other.ingest([Item("0", None, vectors={"extra": [0, 0]})])
        change_config(collection, change)

    monkeypatch.setattr(Collection, "change_config", after_an_ingest)
    assert trained(client, {"mine": 3, "extra": 1}).replaced
    client.ingest([item(100, mine=embedding(0), extra=[0, 0])])
    for replica in client, other:
        (twin,) = replica.search(id="0", n=1, feature="learned").hits
        assert (twin.id, twin.distance) == ("100", pytest.approx(0, abs=1e-3))


def test_training_another_ranker_leaves_the_default_alone(client):
    fill_with_vectors(client, "euclidean", SuppliedFeature("extra", "euclidean", 2))
    client.wait(client.update_collection(ranker="extra"))
    training = trained(client, "mine")
    assert (training.feature, training.replaced, training.ranker) == ("learned", True, "extra")
    with pytest.raises(FailedPrecondition, match="has a vector of extra"):
        trained(client)


def test_undoing_a_second_training_brings_back_the_first_and_keeps_later_changes(client, other):
    fill_with_vectors(client)
    trained(client)
    first, hits = client.get_collection().features, client.search(id="0").hits
    client.create_truth("loud", labels={str(n): str(embedding(n)[1] > 2) for n in range(COUNT)})
    assert trained(client, truth="loud").replaced
    assert other.search(id="0").hits != hits
    client.wait(client.update_collection(add_supplied=[SuppliedFeature("extra", "cosine", 2)]))

    client.wait(client.undo_training())
    *restored, extra = other.get_collection().features
    assert (restored, extra.name) == (list(first), "extra")
    assert other.search(id="0").hits == hits


def test_a_dictionary_is_undone_also_for_textures_that_came_since(client, other):
    client.create_collection(DICTIONARY, size=64)
    client.ingest(item(n, pattern(n)) for n in range(2))
    client.wait(client.train())
    first, vector = client.get_collection().features, client.extract(query(pattern(5)))
    client.ingest([item(2, pattern(2))])
    client.wait(client.train())
    client.ingest([item(5, pattern(5))])
    assert other.extract(query(id="5")) != vector

    client.wait(client.undo_training())
    assert other.get_collection().features == first
    assert other.extract(query(id="5")) == vector
    assert other.search(pattern(5)).hits[0].distance == 0


def test_a_head_survives_extracting_again_but_not_a_new_version(started, name, monkeypatch):
    with started() as (server, client):
        fill_with_images(client)
        trained(client)
        old, ids = client.get_collection(), [hit.id for hit in client.search(id="0").hits]

    monkeypatch.setattr(feature, "READING_VERSION", feature.READING_VERSION + 1)
    with started() as (server, client):
        server.service.warm_collection(name)
        client.wait(last_operation(client))
        new = client.get_collection()
        assert (new.ranker, new.can_undo) == ("learned", True)
        assert {f.identity for f in new.features}.isdisjoint(f.identity for f in old.features)
        assert [hit.id for hit in client.search(id="0").hits] == ids

    raise_version(monkeypatch, "colour")
    with started() as (server, client):
        new = client.get_collection()
        assert (new.ranker, new.can_undo) == ("perceptual", False)
        assert [each.name for each in new.features] == ["perceptual", "colour"]
        assert client.search(tinted(0)).hits[0].id == "0"


def test_a_backup_holds_the_head_and_its_undoing(client, tmp_path):
    fill_with_vectors(client)
    untrained = client.search(id="0").hits
    trained(client)
    collection, ids = client.get_collection(), [hit.id for hit in client.search(id="0").hits]
    client.backup(tmp_path / "backup", [client.collection])
    client.delete_collection()
    client.restore(tmp_path / "backup")
    assert client.get_collection() == collection
    assert [hit.id for hit in client.search(id="0").hits] == ids
    client.wait(client.undo_training())
    assert client.search(id="0").hits == untrained
