"""Search latency while another process ingests as fast as it can."""

import multiprocessing
import shutil
import tempfile
import time
from itertools import count, cycle, takewhile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.search import served, vectors
from benchmarks.search.measures import Search, report
from benchmarks.timing import pertex_images
from texsim_client import Client, Item

COUNT = 100_000
SECONDS = 6


def ingest() -> None:
    """Search p99 at 100,000 rows beside a flat-out ingest, over p99 when idle."""
    with tempfile.TemporaryDirectory(dir=vectors.FOLDER) as copy:
        folder = shutil.copytree(served.data_folder(COUNT), Path(copy, "data"))
        with served.serving(folder) as (process, client):
            search = served.search_of(client)
            for query in vectors.queries():
                search(query)
            idle = _p99("idle", search, SECONDS)
            for kind in ("images", "vectors"):
                busy = _beside_ingest(kind, process.address, search)
                report(f"p99 beside {kind} over p99 when idle", busy / idle)


def _beside_ingest(kind: str, address: str, search: Search) -> float:
    context = multiprocessing.get_context("spawn")
    flowing, stop = context.Event(), context.Event()
    writer = context.Process(target=_write, args=(kind, address, flowing, stop))
    writer.start()
    flowing.wait()
    p99 = _p99(f"beside {kind}", search, SECONDS)
    stop.set()
    writer.join()
    return p99


def _write(kind: str, address: str, flowing: Any, stop: Any) -> None:
    """Vectors go into the collection being searched; images, into another with lbp-basic."""
    with Client(address, collection="default" if kind == "vectors" else "images") as client:
        if kind == "vectors":
            rows = vectors.rows(4 * COUNT)[COUNT:]
            items = served.items(rows, COUNT)
        else:
            client.create_collection(features=["lbp-basic"])
            items = map(Item, map(str, count()), cycle(pertex_images()))
        start = time.perf_counter()
        done = client.ingest(takewhile(lambda _: not stop.is_set(), items), lambda _: flowing.set())
        print(f"  ingested {len(done) / (time.perf_counter() - start):,.0f} {kind} a second")


def _p99(name: str, search: Search, seconds: float) -> float:
    latencies, end = [], time.perf_counter() + seconds
    queries = cycle(vectors.queries())
    while (start := time.perf_counter()) < end:
        search(next(queries))
        latencies.append(time.perf_counter() - start)
    median, p99 = 1000 * np.percentile(latencies, [50, 99])
    print(f"  {name}: median {median:.2f} ms, p99 {p99:.2f} ms, {len(latencies):,} searches")
    return float(p99)
