"""Real Redis servers for tests, and textures to put in stores."""

import hashlib
import shutil
from contextlib import closing, contextmanager

import pytest

from deploy.local_cluster import admin, redis_cluster, redis_server, wait_until
from texsim_server.backends import redis_store
from texsim_server.stores.protocol import Row, Write, key_of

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


def store_on(node, folder):
    return closing(redis_store(f"redis://{node.address}", str(folder / "originals")))


def texture(id, version=0, metadata=None, image=False):
    metadata = metadata or {}
    original = f"image {version} of {id}".encode() if image else None
    digest = hashlib.sha256(original).hexdigest() if image else ""
    key = key_of(id, [repr((version, metadata, image)).encode()])
    vector = b"\0\xff" + f"vector {version} of {id}".encode()
    return Write(Row(key, id, digest, len(original or b""), metadata), original, {"f": vector})


def textures(count, version=0, **options):
    return [texture(f"t{number:05}", version, **options) for number in range(count)]


def keys_of(writes):
    return [write.row.key for write in writes]


def images_in(folder):
    """The contents of the files under the originals, short of the deployment's marker."""
    return sorted(path.read_bytes() for path in (folder / "originals").glob("*/*/*"))
