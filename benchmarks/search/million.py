"""A million rows: latency, memory and restarts."""

import shutil
import time
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.search import crops, served
from benchmarks.search.libraries import search_of, search_of_snapshot
from benchmarks.search.measures import N, race, recall, report
from texsim_indexes.tuning import ladder

SMALL, LARGE = 100_000, 1_000_000


def scale() -> None:
    """Latency at 1,000,000 rows over that at 100,000."""
    queries = list(np.array(crops.queries("lbp-basic")[:300]))
    small, large = (_latencies(count, queries) for count in (SMALL, LARGE))
    for name in ("index, default", "index, least effort for recall 0.99", "client, default"):
        report(f"{name}: large over small", large[name] / small[name])


def _latencies(count: int, queries: list[Any]) -> dict[str, float]:
    print(f"  {count:,} rows")
    folder = served.data_folder(count)
    with served.index_in(folder) as index:
        truth = [found.keys for found in index.search(queries, N, exact=True)]
        snapshot = index._upkeep.snapshot
        efforts = map(search_of_snapshot, ladder(snapshot, snapshot.effort.usual))
        least = next(search for search in efforts if recall([*map(search, queries)], truth) >= 0.99)
        searches = {
            "index, exact": (search_of(index, exact=True), queries[:25]),
            "index, default": (search_of(index), queries),
            "index, least effort for recall 0.99": (least, queries),
        }
        seconds = race(searches, truth)
    with served.serving(folder) as (_, client):
        exact = [list(hits) for hits in map(served.search_of(client, exact=True), queries[:20])]
        default = (served.search_of(client), queries)
        return seconds | race({"client, default": default}, exact, time.perf_counter)


def restart() -> None:
    """Time to the first answer at 1,000,000 rows, with and without the saved index; and memory."""
    folder = served.data_folder(LARGE)
    _, small_memory = _start(served.data_folder(SMALL))
    saved, memory = _start(folder)
    print(
        f"  bytes a texture, page cache apart: {memory / LARGE:.0f} with the whole process counted"
    )
    print(f"  bytes for each texture more: {(memory - small_memory) / (LARGE - SMALL):.0f}")
    shutil.rmtree(folder / "indexes")
    rebuilt, memory = _start(folder)
    print(f"  that was without the saved index; it then held {memory / LARGE:.0f} bytes a texture")
    report("restart over rebuild", saved / rebuilt)


def _start(folder: Path) -> tuple[float, int]:
    """Seconds from launching a server to its first answer, and its anonymous memory in use."""
    queries = np.array(crops.queries("lbp-basic"))
    start = time.perf_counter()
    with served.serving(folder) as (process, client):
        search = served.search_of(client)
        search(queries[0])
        seconds = time.perf_counter() - start
        used = sum(psutil.Process(process.pid).cpu_times()[:2])
        print(f"  {folder.name}: first answer in {seconds:.2f} s, {used:.2f} s of processor time")
        for query in queries:
            search(query)
        memory = psutil.Process(process.pid).memory_info()
        return seconds, memory.rss - memory.shared
