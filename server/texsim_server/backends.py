"""Opening the store and the executor that the settings name."""

from importlib.util import find_spec

from texsim.errors import FailedPrecondition
from texsim_server.extraction.executors import Executor, LocalExecutor
from texsim_server.stores.protocol import Store


def redis_store(url: str, originals: str) -> Store:
    """`url` names a Redis, or any node of a Redis Cluster; `originals` any fsspec location."""
    _require("--redis", "redis", "fsspec")
    from texsim_server.stores.redis.store import RedisStore

    return RedisStore(url, originals)


def open_executor(dask: str | None, workers: int) -> Executor:
    """A Dask cluster at the address `dask`, or else `workers` threads of this process."""
    if dask is None:
        return LocalExecutor(workers)
    _require("--dask", "distributed")
    from texsim_server.extraction.dask_executor import DaskExecutor

    return DaskExecutor(dask)


def _require(option: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise FailedPrecondition(
            f"{option} needs the cluster extra: in a clone of texsim, run pip install '.[cluster]'"
        )
