"""A Redis deployment as one zip file: each key's DUMP, and the files of its originals."""

from contextlib import closing
from urllib.parse import quote, unquote
from zipfile import ZIP_DEFLATED, ZipFile

import redis

from deploy.local_cluster import HOST, admin


def save(node, originals, file):
    with closing(redis.Redis(HOST, node.port)) as source, ZipFile(file, "w", ZIP_DEFLATED) as saved:
        for key in sorted(source.keys()):
            if source.ttl(key) < 0:  # the others are leases
                saved.writestr(f"keys/{quote(key, safe='')}", source.dump(key))
        for path in sorted(originals.rglob("*")):
            if path.is_file():
                saved.write(path, f"originals/{path.relative_to(originals)}")


def load(file, node, folder):
    """Into the lone Redis or the cluster of `node`, and `folder`/originals."""
    kind = redis.RedisCluster if admin(node).info()["cluster_enabled"] else redis.Redis
    with closing(kind(HOST, node.port)) as target, ZipFile(file) as saved:
        keys = target.pipeline(transaction=False)
        for name in saved.namelist():
            if name.startswith("keys/"):
                keys.restore(unquote(name.removeprefix("keys/")), 0, saved.read(name))
            else:
                saved.extract(name, folder)
        keys.execute()
