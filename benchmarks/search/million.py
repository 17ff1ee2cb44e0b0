"""A million rows: latency, memory and restarts."""

import shutil
import time
from pathlib import Path
from typing import Any

import psutil

from benchmarks.search import libraries, served, vectors
from benchmarks.search.measures import Search, race, report, search_of

SMALL, LARGE = 100_000, 1_000_000


def scale() -> None:
    """The index alone at 1,000,000 rows: latency over that at 100,000, and filtered searches."""
    queries = list(vectors.queries())
    seconds = {}
    for count in (SMALL, LARGE):
        rows = vectors.rows(count)
        with libraries.built(rows) as index:
            searches: dict[str, tuple[Search, Any]] = {
                "default": (search_of(index), queries),
                "exact": (search_of(index, exact=True), queries[:25]),
            }
            seconds[count] = race(searches, vectors.nearest(rows))["default"]
            for share in libraries.SHARES if count == LARGE else ():
                kept = vectors.kept(count, share)
                search = search_of(index, only=index.snapshot().select(kept))
                race({f"filter keeps {share:.1%}": (search, queries)}, vectors.nearest(rows, kept))
    report("latency at 1,000,000 rows over that at 100,000", seconds[LARGE] / seconds[SMALL])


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
    queries = vectors.queries()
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
