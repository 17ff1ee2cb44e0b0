import base64
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from prometheus_client import generate_latest

from tests.server.quality.receiver import eventually, statuses
from tests.server.quality.synthetic import IDS, SIMILARITY, fill, items, matrix_file
from tests.servers import local_server
from texsim_client import Client, InvalidArgument, NotFound, query
from texsim_server.quality.traffic import WINDOW_SEARCHES
from texsim_server.server import Server
from texsim_server.settings import Settings

RULES = Path(__file__).parents[3] / "deploy" / "prometheus"


@pytest.fixture
def watched(tmp_path, receiver):
    with local_server(tmp_path, webhook=receiver.url) as server, Client(server.address) as client:
        fill(client).create_monitor("main", truth="people")
        yield client


def test_a_change_fires_once_with_no_one_asking_and_undoing_it_recovers(watched, receiver):
    watched.ingest(items(good="poor"))
    eventually(lambda: receiver.alerts)
    assert watched.run_monitor("main").firing
    (alert,) = receiver.alerts
    assert alert["readings"]["g@10"] < alert["baseline"]["g@10"]
    assert "down on its baseline" in alert["text"]
    watched.ingest(items())
    eventually(lambda: len(receiver.alerts) > 1)
    assert not watched.run_monitor("main").firing
    assert statuses(receiver) == ["firing", "recovered"]
    assert [c.alert for c in watched.list_checks("main") if c.alert] == ["firing", "recovered"]


def test_losing_judged_textures_fires(watched):
    watched.delete_textures(IDS[:4])
    assert "present is 0.900, under its minimum of 0.95" in (
        watched.run_monitor("main").last_check.problems
    )


def test_a_threshold_fires_from_the_first_check(watched, receiver):
    monitor = watched.create_monitor("strict", truth="people", minimums={"ndcg@3": 0.9999})
    assert monitor.firing
    assert statuses(receiver) == ["firing"]


def test_a_monitor_that_cannot_run_is_an_alert(watched, receiver):
    watched.delete_truth("people")
    eventually(lambda: receiver.alerts)
    assert "could not run: no ground truth is named 'people'" in receiver.alerts[0]["problems"][0]
    assert watched.run_monitor("main", rebaseline=True).baseline
    watched.create_truth("people", matrix_file(SIMILARITY))
    eventually(lambda: statuses(receiver) == ["firing", "recovered"])


def test_a_new_baseline_accepts_a_drop(watched):
    watched.ingest(items(good="poor"))
    before = watched.run_monitor("main")
    after = watched.run_monitor("main", rebaseline=True)
    assert (before.firing, after.firing) == (True, False)
    assert after.baseline["g@10"] == before.last_check.readings["g@10"]


@pytest.mark.parametrize("status", [500, 302])
def test_a_refused_alert_is_sent_again_in_order(watched, receiver, status):
    receiver.refusals.append(status)
    watched.ingest(items(good="poor"))
    watched.run_monitor("main")
    watched.ingest(items())
    eventually(lambda: len(receiver.alerts) == 2)
    assert (receiver.refusals, statuses(receiver)) == ([], ["firing", "recovered"])


def test_state_history_and_unsent_alerts_survive_restarts(tmp_path, receiver):
    with local_server(tmp_path) as server, Client(server.address) as client:
        fill(client).create_monitor("main", truth="people")
        client.ingest(items(good="poor"))
        assert client.run_monitor("main").undelivered_alerts == 1
        history = list(client.list_checks("main"))
    for _ in range(2):
        with (
            local_server(tmp_path, webhook=receiver.url) as server,
            Client(server.address) as client,
        ):
            eventually(lambda: not client.get_monitor("main").undelivered_alerts)
            assert client.run_monitor("main").firing
            assert list(client.list_checks("main"))[:2] == history[:2]
    assert statuses(receiver) == ["firing"]


def test_a_change_made_with_no_server_running_is_checked_at_the_next_start(tmp_path, receiver):
    for change in (
        lambda client: fill(client).create_monitor("main", truth="people"),
        lambda client: client.ingest(items(good="poor")),
    ):
        with Server(Settings(data=tmp_path, listen="127.0.0.1:0"), on_demand=True) as server:
            change(Client(server.address))
    with local_server(tmp_path, webhook=receiver.url):
        eventually(lambda: statuses(receiver) == ["firing"])


def test_a_firing_monitor_shows_its_present_cause(watched):
    watched.delete_textures(IDS[:3])
    first = watched.run_monitor("main")
    watched.ingest(items(good="poor"))
    later = watched.run_monitor("main")
    assert "present" in str(first.last_check.problems)
    assert "present" not in str(later.last_check.problems)
    assert later.firing_since == first.firing_since is not None
    watched.ingest(items())
    assert watched.run_monitor("main").firing_since is None


def test_a_monitor_scores_a_mix_as_an_evaluation_does(filled):
    mix = {"good": 3, "poor": 1}
    (result,) = filled.evaluate("people", mix).results
    check = filled.create_monitor("main", truth="people", feature=mix).last_check
    assert (check.feature, check.readings["g@10"]) == (result.feature, result.g[10])


def test_a_monitor_follows_the_collections_ranker(watched, receiver):
    watched.wait(watched.update_collection(ranker="poor@9 good@1"))
    eventually(lambda: receiver.alerts)
    assert receiver.alerts[0]["feature"] == watched.get_collection().ranker


@pytest.mark.parametrize(
    ("is_same_feature", "last_score", "fires"),
    [(False, 0.99, False), (False, 0.5, True), (True, 0.99, True)],
)
def test_a_baseline_of_format_1_keeps_its_monitors_state(
    server, filled, is_same_feature, last_score, fires
):
    """Its score of 0.99 is out of reach, which is a drop only if the feature is the same."""
    collection = server.service.collections.get(filled.collection)
    check = {"name": "0", "time": "2027-01-01T00:00:00Z", "feature": "good", "problems": []}
    monitor = {
        "name": "old",
        "watch": {
            "truth": "people",
            "feature": "",
            "minimums": {},
            "max_drop": 0.05,
            "interval_seconds": 60,
        },
        "baseline": {"g@10": 0.99},
        "firing": last_score < 0.9,
        "last_check": check | {"readings": {"g@10": last_score}},
    }
    identity = collection.feature().identity if is_same_feature else "earlier"
    record = {"monitor": monitor, "checked": repr((0, [("good", identity)], "0")), "outbox": []}
    collection.store.put_record(collection.scope, "monitor", "old", json.dumps(record).encode())
    assert [filled.run_monitor("old").firing for _ in range(2)] == [fires, fires]
    filled.ingest(items(good="poor"))
    assert filled.run_monitor("old").firing


def test_a_webhooks_credentials_are_sent_and_never_logged(tmp_path, receiver, caplog):
    caplog.set_level("DEBUG")
    receiver.refusals.append(401)
    url = receiver.url.replace("//", "//ops:s3cret%40x@")
    with local_server(tmp_path, webhook=url) as server, Client(server.address) as client:
        fill(client).create_monitor("main", truth="people", minimums={"g@10": 1})
        eventually(lambda: receiver.alerts)
    assert receiver.credentials == [f"Basic {base64.b64encode(b'ops:s3cret@x').decode()}"]
    assert "did not accept" in caplog.text
    assert "s3cret" not in str([vars(record) for record in caplog.records])


def test_labelled_counters_start_at_zero(server):
    value = server.service.metrics.registry.get_sample_value
    assert value("texsim_ingested_items_total", {"outcome": "failed"}) == 0
    assert value("texsim_calls_total", {"method": "Search", "code": "INTERNAL"}) == 0
    assert value("texsim_call_duration_seconds_count", {"method": "Search"}) == 0


def test_trials_are_watched_by_agreement(filled):
    filled.create_truth("trials", trials=[("1", "2", "3"), ("2", "4", "5")])
    assert set(filled.create_monitor("main", truth="trials").baseline) == {"triplets", "kept-hits"}


def test_a_deleted_monitor_leaves_no_history(filled):
    filled.create_monitor("main")
    filled.run_monitor("main")
    filled.delete_monitor("main")
    assert list(filled.list_monitors()) == []
    assert filled.create_monitor("main").last_check.readings == {"index-recall": 1}
    assert len(list(filled.list_checks("main"))) == 1


@pytest.mark.parametrize(
    ("watch", "error", "cause"),
    [
        ({"truth": "nobody"}, NotFound, "nobody"),
        ({"truth": "people", "minimums": {"gee@10": 0.1}}, InvalidArgument, "not a measure"),
        ({"truth": "people", "minimums": {"g@10": 30}}, InvalidArgument, "above 1"),
        ({"minimums": {"g@10": 0.1}}, InvalidArgument, "without a ground truth"),
        ({"minimums": {"query-drift": 0.1}}, InvalidArgument, "takes a maximum"),
        ({"truth": "people", "maximums": {"g@10": 0.1}}, InvalidArgument, "takes no maximum"),
        ({"maximums": {"empty-results": 5}}, InvalidArgument, "never above 1"),
        ({"maximums": {"copied-hits": 0.1}}, InvalidArgument, "without a ground truth"),
        ({"max_drop": 5}, InvalidArgument, "share"),
        ({"interval_seconds": 0}, InvalidArgument, "a second"),
    ],
)
def test_a_monitor_that_could_never_run_is_refused(filled, watch, error, cause):
    with pytest.raises(error, match=cause):
        filled.create_monitor("main", **watch)
    assert list(filled.list_monitors()) == []


@pytest.mark.skipif(not shutil.which("promtool"), reason="Prometheus's promtool is not installed")
def test_promtool_accepts_the_metrics_and_the_rules(tmp_path, receiver):
    with local_server(tmp_path, webhook=receiver.url) as server, Client(server.address) as client:
        fill(client).create_monitor("main", truth="people")
        client.search_batch([query(id=IDS[0])] * WINDOW_SEARCHES)
        client.run_monitor("main")
        score = client.evaluate("people").results[0].g[10]
        registry = server.service.metrics.registry
        metrics = generate_latest(registry)
        labels = {"collection": "default", "truth": "people", "feature": "good", "measure": "g@10"}
        assert registry.get_sample_value("texsim_evaluation_score", labels) == score
        assert registry.get_sample_value("texsim_textures", {"collection": "default"}) == len(IDS)

    for command in ("check metrics", "check rules alerts.yml", "test rules alerts_test.yml"):
        done = subprocess.run(
            ["promtool", *command.split()], input=metrics, cwd=RULES, capture_output=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
    used = set(re.findall(r"texsim_\w+", (RULES / "alerts.yml").read_text()))
    assert used <= set(re.findall(r"^texsim_\w+", metrics.decode(), re.MULTILINE))
