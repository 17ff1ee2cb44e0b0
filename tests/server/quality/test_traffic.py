"""Monitors that watch searches, with no ground truth."""

from contextlib import contextmanager

import numpy as np
import pytest

from tests.server.quality.receiver import eventually, statuses
from tests.server.quality.synthetic import fill
from tests.servers import local_server
from texsim_client import Client, query
from texsim_features import SparseVector
from texsim_server.quality import recorder, traffic
from texsim_server.quality.moments import Moments, drift, sketch


@pytest.fixture
def server(tmp_path, receiver):
    with local_server(tmp_path, webhook=receiver.url) as running:
        yield running


def send(client, seed, count=traffic.WINDOW_SEARCHES, shift=0, spread=1, **options):
    vectors = shift + spread * np.random.default_rng(seed).normal(size=(count, 4))
    client.search_batch([query(vector=vector) for vector in vectors], **options)


def causes(client, **options):
    problems = client.run_monitor("main", **options).last_check.problems
    return sorted(problem.split()[0] for problem in problems)


@pytest.mark.parametrize(
    ("odd", "cause"),
    [
        ({"where": {"side": "north"}}, "empty-results"),
        ({"spread": 2}, "top-distance"),
        ({"shift": 0.6, "spread": 0.5}, "query-drift"),
    ],
)
def test_odd_traffic_fires_once_and_usual_traffic_recovers(filled, receiver, odd, cause):
    filled.create_monitor("main")
    for seed, options, expected in [(1, {}, []), (2, {}, []), (3, odd, [cause]), (4, {}, [])]:
        send(filled, seed, **options)
        assert causes(filled) == causes(filled) == expected
    assert statuses(receiver) == ["firing", "recovered"]


def test_a_few_visitors_who_each_search_alike_fire_nothing(filled, receiver):
    filled.create_monitor("main")
    random = np.random.default_rng(0)
    for _ in range(12):
        for seed in range(20):
            where = {"side": "north"} if random.random() < 0.1 else None
            send(filled, seed, count=25, shift=random.normal(size=4), spread=0.2, where=where)
        assert causes(filled) == []
    assert receiver.alerts == []


def test_traffic_is_checked_with_no_one_asking(filled, receiver, monkeypatch):
    monkeypatch.setattr(traffic, "WINDOW_SECONDS", 0)
    filled.create_monitor("main", maximums={"empty-results": 0.5})
    send(filled, 1, where={"side": "north"})
    eventually(lambda: receiver.alerts)
    assert receiver.alerts[0]["problems"] == ["empty-results is 1.000, over its maximum of 0.5"]


def test_a_new_baseline_accepts_other_queries_and_a_new_ranker_learns_its_own(filled):
    send(filled, 1)
    filled.create_monitor("main")
    send(filled, 2, shift=3)
    assert causes(filled) == ["query-drift", "top-distance"]
    assert causes(filled, rebaseline=True) == []

    filled.wait(filled.update_collection(ranker="poor"))
    assert "query-drift" not in filled.run_monitor("main").last_check.readings
    send(filled, 3, shift=-3)
    assert causes(filled) == []
    send(filled, 4, shift=3, feature="good")  # not the monitor's ranker
    assert causes(filled) == []
    send(filled, 5, shift=3)
    assert "query-drift" in causes(filled)


def test_a_window_and_a_baseline_outlast_restarts(tmp_path):
    @contextmanager
    def started():
        with local_server(tmp_path) as server, Client(server.address) as client:
            yield client

    with started() as client:
        send(fill(client), 1)
        client.create_monitor("main")
        send(client, 2, count=375, where={"side": "north"})
    with started() as client:
        assert causes(client) == []
        send(client, 3, count=125)
        assert client.run_monitor("main").last_check.readings["empty-results"] == 0.75


def test_traffic_has_metrics_without_a_monitor(tmp_path, monkeypatch):
    monkeypatch.setattr(traffic, "WINDOW_SECONDS", 0)
    monkeypatch.setattr(recorder, "POLL_SECONDS", 0.05)
    with local_server(tmp_path) as server, Client(server.address) as client:

        def metric(name):
            labels = {"collection": "default"}
            return server.service.metrics.registry.get_sample_value(f"texsim_{name}", labels)

        fill(client)
        eventually(lambda: metric("empty_searches_total") == 0)
        send(client, 1)
        eventually(lambda: metric("query_drift") == 0)
        send(client, 2, shift=3)
        send(client, 3, count=5, where={"side": "north"})
        eventually(lambda: metric("empty_searches_total") == 5 and metric("query_drift") > 0.9)
        assert (metric("searches_total"), metric("top_hit_distance_count")) == (1005, 1000)


def test_moments_add_up_to_those_of_all_the_values():
    values = np.random.default_rng(0).normal(size=(30, 3)) + np.arange(30)[:, None]
    added, whole = Moments.of(values[:7]) + Moments.of(values[7:]), Moments.of(values)
    assert added.count == 30
    assert [*added.mean, added.variance] == pytest.approx([*whole.mean, whole.variance])


def test_a_sketch_keeps_the_drift_of_long_vectors():
    first, second, third = np.random.default_rng(0).normal(size=(3, 300, 2000))
    base, same, moved = (
        Moments.of([sketch(row, "euclidean") for row in rows])
        for rows in (first, second, third + 1)
    )
    assert drift(base, same) < 0.05
    assert drift(base, moved) == pytest.approx(0.71, abs=0.1)


def test_a_histogram_has_one_sketch_whether_sparse_or_dense():
    dense = np.random.default_rng(0).poisson(0.1, 100_000).astype(np.float32)
    sparse = SparseVector.from_dense(dense)
    np.testing.assert_allclose(sketch(sparse, "chi-square"), sketch(dense, "chi-square"))
