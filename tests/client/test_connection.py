import socket
import threading
from contextlib import closing, contextmanager, suppress
from queue import SimpleQueue
from select import select

import grpc
import pytest

from tests.servers import local_server
from tests.trust.waiting import until
from texsim import wire
from texsim_client import Client, Unavailable
from texsim_server.rpc import listener


class Cable:
    """Carries one connection to a server, until it is unplugged or cut."""

    def __init__(self, address):
        host, port = address.split(":")
        self._listening = socket.create_server(("127.0.0.1", 0))
        self._server = socket.create_connection((host, int(port)))
        self.address = f"127.0.0.1:{self._listening.getsockname()[1]}"
        self.is_unplugged = False  # both ends stay open, and hear nothing
        self.cut_at = None  # bytes from the server that close both ends
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._carry, daemon=True)
        self._thread.start()

    def _carry(self):
        with (
            self._listening,
            self._listening.accept()[0] as client,
            self._server,
            suppress(OSError),
        ):
            other = {client: self._server, self._server: client}
            while not self._done.is_set():
                for end in select([] if self.is_unplugged else list(other), [], [], 0.02)[0]:
                    data = end.recv(2**16)
                    if not data or (end is self._server and self.cut_at and self.cut_at in data):
                        return
                    other[end].sendall(data)

    def close(self):
        self._done.set()
        self._thread.join()


@contextmanager
def unused_address():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved.getsockname()[1]}"


def test_a_change_that_reached_no_server_goes_to_the_next(server):
    with unused_address() as away, Client([away, server.address], collection="moved") as client:
        assert client.create_collection("lbp-basic").name == "moved"


def test_a_change_whose_reply_is_lost_is_not_repeated(server):
    with closing(Cable(server.address)) as cable:
        cable.cut_at = b"made-once"
        with Client([cable.address, server.address], collection="made-once") as client:
            with pytest.raises(Unavailable):  # a repeat would give AlreadyExists
                client.create_collection("lbp-basic")
            assert client.get_collection().name == "made-once"


@contextmanager
def idle_ingest(address):
    requests = SimpleQueue()
    with grpc.insecure_channel(address) as channel:
        ingest = channel.stream_stream(wire.METHODS["Ingest"].path)
        call = ingest(iter(requests.get, None), wait_for_ready=True)
        try:
            yield call
        finally:
            requests.put(None)


def test_a_change_that_a_busy_server_refused_goes_to_the_next(server, tmp_path):
    with local_server(tmp_path, max_calls=1) as busy, idle_ingest(busy.address):
        until(lambda: busy.service.admission.calls)
        with Client([busy.address, server.address], collection="spilled") as client:
            assert client.create_collection("lbp-basic").name == "spilled"


def test_a_client_that_vanishes_mid_ingest_frees_its_place(tmp_path, monkeypatch):
    # Longer than a pause of this process, in which the cable carries no ping.
    monkeypatch.setattr(listener, "KEEPALIVE_SECONDS", 6)
    with (
        local_server(tmp_path) as server,
        closing(Cable(server.address)) as cable,
        idle_ingest(cable.address),
        idle_ingest(server.address) as patient,
    ):
        until(lambda: server.service.admission.calls == 2)
        cable.is_unplugged = True
        until(lambda: server.service.admission.calls == 1)
        assert patient.is_active()
