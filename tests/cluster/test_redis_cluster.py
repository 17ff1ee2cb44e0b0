"""A Redis Cluster that changes under the store."""

import signal
from contextlib import contextmanager, suppress

import pytest

from deploy.local_cluster import HOST, admin, is_serving, redis_cluster, redis_node, wait_until
from tests.cluster.engines import keys_of, needs_redis, put, restart, store_on, textures
from texsim.errors import Unavailable

pytestmark = needs_redis

WRITES = textures(1000)
VECTORS = {write.new.key: write.vectors["f"] for write in WRITES}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("cluster")


@pytest.fixture(scope="module")
def nodes(folder):
    with redis_cluster(folder) as running:
        yield running


@pytest.fixture
def store(nodes, folder):
    with store_on(nodes[0], folder, "?protocol=3") as opened:
        put(opened, *WRITES)
        yield opened


def cluster(node, *words):
    return admin(node).execute_command("CLUSTER", *words)


def serves_everything(store):
    with suppress(Unavailable):
        assert all(put(store, *WRITES))
        assert store.vectors("s", "f", keys_of(WRITES)) == VECTORS
        return True
    return False


@contextmanager
def replica_of(primary, nodes, folder):
    with redis_node(folder / "replica", primary) as replica:
        wait_until(lambda: is_serving(replica))
        cluster(replica, "REPLICATE", cluster(primary, "MYID"))
        wait_until(lambda: admin(replica).info().get("master_link_status") == "up")
        wait_until(lambda: all("slave" in cluster(node, "NODES") for node in nodes))
        yield replica


def test_a_collection_is_spread_evenly(nodes, store):
    shares = [sum(map(admin(node).hlen, admin(node).keys("*:s:rows"))) for node in nodes]
    assert sum(shares) == 1000
    assert min(shares) > 280


def test_every_node_must_be_durable(nodes, folder):
    admin(nodes[2]).config_set("appendfsync", "everysec")
    with pytest.raises(Unavailable, match=f"{nodes[2].address} .*appendfsync always"):
        store_on(nodes[0], folder)
    admin(nodes[2]).config_set("appendfsync", "always")


@pytest.mark.parametrize("endpoint", ["unknown-endpoint", "ip"])  # the first names no host
def test_a_shard_is_followed_while_and_after_it_moves(nodes, store, folder, endpoint):
    for node in nodes:
        admin(node).config_set("cluster-preferred-endpoint-type", endpoint)
    source, target = nodes[:2]
    slot = cluster(source, "KEYSLOT", admin(source).keys("*:s:rows")[0])
    cursor = store.cursor("s")
    with store_on(source, folder) as writer:
        cluster(target, "SETSLOT", slot, "IMPORTING", cluster(source, "MYID"))
        cluster(source, "SETSLOT", slot, "MIGRATING", cluster(target, "MYID"))
        for key in cluster(source, "GETKEYSINSLOT", slot, 100):
            admin(source).migrate(HOST, target.port, [key], 0, 5000)
            assert store.vectors("s", "f", keys_of(WRITES)) == VECTORS
            assert store.count("s") == 1000
        for node in (target, source, nodes[2]):
            cluster(node, "SETSLOT", slot, "NODE", cluster(target, "MYID"))
        assert all(writer.write(endpoint, WRITES))
    assert serves_everything(store)
    assert store.changes("s", cursor).ids == {write.id for write in WRITES}


def test_a_killed_node_gives_no_partial_answer(nodes, store):
    nodes[1].kill()
    for call in (store.count, lambda s: list(store.scan(s)), lambda s: store.list_rows(s, "", 10)):
        with pytest.raises(Unavailable):
            call("s")
    restart(nodes[1])
    wait_until(lambda: serves_everything(store))


def test_a_node_that_comes_back_empty_gives_no_partial_answer(nodes, store, folder):
    restart(nodes[1], "--appenddirname", "elsewhere")
    wait_until(lambda: all(map(is_serving, nodes)))
    for call in (store.count, lambda _: store_on(nodes[0], folder)):
        with pytest.raises(Unavailable, match="lost this deployment's data"):
            call("s")
    restart(nodes[1])
    wait_until(lambda: serves_everything(store))


def test_a_failover_loses_no_acknowledged_write(nodes, store, folder, monkeypatch):
    monkeypatch.setattr("texsim_server.stores.redis.shards.WAIT_MILLISECONDS", 300)
    primary = nodes[0]
    with replica_of(primary, nodes, folder) as replica:
        wait_until(lambda: serves_everything(store))
        replica.child.send_signal(signal.SIGSTOP)
        for _ in range(2):  # the second attempt changes nothing, and must wait all the same
            with pytest.raises(Unavailable, match="a failover to it would lose"):
                store.write("late", WRITES)
        assert store.count("s") == 1000
        replica.child.send_signal(signal.SIGCONT)

        admin(replica).config_set("cluster-replica-no-failover", "yes")
        wait_until(lambda: "nofailover" in cluster(primary, "NODES"))
        replica.child.send_signal(signal.SIGSTOP)
        assert serves_everything(store)
        replica.child.send_signal(signal.SIGCONT)
        admin(replica).config_set("cluster-replica-no-failover", "no")
        wait_until(lambda: "nofailover" not in cluster(primary, "NODES"))

        wait_until(lambda: serves_everything(store))
        cursor = store.cursor("s")
        primary.kill()
        cluster(replica, "FAILOVER", "TAKEOVER")
        wait_until(lambda: answers(store))
        assert store.changes("s", cursor).ids == set()
        assert serves_everything(store)


def answers(store):
    with suppress(Unavailable):
        return store.count("s")
    return 0
