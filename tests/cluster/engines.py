"""Real Redis servers for tests, and textures to put in stores."""

import hashlib
import secrets
import shutil
from contextlib import closing, contextmanager
from dataclasses import replace

import pytest

from deploy.local_cluster import admin, redis_cluster, redis_server, wait_until
from texsim_server.backends import redis_store
from texsim_server.stores.protocol import Row, Write, new_key

needs_redis = pytest.mark.skipif(
    not shutil.which("redis-server"), reason="redis-server is not installed"
)


@contextmanager
def redis_nodes(kind, folder):
    """The processes of a "redis" or a "redis-cluster"."""
    if kind == "redis":
        with redis_server(folder / "redis") as node:
            yield [node]
    else:
        with redis_cluster(folder) as nodes:
            yield nodes


def restart(node, *options):
    node.kill()
    node.start(*options).listening()
    wait_until(lambda: not admin(node).info()["loading"])


def store_on(node, folder, options=""):
    return closing(redis_store(f"redis://{node.address}{options}", str(folder / "originals")))


def texture(id, version=0, metadata=None, image=False):
    """The write of a new texture."""
    original = f"image {version} of {id}".encode() if image else None
    digest = hashlib.sha256(original).hexdigest() if image else ""
    size, revision = len(original or b""), secrets.randbits(47)
    row = Row(new_key(id), id, digest, size, metadata or {}, revision=revision)
    return Write(None, row, {"f": b"\0\xff" + f"vector {version} of {id}".encode()}, original)


def textures(count, version=0, **options):
    return [texture(f"t{number:05}", version, **options) for number in range(count)]


def keys_of(writes):
    return [write.new.key for write in writes]


def put(store, *writes):
    """Into the scope "s", over whatever is there."""
    stored = store.rows_by_id("s", [write.id for write in writes])
    return store.write("s", [replace(write, old=stored.get(write.id)) for write in writes])


def delete(store, *ids):
    return store.write("s", [Write(row, None) for row in store.rows_by_id("s", ids).values()])


def original(store, id):
    return store.read("s", [id], [], originals=True)[id].original


def images_in(folder):
    """The contents of the files under the originals, short of the deployment's marker."""
    return sorted(path.read_bytes() for path in (folder / "originals").glob("*/*/*"))
