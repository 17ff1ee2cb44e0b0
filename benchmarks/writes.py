"""What writes, listing and a restart cost in a large collection of tagged textures.

python -m benchmarks.writes [--textures 200000] [--redis]

The vectors are synthetic and small, so that the store's own work shows. The client shares the
server's process. Times are its processor time, which leaves out Redis's own and waits for the disk.
"""

import argparse
import tempfile
import time
import tracemalloc
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from tests.cluster.engines import redis_nodes
from tests.servers import local_server
from texsim_client import Client, Item, Source, SuppliedFeature, TextureUpdate

LENGTH, FEW, REPEATS = 8, 1000, 5


def items(numbers):
    vectors = np.random.default_rng(numbers[0]).random((len(numbers), LENGTH), np.float32)
    for n, vector in zip(numbers, vectors, strict=True):
        metadata = {"kind": "wood", "shelf": str(n % 100), "code": str(n)}
        yield Item(f"t{n}", None, metadata, {"v": vector}, Source("/library", f"t{n}.png", n, n))


def retags(numbers):
    return (TextureUpdate(f"t{n}", {"kind": "stone", "tags": ["a", str(n)]}) for n in numbers)


def seconds(work, *arguments, **options):
    start = time.process_time()
    results = work(*arguments, **options)
    if isinstance(results, list):
        assert not any(result.error for result in results)
    return time.process_time() - start


def few_among_many(client, count):
    """The textures that are re-tagged and deleted are old ones, spread over the collection."""
    times = {"add": [], "re-tag": [], "delete": []}
    for repeat in range(REPEATS):
        new = range(count + repeat * FEW, count + (repeat + 1) * FEW)
        old = range(repeat, count, count // FEW)[:FEW]
        times["add"].append(seconds(client.ingest, items(new)))
        times["re-tag"].append(seconds(client.update_textures, retags(old)))
        times["delete"].append(seconds(client.delete_textures, [f"t{n}" for n in old]))
    adding = np.median(times["add"])
    for job, taken in times.items():
        print(f"{job} {FEW:,}: {np.median(taken):.3f} s, {np.median(taken) / adding:.2f} of adding")


def measure(folder, count, settings):
    with local_server(folder, **settings) as server, Client(server.address) as client:
        client.create_collection(supplied=[SuppliedFeature("v", "euclidean", LENGTH)])
        ingest = seconds(client.ingest, items(range(count)))
        print(f"ingest {count:,}: {ingest:.1f} s")
        few_among_many(client, count)
        present = [int(id[1:]) for id in client.sources()]
        retag = seconds(client.update_textures, retags(present))
        print(f"re-tag all: {retag:.1f} s, {retag / ingest:.2f} of the ingest")
        print(f"list all sources: {seconds(client.sources):.1f} s")
    with local_server(folder, **settings) as server, Client(server.address) as client:
        print(f"first search after a restart: {seconds(client.search, id=f't{count}'):.2f} s")
        for turn, shelf in (("first", "1"), ("next", "2")):
            taken = seconds(client.search, id=f"t{count}", where={"shelf": shelf})
            print(f"{turn} filter on a key: {taken:.3f} s")
    with local_server(folder, **settings) as server:
        tracemalloc.start()
        table = server.service.collections.get("default").snapshot().table
        table.column("shelf")
        held, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        print(f"ids and metadata in memory: {held / len(table):.0f} bytes a texture")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--textures", type=int, default=200_000)
    parser.add_argument("--redis", action="store_true")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        folder, settings = Path(stack.enter_context(tempfile.TemporaryDirectory())), {}
        if arguments.redis:
            (node,) = stack.enter_context(redis_nodes("redis", folder))
            settings = {"redis": f"redis://{node.address}", "originals": str(folder / "originals")}
        measure(folder / "data", arguments.textures, settings)


if __name__ == "__main__":
    main()
