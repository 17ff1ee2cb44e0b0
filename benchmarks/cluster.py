"""What Redis and Dask cost, beside the embedded server in the same run.

python -m benchmarks.cluster extraction [FEATURE...]
python -m benchmarks.cluster search [TEXTURES]
python -m benchmarks.cluster changes [TEXTURES]
python -m benchmarks.cluster sizing [TEXTURES]
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import chain, product
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.search import crops
from benchmarks.timing import pertex_images
from deploy import local_cluster as engines
from deploy.local_cluster import Process
from texsim.v1.textures import TextureUpdate
from texsim_client import Client, Item, SuppliedFeature
from texsim_features import Feature, Picture
from texsim_server.backends import open_executor
from texsim_server.extraction.executors import Executor, extract_all, in_order

IMAGES = 80
ROUNDS = 3
VECTORS = "lbp-basic"


def busy_seconds(processes: Iterable[Process]) -> float:
    return sum(sum(psutil.Process(each.child.pid).cpu_times()[:2]) for each in processes)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def extraction(folder: Path, running: ExitStack, *specs: str) -> None:
    start = running.enter_context
    scheduler = start(engines.dask_scheduler(folder / "scheduler"))
    workers = [start(engines.dask_worker(folder / name, scheduler)) for name in ("one", "two")]
    local = start(closing(open_executor(None, 2)))
    dask = start(closing(open_executor(scheduler.listening().address, 2)))
    engines.wait_until(lambda: dask.workers == 2)
    arguments = [(path.read_bytes(), 1024) for path in pertex_images()[:IMAGES]]

    def clocks() -> list[float]:
        own = time.perf_counter(), time.process_time()
        return [*own, busy_seconds([scheduler]), busy_seconds(workers)]

    def measure(executor: Executor, feature: Feature, count: int = IMAGES) -> list[float]:
        """Images a second, then each kind of process's milliseconds an image."""
        before = clocks()
        list(in_order(executor, extract_all, [feature], arguments[:count]))
        wall, *busy = np.subtract(clocks(), before) / count
        return [1 / wall, *(1000 * seconds for seconds in busy)]

    print_row("Feature", "2 threads, images/s", "2 workers", "Share", "Processor, ms an image")
    for feature in map(Feature.parse, specs or ["sdot"]):
        measure(local, feature, 4)
        measure(dask, feature, 12)
        turns = [(measure(local, feature), measure(dask, feature)) for _ in range(ROUNDS)]
        (here, alone, _, _), (there, *shares) = np.median(turns, axis=0)
        costs = "threads {:.1f}; client {:.1f}, scheduler {:.1f}, workers {:.1f}"
        rates = f"{here:.1f}", f"{there:.1f}", f"{there / here:.0%}"
        print_row(feature.spec, *rates, costs.format(alone, *shares))


@dataclass
class Deployment:
    name: str
    nodes: list[Process]
    server: Process
    client: Client


def deploy(
    name: str, folder: Path, running: ExitStack, nodes: list[Process], data: str = "server"
) -> Deployment:
    options: tuple[object, ...] = ("--http", "off")
    if nodes:
        options += ("--redis", f"redis://{nodes[0].address}", "--originals", folder / "originals")
    server = running.enter_context(engines.replica(folder / data, *options)).listening()
    return Deployment(name, nodes, server, running.enter_context(Client(server.address)))


def on_each_store(folder: Path, running: ExitStack) -> list[Deployment]:
    lone = running.enter_context(engines.redis_server(folder / "lone" / "redis"))
    three = running.enter_context(engines.redis_cluster(folder / "three"))
    return [
        deploy("embedded", folder / "embedded", running, []),
        deploy("Redis", folder / "lone", running, [lone]),
        deploy("Redis Cluster", folder / "three", running, three),
    ]


def settle(server: Process) -> None:
    """Wait for the index to finish its work in the background."""
    last = -1.0
    while (now := busy_seconds([server])) - last > 0.05:
        last = now
        time.sleep(3)


def fill(client: Client, metric: str, length: int, rows: Iterable[Any]) -> None:
    client.create_collection(supplied=[SuppliedFeature("v", metric, length)])
    client.ingest(
        Item(f"crops/{number:08}", None, {"class": str(number % 100)}, {"v": row})
        for number, row in enumerate(rows)
    )


def redis_memory(node: Process) -> int:
    memory = engines.admin(node).info("memory")
    return int(memory["used_memory"] - memory["mem_not_counted_for_evict"])


def latencies(
    deployments: list[Deployment], way: str, ask: Callable[[Client, int], object]
) -> None:
    """The deployments take turns, so that all meet the same noise."""
    times = np.zeros((len(deployments), ROUNDS, crops.QUERIES))
    busy = np.zeros((len(deployments), 2))

    def clocks(deployment: Deployment) -> list[float]:
        ours = time.process_time() + busy_seconds([deployment.server])
        return [ours, busy_seconds(deployment.nodes)]

    for turn, (at, deployment) in product(range(ROUNDS), enumerate(deployments)):
        busy[at] -= clocks(deployment)
        for number in range(crops.QUERIES):
            began = time.perf_counter()
            ask(deployment.client, number)
            times[at, turn, number] = 1000 * (time.perf_counter() - began)
        busy[at] += clocks(deployment)
    for deployment, these, seconds in zip(deployments, times, busy, strict=True):
        median, tail = np.percentile(these, [50, 99])
        waits = f"{median:.2f}", f"{tail:.2f}", f"{median / np.median(times[0]):.2f}x"
        costs = "client and server {:.2f}, Redis {:.2f}".format(*1000 * seconds / these.size)
        print_row(way, deployment.name, *waits, costs)


def search(folder: Path, running: ExitStack, textures: str = "100000") -> None:
    queries = crops.queries(VECTORS)
    deployments = on_each_store(folder, running)
    for deployment in deployments:
        rows = chain.from_iterable(crops.blocks(VECTORS, int(textures)))
        fill(deployment.client, "chi-square", len(queries[0]), rows)
        deployment.client.search(vector=queries[0])
        settle(deployment.server)
    print_row("Query", "Store", "Median, ms", "p99, ms", "Ratio", "Processor, ms a search")
    latencies(deployments, "vector", lambda client, n: client.search(vector=queries[n]))
    latencies(deployments, "id", lambda client, n: client.search(id=f"crops/{n * 17:08}"))


def changes(folder: Path, running: ExitStack, textures: str = "200000") -> None:
    """Adding, re-tagging and deleting 1,000 textures, with a filtered search after each."""
    rows = np.random.default_rng(0).normal(size=(int(textures), 8))
    items = [Item(f"new/{n}", None, {"class": "0"}, {"v": rows[n]}) for n in range(1000)]
    steps: list[Callable[[Client], object]] = [
        lambda client: client.ingest(items),
        lambda client: client.update_textures([TextureUpdate(i.id, {"class": "1"}) for i in items]),
        lambda client: client.delete_textures([item.id for item in items]),
    ]

    def milliseconds(client: Client, step: Callable[[Client], object]) -> float:
        began = time.perf_counter()
        step(client)
        client.search(vector=rows[0], where={"class": "0"})
        return 1000 * (time.perf_counter() - began)

    print_row("Store", "Add, ms", "Re-tag", "Delete")
    for deployment in on_each_store(folder, running):
        fill(deployment.client, "euclidean", 8, rows)
        settle(deployment.server)
        turns = [[milliseconds(deployment.client, step) for step in steps] for _ in range(5)]
        add, *others = np.median(turns, axis=0)
        print_row(deployment.name, f"{add:.0f}", *(f"{other / add:.2f}x" for other in others))


def sizing(folder: Path, running: ExitStack, textures: str = "100000") -> None:
    """What a texture costs to keep, on synthetic vectors as long as the default feature's."""
    count, feature = int(textures), Feature.parse("perceptual")
    length = len(feature.extract(Picture.open(pertex_images()[0], 256)))
    node = running.enter_context(engines.redis_server(folder / "redis"))
    first = deploy("Redis", folder, running, [node])
    os.environ["MALLOC_MMAP_THRESHOLD_"] = "65536"  # so that freed arrays do not count as memory
    second = deploy("Redis", folder, running, [node], "second")
    # As in real features, a few directions hold most of the variance.
    rows = np.random.default_rng(0).normal(size=(count, length)) / np.arange(1, length + 1)

    def totals() -> dict[str, float]:
        memory = psutil.Process(second.server.child.pid).memory_info()
        files = second.server.folder.rglob("*")
        return {
            "Redis memory, bytes": redis_memory(node),
            "Redis processor time, µs": 1e6 * busy_seconds([node]),
            "Each replica's memory, bytes": memory.rss - memory.shared,
            "Each replica's disk, bytes": sum(512 * path.stat().st_blocks for path in files),
            "Each replica's processor time, µs": 1e6 * busy_seconds([second.server]),
        }

    # The first collection pays for whatever is loaded only once.
    for name, these in (("warming", rows[:30_000]), ("measured", rows)):
        before = totals()
        first.client.collection = second.client.collection = name
        fill(first.client, feature.metric, length, these)
        second.client.search(vector=rows[0])
        settle(second.server)
    print_row("The vector, bytes", 4 * length)
    for name, total in totals().items():
        print_row(name, f"{(total - before[name]) / count:,.0f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (extraction, search, changes, sizing)}
    if len(sys.argv) < 2 or sys.argv[1] not in parts:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as started:
        parts[sys.argv[1]](Path(scratch), started, *sys.argv[2:])
