"""Several machines: a store on Redis and an executor on Dask. Needs the `cluster` extra."""

from texsim_server.executors import Executor
from texsim_server.stores.protocol import Store


def redis_store(url: str, originals: str) -> Store:
    raise NotImplementedError


def dask_executor(address: str) -> Executor:
    raise NotImplementedError
