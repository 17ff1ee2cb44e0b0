import dataclasses
import json
import threading
import time

import numpy as np
import pytest
from typer.testing import CliRunner

from tests.servers import local_server, pattern, png, texsim
from texsim_cli.main import app
from texsim_client import (
    AlreadyExists,
    Cancelled,
    Client,
    FailedPrecondition,
    InvalidArgument,
    Item,
    NotFound,
    State,
    SuppliedFeature,
    query,
)
from texsim_features import Feature, extract
from texsim_features.codes import basic
from texsim_features.networks.weights import WeightsError


def fill(client, count, features="lbp-basic", size=64):
    client.create_collection(features, size=size)
    results = client.ingest(Item(f"t{n:03}", pattern(n, size)) for n in range(count))
    assert not [result for result in results if result.error]


def names(client):
    return [feature.name for feature in client.get_collection().features]


def test_a_new_collection_has_the_default_features_at_size_1024(client):
    collection = client.create_collection()
    assert names(client) == ["look", "perceptual", "colour"]
    assert (collection.ranker, collection.size, collection.texture_count) == ("look", 1024, 0)
    assert collection in list(client.list_collections())
    assert client.search(pattern(0)).hits == []
    with pytest.raises(AlreadyExists):
        client.create_collection()


def test_a_spec_is_stored_in_its_shortest_form_and_found_by_any(client):
    fill(client, 2, ["LBP-Basic: level = 1", "mrsar:level=multi", "mrsar"])
    assert names(client) == ["lbp-basic:level=1", "mrsar"]
    assert client.search(id="t000", feature="lbp-basic") == client.search(id="t000")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"features": "sdott"}, "did you mean 'sdot'"),
        ({"features": "sdocs:angle=3"}, "no parameter 'angle'"),
        ({"features": "mrsar:level=9"}, "level cannot be '9'"),
        ({"size": 0}, "size must be"),
        ({"supplied": [SuppliedFeature("sdot", "euclidean", 3)]}, "built-in"),
        ({"supplied": [SuppliedFeature("v", "manhattan", 3)]}, "metric"),
        ({"supplied": [SuppliedFeature("v", "euclidean", 0)]}, "length"),
    ],
)
def test_a_bad_collection_is_refused_with_the_cause(client, arguments, cause):
    with pytest.raises(InvalidArgument, match=cause):
        client.create_collection(**arguments)
    with pytest.raises(NotFound):
        client.get_collection()


def test_a_collection_made_again_starts_empty(client):
    fill(client, 3)
    client.delete_collection()
    with pytest.raises(NotFound, match=client.collection):
        client.search(id="t000")
    client.create_collection("lbp-basic", size=64)
    assert client.search(pattern(0)).hits == []


def test_a_feature_added_during_an_ingest_covers_every_texture(client):
    fill(client, 80)
    operation = client.update_collection(add="mrsar")
    client.ingest(Item(f"late{n}", pattern(100 + n)) for n in range(40))
    assert client.wait(operation).state is State.SUCCEEDED
    assert len(client.search(id="t000", feature="mrsar", n=500).hits) == 119
    stored = client.extract(query(id="late7"), feature="mrsar")
    np.testing.assert_allclose(stored, extract(pattern(107), "mrsar", 64), rtol=1e-6)


def test_dropping_a_feature_deletes_its_vectors_but_never_the_last(server, client):
    fill(client, 3, ["lbp-basic", "mrsar"])
    dropped = client.get_collection().features[0].identity
    client.wait(client.update_collection(drop="lbp-basic"))
    assert names(client) == ["mrsar"]
    store, scope = server.service.store, server.service.collections.get(client.collection).scope
    assert store.vectors(scope, dropped, [row.key for row in store.list_rows(scope, "", 100)]) == {}
    with pytest.raises(FailedPrecondition, match="has no feature lbp-basic"):
        client.search(id="t000", feature="lbp-basic")
    target = ["--server", server.address, "--collection", client.collection]
    refused = texsim("search", "--id", "t000", "--feature", "lbp-basic", *target)
    assert "texsim collection update --collection NAME --add lbp-basic" in refused.stderr
    with pytest.raises(InvalidArgument, match="at least one"):
        client.update_collection(drop="mrsar")


def test_a_cancelled_operation_changes_nothing(client):
    fill(client, 150, size=128)
    first = client.update_collection(add="mrsar")
    second = client.update_collection(add="sdot")
    client.cancel_operation(second.name)
    client.wait(first)
    with pytest.raises(Cancelled):
        client.wait(second)
    assert names(client) == ["lbp-basic", "mrsar"]
    assert [each.name for each in client.list_operations()][-2:] == [first.name, second.name]


def test_training_swaps_in_a_dictionary_while_searches_go_on(client):
    fill(client, 12, "sdot:textons=20", size=128)
    before = client.get_collection().features[0]
    answers, done = [], threading.Event()

    def keep_searching():
        while not done.is_set():
            try:
                answers.append(client.search(pattern(3, 128), n=12).hits)
            except Exception as error:
                answers.append(error)
            time.sleep(0.002)

    searcher = threading.Thread(target=keep_searching)
    searcher.start()
    try:
        training = client.wait(client.train()).training
    finally:
        done.set()
        searcher.join()

    after = client.get_collection().features[0]
    assert (training.textures, training.replaced, after.trained) == (12, True, True)
    assert after.identity != before.identity
    # A query from one dictionary against vectors from the other would not be at distance 0.
    for hits in [*answers, client.search(pattern(3, 128), n=12).hits]:
        assert (len(hits), hits[0].id, hits[0].distance) == (12, "t003", 0)


def test_training_needs_a_model_to_fit(client):
    fill(client, 1, ["lbp-basic", "perceptual"])
    with pytest.raises(InvalidArgument, match="no model"):
        client.train("lbp-basic")
    with pytest.raises(InvalidArgument, match="name a ground truth"):
        client.train()


def counting_lbp(monkeypatch, **changes):
    calls, real = [], basic.LBP_BASIC

    def describe(level):
        calls.append(level.index)
        return real.describe(level)

    monkeypatch.setattr(basic, "LBP_BASIC", dataclasses.replace(real, describe=describe, **changes))
    return calls


@pytest.mark.parametrize("keep_indexes", [True, False])
def test_a_restart_loads_vectors_and_extracts_nothing(tmp_path, monkeypatch, keep_indexes):
    with local_server(tmp_path) as server, Client(server.address) as client:
        fill(client, 20)
        client.delete_textures(["t005"])
        before = client.search(id="t000", n=30)
    if not keep_indexes:
        (tmp_path / "indexes").rename(tmp_path / "elsewhere")
    calls = counting_lbp(monkeypatch)
    with local_server(tmp_path) as server, Client(server.address) as client:
        assert client.search(id="t000", n=30) == before
    assert calls == []


def test_a_new_version_of_a_feature_is_extracted_from_the_originals(tmp_path, monkeypatch):
    with local_server(tmp_path) as server, Client(server.address) as client:
        fill(client, 6)
        old = client.get_collection().features[0].identity
    calls = counting_lbp(monkeypatch, version=99)
    with local_server(tmp_path) as server, Client(server.address) as client:
        server.warm()
        (operation,) = client.list_operations()
        client.wait(operation)
        assert client.get_collection().features[0].identity != old
        assert calls.count(0) >= 6
        assert client.search(png(pattern(2))).hits[0].id == "t002"


def test_an_interrupted_operation_resumes_after_a_restart(tmp_path):
    with local_server(tmp_path) as server, Client(server.address) as client:
        fill(client, 200, size=128)
        operation = client.update_collection(add="mrsar")
    with local_server(tmp_path) as server, Client(server.address) as client:
        client.wait(operation)
        assert len(client.search(id="t000", feature="mrsar", n=300).hits) == 199


def test_a_trained_model_survives_a_restart(tmp_path):
    with local_server(tmp_path) as server, Client(server.address) as client:
        fill(client, 4, "sdot:textons=20", size=128)
        client.wait(client.train())
        before = client.search(pattern(9, 128))
    with local_server(tmp_path) as server, Client(server.address) as client:
        assert client.search(pattern(9, 128)) == before


def test_the_catalogue_is_served(client):
    metrics = {info.name: info.metric for info in client.list_features()}
    assert (metrics["sdot"], metrics["mrsar"]) == ("chi-square", "euclidean")


def test_a_feature_whose_weights_cannot_be_had_is_refused_at_once(client, monkeypatch):
    def offline(*_):
        raise WeightsError("supply the weights")

    monkeypatch.setattr(Feature, "extract", offline)
    with pytest.raises(InvalidArgument, match="supply the weights"):
        client.create_collection("perceptual-deep")
    client.create_collection("lbp-basic")
    with pytest.raises(InvalidArgument, match="supply the weights"):
        client.update_collection(add="perceptual-deep")


def test_the_command_sets_the_ranker_and_adds_the_defaults(server, client, monkeypatch):
    monkeypatch.setattr("texsim_server.api.collections.DEFAULT_FEATURES", ("colour",))

    def ranker_after(*arguments):
        target = ["--server", server.address, "--collection", client.collection, "--json"]
        printed = CliRunner().invoke(app, ["collection", *arguments, *target]).stdout
        return json.loads(printed)["collections"][0]["ranker"]

    features = ["--feature", "lbp-basic", "--feature", "mrsar"]
    assert ranker_after("create", *features, "--ranker", "mrsar") == "mrsar"
    assert ranker_after("update", "--ranker", "mrsar lbp-basic@2") == "lbp-basic@2 mrsar@1"
    assert ranker_after("update", "--add-defaults") == "colour"
