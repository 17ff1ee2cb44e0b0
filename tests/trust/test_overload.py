import gc
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue

import grpc
import numpy as np
import pytest

from tests.features.image_files import saved
from tests.servers import local_server, pattern, png
from tests.trust.waiting import until
from texsim import wire
from texsim_client import (
    Cancelled,
    Client,
    DeadlineExceeded,
    InvalidArgument,
    Item,
    ResourceExhausted,
    Unavailable,
)
from texsim_client.connection import request
from texsim_client.inputs import query
from texsim_server.quality.judged import Judged

FEATURE = "lbp-basic:level=0"
LARGE = saved(np.tile(pattern(0), (27, 27)), "BMP")  # 2.85 MiB


@pytest.fixture
def small(tmp_path, gate):
    with local_server(tmp_path, max_calls=4, max_request_mib=6, workers=2) as server:
        with Client(server.address) as client:
            client.create_collection(FEATURE, size=64)
        yield server
        gate.open.set()


@pytest.fixture
def threads(small, gate):
    with ThreadPoolExecutor(16) as pool:
        yield pool
        gate.open.set()


@pytest.fixture
def impatient(small):
    with Client(small.address, retry_for=0) as client:
        yield client


def refusals(server, rpc):
    labels = {"method": rpc, "code": "RESOURCE_EXHAUSTED"}
    return server.service.metrics.registry.get_sample_value("texsim_calls_total", labels) or 0


def test_overload_is_refused_while_health_answers_and_the_client_waits_it_out(
    small, gate, threads, impatient
):
    small.warm()
    gate.open.clear()
    held = [threads.submit(impatient.search, pattern(0)) for _ in range(4)]
    until(lambda: small.service.admission.calls == 4)
    flood = [threads.submit(impatient.get_collection) for _ in range(100)]
    assert all(impatient.is_healthy() for _ in range(20))
    assert {type(call.exception()) for call in flood} == {ResourceExhausted}

    with Client(small.address, collection="later", retry_for=120) as patient:
        creating = threads.submit(patient.create_collection, FEATURE)
        until(lambda: refusals(small, "CreateCollection"))
        gate.open.set()
        assert creating.result().name == "later"
    assert [call.result().hits for call in held] == [[]] * 4


def test_long_evaluations_leave_image_searches_their_cores(small, threads, impatient, monkeypatch):
    impatient.ingest(Item(str(n), pattern(n), {"kind": str(n % 2)}) for n in range(4))
    impatient.create_truth("kinds", metadata_key="kind")
    all_running, may_end, scorer = threading.Barrier(3), threading.Event(), Judged.scorer

    def slow_scorer(*arguments):
        all_running.wait(60)
        may_end.wait(60)
        return scorer(*arguments)

    monkeypatch.setattr(Judged, "scorer", slow_scorer)
    evaluations = [threads.submit(impatient.evaluate, "kinds") for _ in range(2)]
    all_running.wait(60)
    try:
        assert impatient.search(pattern(1)).hits[0].id == "1"
        assert not any(evaluation.done() for evaluation in evaluations)
    finally:
        may_end.set()
    assert all(evaluation.result().results for evaluation in evaluations)


def test_calls_that_never_send_a_request_need_a_key_to_take_a_place(tmp_path):
    key, silence = "k" * 16, SimpleQueue()
    with (
        local_server(tmp_path, max_calls=1, write_keys=key) as server,
        grpc.insecure_channel(server.address) as channel,
        Client(server.address, api_key=key, retry_for=0) as client,
    ):
        paths = ["/grpc.health.v1.Health/Check", wire.METHODS["Search"].path] * 6
        calls = [channel.stream_unary(path).future(iter(silence.get, None)) for path in paths]
        assert calls[-1].code().name == "UNAUTHENTICATED"
        assert list(client.list_collections()) == []
        for _ in calls:
            silence.put(None)


def test_large_requests_wait_unread_while_small_ones_go_through(small, gate, threads, impatient):
    admission = small.service.admission
    gate.open.clear()
    searches = [threads.submit(impatient.search, LARGE) for _ in range(3)]
    until(lambda: admission.calls == 3 and len(gate.entered) == 2)
    assert 2 * len(LARGE) < admission.bytes <= 6 * 2**20
    assert impatient.get_collection().texture_count == 0

    undeclared = request("Search", collection="default", query=query(LARGE)).SerializeToString()
    with grpc.insecure_channel(small.address) as channel, pytest.raises(grpc.RpcError) as refusal:
        channel.unary_unary(wire.METHODS["Search"].path)(undeclared)
    assert refusal.value.code().name == "RESOURCE_EXHAUSTED"
    gate.open.set()
    assert [search.result().hits for search in searches] == [[]] * 3
    assert admission.bytes == 0


def test_streams_of_large_images_take_turns(small, gate, threads, impatient):
    def items(name):
        return [Item(f"{name}{n}", image) for n, image in enumerate([pattern(1), LARGE] * 3)]

    gate.open.clear()
    streams = [threads.submit(impatient.ingest, items(name)) for name in "ab"]
    until(lambda: small.service.admission.calls == 2 and len(gate.entered) == 2)
    assert small.service.admission.bytes == 6 * 2**20
    gate.open.set()
    assert not [result for stream in streams for result in stream.result() if result.error]
    until(lambda: small.service.admission.bytes == 0)
    assert impatient.get_collection().texture_count == 12
    assert impatient.get_image("b5") == LARGE


def test_a_call_frees_its_images_however_it_ends(small, impatient):
    def cancelled_ingest():
        outbox = SimpleQueue()
        outbox.put(request("Ingest", collection="default", items=[Item("c", LARGE).load()]))
        stream = impatient._start("Ingest", iter(outbox.get, None))
        next(stream)
        stream.cancel()
        outbox.put(None)

    def calls():
        cancelled_ingest()
        until(lambda: small.service.admission.calls == 0)
        impatient.ingest([Item("damaged", LARGE[:-5000])])
        impatient.ingest([Item("whole", LARGE)])
        with pytest.raises(InvalidArgument):
            impatient.search(LARGE[:-5000])

    def server_bytes():
        parts = [tracemalloc.Filter(True, "*/wire.py")]  # where a request's fields are copied out
        return sum(trace.size for trace in tracemalloc.take_snapshot().filter_traces(parts).traces)

    calls()
    gc.disable()  # a collection may be thousands of large calls away
    tracemalloc.start()
    try:
        calls()
        until(lambda: server_bytes() < len(LARGE) / 2, 20)
    finally:
        tracemalloc.stop()
        gc.enable()


def test_a_deadline_stops_a_batch(small, gate):
    gate.seconds = 0.1  # the server's deadline is a little later than the client's
    gate.open.clear()
    with Client(small.address, timeout=2) as client, pytest.raises(DeadlineExceeded):
        client.search_batch([png(pattern(0))] * 200)
    gate.open.set()
    until(lambda: small.service.admission.calls == 0)
    assert 0 < len(gate.entered) < 50


def test_cancelling_an_ingest_stops_its_extraction_and_stores_nothing(small, gate, impatient):
    gate.open.clear()
    items = [Item(f"t{n}", png(pattern(0))).load() for n in range(200)]
    stream = impatient._start(
        "Ingest", iter([request("Ingest", collection="default", items=items)])
    )
    until(lambda: len(gate.entered) == 2)
    stream.cancel()
    until(lambda: small.service.admission.calls == 0)
    until(lambda: "ingest" not in [thread.name for thread in threading.enumerate()])
    gate.open.set()
    impatient.add("after", pattern(1))  # queues behind whatever is left
    assert (len(gate.entered), impatient.get_collection().texture_count) == (3, 1)


def test_cancelling_an_operation_stops_its_extraction(small, gate, impatient):
    impatient.ingest(Item(f"t{n}", png(pattern(0))) for n in range(60))
    gate.open.clear()
    operation = impatient.update_collection(add="lbp-basic:level=1")
    until(lambda: 1 in gate.entered)
    impatient.cancel_operation(operation.name)
    with pytest.raises(Cancelled):
        impatient.wait(operation)
    gate.open.set()
    impatient.add("after", pattern(1))
    assert gate.entered.count(1) <= 2


def test_the_client_fails_over_from_a_server_that_has_gone(small, tmp_path):
    with local_server(tmp_path / "other") as other:
        gone = other.address
    for call in (Client.get_collection, lambda client: client.add("a", pattern(0))):
        with Client([gone, small.address], retry_for=0) as client:
            assert call(client)
    with Client([gone, small.address], collection="new", retry_for=0) as client:
        assert client.create_collection(FEATURE).name == "new"
    with Client(gone, retry_for=0.2) as client, pytest.raises(Unavailable, match=gone):
        client.get_collection()


def test_only_calls_that_are_safe_to_repeat_are_sent_again():
    received = []

    class LosesEveryAnswer(grpc.GenericRpcHandler):
        def service(self, details):
            if "Health" in details.method:
                return grpc.unary_unary_rpc_method_handler(lambda *_: b"")
            received.append(details.method.rpartition("/")[2])
            return grpc.unary_unary_rpc_method_handler(
                lambda _, context: context.abort(grpc.StatusCode.UNAVAILABLE, "connection reset")
            )

    proxy = grpc.server(ThreadPoolExecutor(1), [LosesEveryAnswer()])
    address = f"127.0.0.1:{proxy.add_insecure_port('127.0.0.1:0')}"
    proxy.start()
    with Client([address, address], retry_for=0) as client:
        for call in (client.get_collection, client.create_collection, client.train):
            with pytest.raises(Unavailable):
                call()
    proxy.stop(0)
    assert received == ["GetCollection", "GetCollection", "CreateCollection", "Train"]
