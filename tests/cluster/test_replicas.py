"""Whole servers that share a Redis and a Dask cluster."""

import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count, pairwise

import pytest

from deploy.local_cluster import admin, free_port, replica, wait_until
from tests.cluster.engines import images_in, needs_redis, redis_nodes, restart
from tests.servers import local_server, pattern, png
from texsim.v1.operations import State
from texsim.v1.textures import Outcome
from texsim_client import Client, Item, NotFound, Unavailable
from texsim_server.collections.operations.runner import POLL_SECONDS
from texsim_server.quality import scheduler
from texsim_server.quality.traffic import WINDOW_SEARCHES

pytestmark = needs_redis


def sharing(node, folder):
    return {"redis": f"redis://{node.address}", "originals": str(folder / "originals")}


@contextmanager
def replica_client(node, folder, name, **settings):
    with (
        local_server(folder / name, **sharing(node, folder), **settings) as server,
        Client(server.address) as client,
    ):
        yield client


@contextmanager
def embedded_client(folder):
    with local_server(folder) as server, Client(server.address) as client:
        yield client


def replica_process(node, folder, dask):
    options = [f"--{name}={value}" for name, value in sharing(node, folder).items()]
    return replica(folder / "doomed", *options, "--dask", dask, "--http", "off").listening()


def items(numbers, side=64):
    return [Item(f"t{n:04}", png(pattern(n, side)), {"class": str(n % 3)}) for n in numbers]


def ids(result):
    return [hit.id for hit in result.hits]


@pytest.mark.parametrize("kind", ["redis", "redis-cluster"])
def test_a_client_reads_its_writes_on_any_replica(kind, tmp_path):
    with (
        redis_nodes(kind, tmp_path) as nodes,
        replica_client(nodes[0], tmp_path, "one") as one,
        replica_client(nodes[-1], tmp_path, "two") as two,
    ):
        one.create_collection("lbp-basic", size=64)
        for turn, item in enumerate(items(range(12))):
            writer, reader = (one, two) if turn % 2 else (two, one)
            writer.ingest([item])
            assert ids(reader.search(item.image, n=1, where=item.metadata)) == [item.id]
            assert reader.get_image(item.id) == item.image
            if turn % 4 == 0:
                writer.delete_textures([item.id])
                assert item.id not in ids(reader.search(item.image, n=20))
        two.wait(one.update_collection(add="mrsar"))
        assert one.search(id="t0001", feature="mrsar") == two.search(id="t0001", feature="mrsar")
        two.delete_collection()
        with pytest.raises(NotFound):
            one.search(id="t0001")
        assert images_in(tmp_path) == []


def test_a_replica_that_fell_behind_the_stream_resynchronises(node, tmp_path, monkeypatch):
    monkeypatch.setattr("texsim_server.stores.redis.store.LOG_LENGTH", 1)
    with replica_client(node, tmp_path, "one") as one, replica_client(node, tmp_path, "two") as two:
        one.create_collection("lbp-basic", size=64)
        one.ingest(items(range(5)))
        assert len(two.search(pattern(0)).hits) == 5
        for seed in (20, 21, 22):
            one.add("t0000", pattern(seed))
        one.delete_textures(["t0001"])
        found = two.search(pattern(22))
        assert (len(found.hits), found.hits[0].id, found.hits[0].distance) == (4, "t0000", 0)


def test_an_idle_replica_lets_go_of_a_collection_that_another_deleted(node, tmp_path):
    with (
        replica_client(node, tmp_path, "one") as one,
        local_server(tmp_path / "two", **sharing(node, tmp_path)) as two,
    ):
        cache = two.service.settings.data / "replica-indexes"
        one.create_collection("lbp-basic", size=64)
        one.ingest(items(range(5)))
        two.warm()
        assert list(cache.glob("*/*"))
        one.delete_collection()
        wait_until(lambda: not list(cache.glob("*")), 30)


def test_pertex_through_replicas_and_dask_scores_as_embedded(research_data, node, dask, tmp_path):
    pertex = research_data / "pertex"

    def scores(writer, reader):
        writer.create_collection(["lbp-basic", "mrsar"])
        results = writer.ingest(Item(path.stem, path) for path in pertex.glob("images/*.png"))
        assert [result.outcome for result in results] == [Outcome.CREATED] * 334
        writer.create_truth("pertex", pertex / "similarity.csv")
        return {
            result.feature: (result.g, result.m) for result in reader.evaluate("pertex").results
        }

    with (
        embedded_client(tmp_path / "embedded") as embedded,
        replica_client(node, tmp_path, "one", dask=dask.scheduler.address) as one,
        replica_client(node, tmp_path, "two") as two,
    ):
        expected = scores(embedded, embedded)
        assert expected.keys() == {"lbp-basic", "mrsar"}
        assert scores(one, two) == expected


def test_dask_trains_the_same_model_and_fails_a_bad_image_alone(node, dask, tmp_path):
    def trained(writer, reader):
        writer.create_collection("sdot:textons=20", size=128)
        *good, bad = writer.ingest([*items(range(6), 128), Item("bad", png(pattern(0))[:200])])
        assert (len(good), bad.error.code) == (6, "INVALID_ARGUMENT")
        writer.wait(writer.train())
        return reader.get_collection(), reader.search(pattern(9, 128))

    address = dask.scheduler.address
    with (
        embedded_client(tmp_path / "embedded") as embedded,
        replica_client(node, tmp_path, "one", dask=address) as one,
        replica_client(node, tmp_path, "two", dask=address) as two,
    ):
        assert trained(one, two) == trained(embedded, embedded)


def test_killing_each_part_during_ingest_and_search_loses_nothing(node, dask, tmp_path):
    acknowledged, searches, goals, stop = [], [], [0], threading.Event()
    address = dask.scheduler.address

    def keep_ingesting(client):
        for start, end in pairwise(count(0, 5)):
            results = client.ingest(items(range(start, end)))
            assert {result.outcome for result in results} <= {Outcome.CREATED, Outcome.UNCHANGED}
            acknowledged.extend(result.id for result in results)
            # Searches must be able to list everything, however slowly they start.
            wait_until(lambda: len(acknowledged) < goals[-1] + 50 or stop.is_set(), 600)
            if stop.is_set():
                return

    def keep_searching(client):
        while not stop.wait(0.02):
            before = set(acknowledged)
            with suppress(Unavailable):
                found = ids(client.search(pattern(0), n=1000))
                assert len(found) == len(set(found))
                assert before <= set(found)
                searches.append(len(found))

    def carry_on():
        written, searched = len(acknowledged) + 10, len(searches) + 2
        goals.append(written)
        wait_until(
            lambda: (
                (len(acknowledged) >= written and len(searches) >= searched)
                or any(work.done() for work in running)
            )
        )

    with (
        replica_process(node, tmp_path, address) as doomed,
        local_server(tmp_path / "survivor", **sharing(node, tmp_path), dask=address) as survivor,
        Client([doomed.address, survivor.address], retry_for=100) as writer,
        Client([doomed.address, survivor.address], retry_for=0) as reader,
        ThreadPoolExecutor() as pool,
    ):
        writer.create_collection("lbp-basic", size=64)
        running = [pool.submit(keep_ingesting, writer), pool.submit(keep_searching, reader)]
        try:
            carry_on()
            doomed.kill()
            carry_on()
            dask.workers[0].kill()
            dask.workers[0].start()
            carry_on()
            node.kill()
            with (
                pytest.raises(Unavailable, match="Redis"),
                Client(survivor.address, retry_for=0) as c,
            ):
                c.search(pattern(0))
            restart(node)
            carry_on()
        finally:
            stop.set()
        for work in running:
            work.result()
        assert [texture.id for texture in writer.list_textures()] == acknowledged
        assert sorted(ids(writer.search(pattern(0), n=1000))) == acknowledged
        for item in items(range(len(acknowledged))):
            assert writer.get_image(item.id) == item.image


def test_an_operation_stays_with_one_replica_and_moves_when_that_dies(node, tmp_path):
    with replica_client(node, tmp_path, "one") as one:
        one.create_collection("lbp-basic", size=64)
        one.ingest(items(range(10)))
    # This replica waits for a Dask scheduler that never comes, so it cannot finish.
    with replica_process(node, tmp_path, f"127.0.0.1:{free_port()}") as doomed:
        with Client(doomed.address) as client:
            name = client.update_collection(add="mrsar").name
            wait_until(lambda: client.get_operation(name).stage != "waiting")
        doomed.child.send_signal(signal.SIGSTOP)
        (lease,) = admin(node).keys("*lease:operations*")
        assert admin(node).persist(lease)  # so that this test, not the clock, ends it
        with replica_client(node, tmp_path, "one") as one:
            time.sleep(1.5 * POLL_SECONDS)
            assert one.get_operation(name).state is State.RUNNING
            doomed.kill()
            admin(node).pexpire(lease, 100)
            one.wait(one.get_operation(name))
            assert len(one.search(id="t0000", feature="mrsar").hits) == 9


def test_one_replica_at_a_time_runs_a_monitor_and_another_carries_on(node, tmp_path, monkeypatch):
    monkeypatch.setattr(scheduler, "POLL_SECONDS", 0.02)

    def checks_after_a_write(client, number):
        before = len(list(client.list_checks("watch")))
        client.ingest(items([number]))
        wait_until(lambda: len(list(client.list_checks("watch"))) > before)
        time.sleep(20 * scheduler.POLL_SECONDS)
        return len(list(client.list_checks("watch"))) - before

    with replica_client(node, tmp_path, "two") as two:
        with replica_client(node, tmp_path, "one") as one:
            one.create_collection("lbp-basic", size=64)
            one.ingest(items(range(12)))
            one.create_truth("classes", metadata_key="class")
            one.create_monitor("watch", truth="classes")
            assert [checks_after_a_write(two, number) for number in (12, 13)] == [1, 1]
        assert checks_after_a_write(two, 14) == 1


def test_replicas_add_their_searches_together(node, tmp_path):
    with replica_client(node, tmp_path, "one") as one, replica_client(node, tmp_path, "two") as two:
        one.create_collection("lbp-basic", size=64)
        one.ingest(items(range(3)))
        one.create_monitor("watch")
        for _ in range(WINDOW_SEARCHES // 2):
            one.search(id="t0000")
            two.search(id="t0000", where={"class": "none"})
        wait_until(lambda: "empty-results" in one.run_monitor("watch").last_check.readings)
        assert two.get_monitor("watch").last_check.readings["empty-results"] == pytest.approx(0.5)


@pytest.mark.parametrize("kind", ["redis", "redis-cluster"])
def test_a_backup_moves_a_deployment_to_redis_and_back(kind, tmp_path):
    def contents(client):
        textures = list(client.list_textures())
        images = [client.get_image(texture.id) for texture in textures]
        search = client.search(id="t0001", where={"class": "0"})
        history = list(client.list_truths()), list(client.list_evaluations())
        return client.get_collection(), textures, images, search, history

    with (
        redis_nodes(kind, tmp_path) as nodes,
        embedded_client(tmp_path / "before") as before,
        replica_client(nodes[0], tmp_path, "one") as one,
        replica_client(nodes[-1], tmp_path, "two") as two,
        embedded_client(tmp_path / "after") as after,
    ):
        before.create_collection("lbp-basic", size=64)
        before.ingest(items(range(30)))
        before.create_truth("classes", metadata_key="class")
        before.evaluate("classes")
        before.backup(tmp_path / "there")
        assert one.restore(tmp_path / "there") == {"default": 30}
        two.backup(tmp_path / "back")
        after.restore(tmp_path / "back")
        assert contents(before) == contents(two) == contents(after)
