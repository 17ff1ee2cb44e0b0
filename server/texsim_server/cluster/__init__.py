"""Several machines: a store on Redis and an executor on Dask. Needs the `cluster` extra."""

from importlib.util import find_spec

from texsim_client.errors import FailedPrecondition
from texsim_server.executors import Executor
from texsim_server.stores.protocol import Store


def redis_store(url: str, originals: str) -> Store:
    """`url` names a Redis, or any node of a Redis Cluster; `originals` any fsspec location."""
    _require("--redis", "redis", "fsspec")
    from texsim_server.cluster.store import RedisStore

    return RedisStore(url, originals)


def dask_executor(address: str) -> Executor:
    _require("--dask", "distributed")
    from texsim_server.cluster.executor import DaskExecutor

    return DaskExecutor(address)


def _require(option: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise FailedPrecondition(
            f"{option} needs the cluster extra: in a clone of texsim, run pip install '.[cluster]'"
        )
