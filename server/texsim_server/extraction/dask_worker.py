"""What runs on a Dask worker."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from distributed import Status, Worker, WorkerPlugin, get_worker

from texsim.errors import Unavailable
from texsim_features import Feature
from texsim_server.extraction.executors import use_one_thread_a_task
from texsim_server.stores.vectors import pack_model, unpack_model

# A feature without its model: spec, identity, and the name of any plugin that holds the model.
Reference = tuple[str, str, str]


class FittedModel(WorkerPlugin):  # type: ignore[misc]
    """The scheduler hands a plugin to each worker once, and to each that joins later."""

    idempotent = True

    def __init__(self, feature: Feature) -> None:
        self.name = reference_to(feature)[2]
        self.packed = pack_model(feature.fitted or {})


class NeverPause(WorkerPlugin):  # type: ignore[misc]
    """Dask pauses a worker that nears its memory limit, until its stored results are spilled.

    Ours stores none, and holds compiled code and networks instead, so it would never resume.
    """

    name = "texsim-never-pause"
    idempotent = True

    def setup(self, worker: Worker) -> None:
        worker.memory_manager.memory_pause_fraction = False
        if worker.status == Status.paused:
            worker.status = Status.running


def reference_to(feature: Feature) -> Reference:
    plugin = "" if feature.fitted is None else f"texsim-model-{feature.identity}"
    return feature.spec, feature.identity, plugin


def run(task: Callable[..., Any], references: Sequence[Reference], *arguments: Any) -> Any:
    return task([_feature(*reference) for reference in references], *arguments)


@lru_cache(1024)
def _feature(spec: str, identity: str, plugin: str) -> Feature:
    feature = Feature.parse(spec)
    if plugin:
        if plugin not in get_worker().plugins:
            raise Unavailable(f"the model of {spec} has not reached a Dask worker yet")
        feature = feature.with_model(unpack_model(get_worker().plugins[plugin].packed))
    if feature.identity != identity:
        raise Unavailable(f"a Dask worker has another version of {spec}: give it the same texsim")
    use_one_thread_a_task()
    return feature
