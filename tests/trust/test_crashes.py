import json
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime

import pytest

from benchmarks.crashes import Vectors, crash_rounds
from tests.servers import local_server, pattern, server_process
from tests.trust.waiting import until
from texsim_client import (
    Client,
    FailedPrecondition,
    Item,
    Outcome,
    State,
    SuppliedFeature,
    TexsimError,
    Unavailable,
)
from texsim_server.collections.operations import runner
from texsim_server.collections.operations.jobs import Job, JobStatus
from texsim_server.collections.operations.updates import Update
from texsim_server.stores.protocol import Row, Write

FEATURE = "lbp-basic:level=0"
VECTORS = [SuppliedFeature("v", "euclidean", 1)]


def test_ten_kills_lose_nothing(tmp_path):
    tally = crash_rounds(tmp_path, rounds=10, seed=0, rows=200)
    assert tally["killed in: ingest"] or tally["killed in: re-tag"]
    assert tally["acknowledged writes"] > 300


def test_the_harness_notices_a_lost_write(client):
    ledger = Vectors(client.collection, 3)
    client.create_collection(supplied=Vectors.features)
    ledger.ingest(client, ["t0", "t1"])
    client.delete_textures(["t1"])
    with pytest.raises(AssertionError, match="t1 is None"):
        ledger.check(client, None)


def test_closing_finishes_the_calls_under_way_and_takes_no_more(tmp_path, gate):
    server = local_server(tmp_path)
    with Client(server.address, retry_for=0) as client, ThreadPoolExecutor() as threads:
        client.create_collection(FEATURE, size=64)
        gate.open.clear()
        adding = threads.submit(client.add, "a", pattern(0))
        searching = threads.submit(client.search, pattern(1))
        until(lambda: len(gate.entered) == 2)
        closing = threads.submit(server.close)
        until(lambda: threads.submit(client.get_collection).exception())
        with pytest.raises(Unavailable):
            client.get_collection()
        gate.open.set()
        assert adding.result().outcome is Outcome.CREATED
        assert searching.result().exact
        closing.result()


def test_sigterm_hands_an_endless_ingest_to_the_next_server(tmp_path):
    with server_process(tmp_path, stderr=subprocess.PIPE) as process:
        with pytest.raises(FailedPrecondition, match="--server"):
            local_server(tmp_path)
        results, successor = [], []

        def items():
            for n in range(10**7):
                yield Item(f"t{n}", vectors={"v": [n]})
                if successor and len(results) > successor[0]:
                    return

        with Client(process.address, retry_for=120) as client, ThreadPoolExecutor() as threads:
            client.create_collection(supplied=VECTORS)
            ingesting = threads.submit(client.ingest, items(), results.append)
            until(lambda: results)
            process.send_signal(signal.SIGTERM)
            assert process.wait(60) == 0
            assert '"draining"' in process.stderr.read()
            successor.append(len(results))
            with local_server(tmp_path, listen=process.address):
                ingesting.result()
                assert [each.id for each in results] == [f"t{n}" for n in range(len(results))]
                # Each was answered by the server that stored it, so none was written twice.
                assert {each.outcome for each in results} == {Outcome.CREATED}
                assert client.get_collection().texture_count == len(results)


def test_an_operation_that_keeps_killing_the_server_fails_visibly(server, client):
    client.create_collection(FEATURE, size=64)
    status = JobStatus("fatal", client.collection, "update", "running", datetime.now(UTC))
    scope = server.service.collections.get(client.collection).scope
    job = Job(status, scope, Update(), attempts=runner.MAX_ATTEMPTS)
    server.service.operations.jobs.create("fatal", job)
    with pytest.raises(TexsimError, match="died 3 times"):
        client.wait(job.describe())


def test_an_outage_of_the_store_is_not_counted_as_a_death(server, client, monkeypatch):
    store, outages = server.service.store, []
    swap = store.swap_record

    def attempts(job):
        return json.loads(job)["attempts"]

    def unreliable(scope, kind, name, old, new):
        """Takes the start of an operation, and then is away for the rest of each attempt."""
        is_change = kind == "operation" and old is not None
        if is_change and len(outages) < 10 and attempts(new) <= attempts(old):
            outages.append(name)
            raise Unavailable("the store is away")
        return swap(scope, kind, name, old, new)

    client.create_collection(FEATURE, size=64)
    monkeypatch.setattr(runner, "POLL_SECONDS", 0.01)
    monkeypatch.setattr(store, "swap_record", unreliable)
    assert client.wait(client.update_collection(add="lbp-basic:level=1")).state is State.SUCCEEDED
    assert len(outages) == 10


def test_a_start_clears_what_a_killed_restore_left(tmp_path):
    with local_server(tmp_path) as server:
        with suppress(Unavailable), server.service.collections.draft() as scope:
            server.service.store.write(scope, [Write(None, Row(1, "a", "", 0, {}))])
            raise Unavailable  # which, like a kill, leaves the draft in the store
        assert server.service.store.count(scope) == 1
    with local_server(tmp_path) as server:
        until(lambda: server.service.store.count(scope) == 0)
