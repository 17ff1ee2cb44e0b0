"""A million rows: latency, memory and restarts."""

import shutil
import time
from pathlib import Path

import numpy as np
import psutil

from benchmarks.search import crops, served
from benchmarks.search.libraries import search_of
from benchmarks.search.measures import N, race, report

SMALL, LARGE = 100_000, 1_000_000


def scale() -> None:
    """Latency at 1,000,000 rows over that at 100,000."""
    queries = list(np.array(crops.queries("lbp-basic")))
    alone, through_client = {}, {}
    for count in (SMALL, LARGE):
        print(f"  {count:,} rows")
        folder = served.data_folder(count)
        with served.index_in(folder) as index:
            truth = [found.keys for found in index.search(queries, N, exact=True)]
            searches = {
                "index, exact": (search_of(index, exact=True), queries[:25]),
                "index, default": (search_of(index), queries),
            }
            alone[count] = race(searches, truth)["index, default"]
        with served.serving(folder) as (_, client):
            search = served.search_of(client)
            exact = [list(hits) for hits in map(served.search_of(client, True), queries[:50])]
            seconds = race({"client, default": (search, queries)}, exact, time.perf_counter)
            through_client[count] = seconds["client, default"]
    report("index alone, large over small", alone[LARGE] / alone[SMALL])
    report("through the client, large over small", through_client[LARGE] / through_client[SMALL])


def restart() -> None:
    """Time to the first answer at 1,000,000 rows, with and without the saved index; and memory."""
    folder = served.data_folder(LARGE)
    _, small_memory = _start(served.data_folder(SMALL))
    saved, memory = _start(folder)
    print(f"  with the saved index: {saved:.2f} s")
    print(
        f"  bytes a texture, page cache apart: {memory / LARGE:.0f} with the whole process counted"
    )
    print(f"  bytes for each texture more: {(memory - small_memory) / (LARGE - SMALL):.0f}")
    shutil.rmtree(folder / "indexes")
    rebuilt, memory = _start(folder)
    print(f"  without it: {rebuilt:.2f} s, and then {memory / LARGE:.0f} bytes a texture")
    report("restart over rebuild", saved / rebuilt)


def _start(folder: Path) -> tuple[float, int]:
    """Seconds from launching a server to its first answer, and its anonymous memory in use."""
    queries = np.array(crops.queries("lbp-basic"))
    start = time.perf_counter()
    with served.serving(folder) as (process, client):
        search = served.search_of(client)
        search(queries[0])
        seconds = time.perf_counter() - start
        for query in queries:
            search(query)
        memory = psutil.Process(process.pid).memory_info()
        return seconds, memory.rss - memory.shared
