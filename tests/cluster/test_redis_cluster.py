"""A Redis Cluster that changes under the store."""

from contextlib import suppress

import pytest

from deploy.local_cluster import HOST, admin, is_serving, redis_cluster, redis_node, wait_until
from tests.cluster.engines import keys_of, needs_redis, restart, store_on, textures
from texsim.errors import Unavailable

pytestmark = needs_redis

WRITES = textures(1000)
VECTORS = {write.row.key: write.vectors["f"] for write in WRITES}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("cluster")


@pytest.fixture(scope="module")
def nodes(folder):
    with redis_cluster(folder) as running:
        yield running


@pytest.fixture
def store(nodes, folder):
    with store_on(nodes[0], folder) as opened:
        opened.put_textures("s", WRITES)
        yield opened


def cluster(node, *words):
    return admin(node).execute_command("CLUSTER", *words)


def serves_everything(store):
    with suppress(Unavailable):
        assert store.vectors("s", "f", keys_of(WRITES)) == VECTORS
        assert store.put_textures("s", WRITES) == keys_of(WRITES)
        return True
    return False


def test_a_collection_is_spread_evenly(nodes, store):
    shares = [sum(map(admin(node).hlen, admin(node).keys("*:s:rows"))) for node in nodes]
    assert sum(shares) == 1000
    assert min(shares) > 280


def test_every_node_must_be_durable(nodes, folder):
    admin(nodes[2]).config_set("appendfsync", "everysec")
    with pytest.raises(Unavailable, match=f"{nodes[2].address} .*appendfsync always"):
        store_on(nodes[0], folder)
    admin(nodes[2]).config_set("appendfsync", "always")


def test_a_shard_is_followed_while_and_after_it_moves(nodes, store):
    source, target = nodes[:2]
    slot = cluster(source, "KEYSLOT", admin(source).keys("*:s:rows")[0])
    cursor = store.cursor("s")
    cluster(target, "SETSLOT", slot, "IMPORTING", cluster(source, "MYID"))
    cluster(source, "SETSLOT", slot, "MIGRATING", cluster(target, "MYID"))
    for key in cluster(source, "GETKEYSINSLOT", slot, 100):
        admin(source).migrate(HOST, target.port, [key], 0, 5000)
        assert store.vectors("s", "f", keys_of(WRITES)) == VECTORS
        assert store.count("s") == 1000
    for node in (target, source, nodes[2]):
        cluster(node, "SETSLOT", slot, "NODE", cluster(target, "MYID"))
    assert serves_everything(store)
    assert store.changes("s", cursor).present == {}


def test_a_killed_node_gives_no_partial_answer(nodes, store):
    nodes[1].kill()
    for call in (store.count, store.keys, lambda scope: store.list_rows(scope, "", 10)):
        with pytest.raises(Unavailable):
            call("s")
    restart(nodes[1])
    wait_until(lambda: serves_everything(store))


def test_a_failover_of_the_named_node_is_followed(nodes, store, folder):
    primary, cursor = nodes[0], store.cursor("s")
    with redis_node(folder / "follower", primary) as follower:
        wait_until(lambda: is_serving(follower))
        cluster(follower, "REPLICATE", cluster(primary, "MYID"))
        wait_until(lambda: admin(follower).info().get("master_link_status") == "up")
        wait_until(lambda: all(cluster(follower, "MYID") in cluster(n, "NODES") for n in nodes))
        primary.kill()
        cluster(follower, "FAILOVER", "TAKEOVER")
        wait_until(lambda: serves_everything(store))
        assert store.changes("s", cursor).present == {}
