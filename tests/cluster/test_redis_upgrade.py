"""From format 1. `tests/trust/test_formats.py` reads the result through a server."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import pytest
import redis

from deploy.local_cluster import admin
from tests.cluster.engines import needs_redis, redis_nodes, store_on
from tests.trust import redis_archive
from tests.trust.make_format import FORMATS
from texsim.errors import Unavailable
from texsim_server.stores.protocol import SERVER
from texsim_server.stores.redis.deployment import FORMAT_KEY
from texsim_server.stores.redis.shards import Shards

pytestmark = needs_redis

FORMAT_1 = FORMATS / "store-1-backup-1" / "redis.zip"


class KilledError(BaseException):
    pass


def contents(node, folder):
    with store_on(node, folder) as store:
        found = {SERVER: records(store, SERVER)}
        for stored in found[SERVER]["collection"].values():
            config = json.loads(stored)
            scope, identities = config["scope"], [each["identity"] for each in config["features"]]
            ids = [row.id for row in store.list_rows(scope, "", 100)]
            found[config["name"]] = store.read(scope, ids, identities, True), records(store, scope)
        return found


def records(store, scope):
    return {
        kind: {name: store.record(scope, kind, name) for name in store.record_names(scope, kind)}
        for kind in store.record_kinds(scope)
    }


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    with redis_nodes("redis", folder) as (node,):
        redis_archive.load(FORMAT_1, node, folder)
        found = contents(node, folder)
    assert [len(found[name][0]) for name in ("images", "study", "twins")] == [12, 12, 3]
    return found


def test_a_kill_after_any_step_loses_nothing(node, tmp_path, expected, monkeypatch):
    write = Shards.write

    def write_until(steps):
        def dying(self, script, scope, arguments):
            if next(steps, None) is None:
                write(self, script, scope, dict(list(arguments.items())[1::2]))
                raise KilledError
            return write(self, script, scope, arguments)

        return dying

    for steps in count():
        admin(node).flushall()
        redis_archive.load(FORMAT_1, node, tmp_path)
        with monkeypatch.context() as patch, suppress(KilledError):
            patch.setattr(Shards, "write", write_until(iter(range(steps))))
            with store_on(node, tmp_path):
                break
        assert contents(node, tmp_path) == expected
    assert steps > 5


@pytest.mark.parametrize("kind", ["redis", "redis-cluster"])
def test_several_servers_may_upgrade_at_once(kind, tmp_path, expected):
    with redis_nodes(kind, tmp_path) as nodes, ThreadPoolExecutor(4) as pool:
        redis_archive.load(FORMAT_1, nodes[0], tmp_path)
        starts = [pool.submit(contents, nodes[0], tmp_path) for _ in range(4)]
        assert [start.result() for start in starts] == [expected] * 4


def test_several_servers_may_found_a_deployment_at_once(node, tmp_path):
    def start():
        with store_on(node, tmp_path) as store:
            return store.lease("first", "anyone", 1)

    with ThreadPoolExecutor(4) as pool:
        assert all(each.result() for each in [pool.submit(start) for _ in range(4)])
    assert len(list((tmp_path / "originals").iterdir())) == 1


def test_a_server_with_the_wrong_originals_does_not_upgrade(node, tmp_path):
    redis_archive.load(FORMAT_1, node, tmp_path)
    with pytest.raises(Unavailable, match="same location"):
        store_on(node, tmp_path / "elsewhere")
    assert admin(node).get(FORMAT_KEY).startswith("1 ")


def test_a_full_redis_is_upgraded(node, tmp_path, expected):
    redis_archive.load(FORMAT_1, node, tmp_path)
    admin(node).config_set("maxmemory", 1)
    assert contents(node, tmp_path) == expected


def test_an_old_server_finds_errors_where_its_data_was(node, tmp_path):
    """Were they simply gone, it would take the deployment for empty, and write to it."""
    redis_archive.load(FORMAT_1, node, tmp_path)
    old = admin(node)
    hashes = old.keys("*:records:*") + old.keys("*:rows")
    with store_on(node, tmp_path):
        for key in hashes:
            with pytest.raises(redis.ResponseError, match="WRONGTYPE"):
                old.hset(key, "name", "value")
    assert {old.type(key) for key in old.keys("texsim:{*")} == {"string"}
