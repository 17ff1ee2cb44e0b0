"""Three ways for a service holding Pertex to get worse, and one that only looks like it."""

from functools import partial

import numpy as np
import pytest
from PIL import Image

from tests.indexes.poor import poorly_trained
from tests.server.quality.receiver import eventually, statuses
from tests.servers import local_server, pattern
from texsim_client import Item

SIZE = 128
REPLACED = 60


@pytest.fixture(scope="module")
def textures(research_data):
    paths = sorted((research_data / "pertex" / "images").glob("*.png"))
    return [Item(path.stem, np.array(Image.open(path).reduce(1024 // SIZE))) for path in paths]


@pytest.fixture
def server(tmp_path, receiver):
    with local_server(tmp_path, webhook=receiver.url) as running:
        yield running


@pytest.fixture
def pertex(client, textures, research_data):
    client.create_collection("lbp-basic", size=SIZE)
    client.ingest(textures)
    client.create_truth("people", research_data / "pertex" / "similarity.csv")
    return client


def fires_once_and_recovers(client, receiver, degrade, mend, cause, **watch):
    assert not client.create_monitor("main", truth="people", **watch).firing
    degrade()
    eventually(lambda: receiver.alerts)
    assert client.run_monitor("main").firing
    assert statuses(receiver) == ["firing"]
    assert cause in receiver.alerts[0]["text"]
    mend()
    eventually(lambda: len(receiver.alerts) > 1)
    assert not client.run_monitor("main").firing
    assert statuses(receiver) == ["firing", "recovered"]


def test_a_worse_ranker(pertex, receiver):
    def swap(new, old):
        return lambda: pertex.wait(pertex.update_collection(add=new, drop=old))

    coarse = "lbp-basic:level=4"
    degrade, mend = swap(coarse, "lbp-basic"), swap("lbp-basic", coarse)
    fires_once_and_recovers(pertex, receiver, degrade, mend, "g@10")


def test_judged_textures_replaced_by_noise(pertex, receiver, textures):
    noise = np.random.default_rng(0).integers(256, size=(REPLACED, SIZE, SIZE), dtype=np.uint8)
    ruined = [Item(item.id, image) for item, image in zip(textures, noise, strict=False)]
    degrade, mend = lambda: pertex.ingest(ruined), lambda: pertex.ingest(textures[:REPLACED])
    fires_once_and_recovers(pertex, receiver, degrade, mend, "g@10")


def test_an_index_with_poor_recall(server, pertex, receiver):
    snapshot = server.service.collections.get(pertex.collection).feature().index.snapshot()
    good, poor = snapshot.searcher, poorly_trained(snapshot.searcher)
    degrade, mend = (partial(setattr, snapshot, "searcher", each) for each in (poor, good))
    fires_once_and_recovers(pertex, receiver, degrade, mend, "index-recall", interval_seconds=1)


def test_unjudged_textures_change_nothing(pertex, receiver):
    before = pertex.evaluate("people").results[0]
    first = pertex.create_monitor("main", truth="people").last_check
    pertex.ingest(Item(f"extra/{seed}", pattern(seed)) for seed in range(1000))
    assert pertex.get_collection().texture_count == 1334
    eventually(lambda: pertex.get_monitor("main").last_check != first)
    readings = pertex.run_monitor("main").last_check.readings
    assert (readings["g@10"], readings["m@10"]) == (first.readings["g@10"], first.readings["m@10"])
    after = pertex.evaluate("people").results[0]
    assert (after.g, after.m) == (before.g, before.m)
    assert receiver.alerts == []
