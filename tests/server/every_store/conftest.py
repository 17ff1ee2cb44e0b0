import secrets
from contextlib import ExitStack, contextmanager

import pytest

from tests.cluster.engines import needs_redis, redis_nodes
from tests.servers import local_server
from texsim_client import Client

ON_REDIS = [pytest.param(kind, marks=needs_redis) for kind in ("redis", "redis-cluster")]


@pytest.fixture(scope="package", params=["sqlite", *ON_REDIS])
def store_settings(request, tmp_path_factory):
    """The settings that put a server on the store."""
    if request.param == "sqlite":
        yield {}
        return
    folder = tmp_path_factory.mktemp("redis")
    with redis_nodes(request.param, folder) as nodes:
        yield {"redis": f"redis://{nodes[0].address}", "originals": str(folder / "originals")}


@pytest.fixture(scope="package")
def servers(store_settings, tmp_path_factory):
    """Two replicas if the store can be shared, else one server twice."""
    with ExitStack() as running:
        started = [
            running.enter_context(local_server(tmp_path_factory.mktemp("data"), **store_settings))
            for _ in range(2 if store_settings else 1)
        ]
        yield started[0], started[-1]


@pytest.fixture
def name():
    return f"c{secrets.token_hex(4)}"


@pytest.fixture
def client(servers, name):
    with Client(servers[0].address, collection=name) as connected:
        yield connected


@pytest.fixture
def other(servers, name):
    """A client of the same collection, on the other replica."""
    with Client(servers[1].address, collection=name) as connected:
        yield connected


@pytest.fixture
def started(store_settings, tmp_path, name):
    """Starts the server on one data folder, and gives it with a client."""

    @contextmanager
    def start(**settings):
        with (
            local_server(tmp_path, **store_settings, **settings) as server,
            Client(server.address, collection=name) as client,
        ):
            yield server, client

    return start
