from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

from deploy.local_cluster import dask_scheduler, dask_worker
from tests.cluster.engines import redis_nodes


@pytest.fixture(scope="session")
def dask(tmp_path_factory):
    """A scheduler and two workers. A test that kills one starts it again."""
    folder = tmp_path_factory.mktemp("dask")
    with ExitStack() as running:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=":")
            scheduler = running.enter_context(dask_scheduler(folder / "scheduler"))
            workers = [
                running.enter_context(dask_worker(folder / name, scheduler))
                for name in ("one", "two")
            ]
        yield SimpleNamespace(scheduler=scheduler.listening(), workers=workers)
        for process in (*workers, scheduler):
            process.kill()


@pytest.fixture
def node(tmp_path):
    """A lone Redis of this test's own."""
    with redis_nodes("redis", tmp_path) as (process,):
        yield process
