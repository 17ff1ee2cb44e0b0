"""Floods fire a monitor and growth does not: on swatches, and on synthetic vectors."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from benchmarks.monitors import floods
from tests.server.quality.receiver import statuses
from tests.server.quality.synthetic import matrix_file
from tests.servers import local_server
from texsim_client import Item, SuppliedFeature
from texsim_features import decode

SIZE = 64


@pytest.fixture
def server(tmp_path, receiver):
    with local_server(tmp_path, webhook=receiver.url) as running:
        yield running


@pytest.fixture(scope="module")
def swatches(research_data):
    paths = sorted(research_data.glob("swatches/*/*.jpg"))
    chosen = np.random.default_rng(11).permutation(len(paths))[:400]
    return [Item(f"{paths[n].parent.name}/{paths[n].stem}", decode(paths[n])) for n in chosen]


def fires_once_and_recovers(client, receiver, flood):
    client.ingest(flood)
    monitor = client.run_monitor("main")
    assert monitor.last_check.readings["g@10"] == pytest.approx(monitor.baseline["g@10"], rel=0.03)
    assert monitor.firing, monitor.last_check.readings
    (problem,) = monitor.last_check.problems
    assert problem.startswith("kept-hits")
    client.delete_textures([item.id for item in flood])
    assert not client.run_monitor("main").firing
    assert statuses(receiver) == ["firing", "recovered"]


def test_doubling_the_swatches_fires_nothing_and_a_flood_of_copies_does(client, receiver, swatches):
    judged, unjudged = swatches[:200], swatches[200:]
    client.create_collection(["lbp-basic", "colour"], size=SIZE)
    client.ingest(judged)
    client.create_truth("kinds", folders=True)
    client.create_monitor("main", truth="kinds", feature={"lbp-basic": 1, "colour": 1})
    client.ingest(unjudged)
    assert client.run_monitor("main").last_check.readings["unjudged-hits"] > 0.4
    assert receiver.alerts == []
    random = np.random.default_rng(12)
    originals = enumerate(judged[:80] * 6)
    copies = [Item(f"copy{n}", floods.shifted(item.image, random)) for n, item in originals]
    fires_once_and_recovers(client, receiver, copies)


def as_items(prefix, vectors):
    return [Item(f"{prefix}{n}", vectors={"v": row}) for n, row in enumerate(vectors, 1)]


def watched(client, points, random):
    """People judge by the points, and the ranker sees them with noise. The first 80 are judged."""
    vectors = points + 0.3 * random.normal(size=points.shape)
    client.create_collection(supplied=[SuppliedFeature("v", "euclidean", points.shape[1])])
    client.ingest(as_items("", vectors[:80]))
    distances = cdist(points[:80], points[:80])
    client.create_truth("people", matrix_file(1 - distances / distances.max()))
    assert client.create_monitor("main", truth="people").baseline["kept-hits"] == 1
    return vectors


@pytest.mark.parametrize("dimensions", [2, 4, 32])
def test_tenfold_growth_fires_nothing_in_any_dimension(client, receiver, dimensions):
    random = np.random.default_rng(dimensions)
    vectors = watched(client, random.normal(size=(800, dimensions)), random)
    client.ingest(as_items("new", vectors[80:]))
    assert client.run_monitor("main").last_check.readings["unjudged-hits"] > 0.8
    assert receiver.alerts == []


@pytest.mark.parametrize(
    "flood",
    [
        pytest.param(lambda judged, noise: np.tile(judged, (5, 1)), id="exact copies"),
        pytest.param(lambda judged, noise: np.tile(judged, (5, 1)) + 0.7 * noise, id="far copies"),
        pytest.param(lambda judged, noise: 0.01 * noise[:12], id="a few blanks"),
        pytest.param(lambda judged, noise: 0.2 * noise, id="junk near everything"),
    ],
)
def test_a_flood_fires_once_and_recovers(client, receiver, flood):
    random = np.random.default_rng(13)
    judged = watched(client, random.normal(size=(80, 32)), random)
    added = flood(judged, random.normal(size=(400, 32)))
    fires_once_and_recovers(client, receiver, as_items("junk", added))


def test_varied_junk_that_keeps_apart_from_the_judged_textures_fires(client, receiver, swatches):
    client.create_collection(["look"])
    client.ingest(swatches[:80])
    client.create_truth("kinds", folders=True)
    client.create_monitor("main", truth="kinds")
    random, library = np.random.default_rng(14), [item.image for item in swatches]
    blends = [Item(f"blend{n}", floods.blend(library, random)) for n in range(120)]
    fires_once_and_recovers(client, receiver, blends)


def test_a_mix_is_searched_though_some_textures_lack_a_vector(filled):
    filled.ingest([Item("partial", vectors={"good": np.zeros(4)})])
    monitor = filled.create_monitor("main", truth="people", feature="good@3 poor@1")
    assert monitor.last_check.readings["unjudged-hits"] > 0
    assert not monitor.firing
