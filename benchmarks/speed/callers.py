"""Where the throughput of one server process ends."""

import multiprocessing
import shutil
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import psutil

from benchmarks.search.served import serving
from benchmarks.speed.files import default_folder
from texsim_client import Client, query

SECONDS = 3
MOST_CALLERS = 8
BATCH = 100


def callers() -> None:
    """Searches by id a second from several processes, to one server and to two."""
    with ExitStack() as stack:
        copy = Path(stack.enter_context(tempfile.TemporaryDirectory()), "copy")
        folders = default_folder(), shutil.copytree(default_folder(), copy)
        servers = [stack.enter_context(serving(folder))[0] for folder in folders]
        pool = stack.enter_context(multiprocessing.get_context("spawn").Pool(MOST_CALLERS))
        pool.map(_singly, [servers[0].address, servers[1].address] * (MOST_CALLERS // 2), 1)
        for count in (1, 2, 4, MOST_CALLERS):
            _measure(f"{count} callers, one server", pool, _singly, count, servers[:1])
        for count in (2, 4):
            _measure(f"{count} callers, two servers", pool, _singly, count, servers)
        _measure(f"2 callers, one server, {BATCH} a batch", pool, _in_batches, 2, servers[:1])


def _measure(
    title: str, pool: Any, caller: Callable[[str], int], count: int, servers: Sequence[Any]
) -> None:
    def processor_seconds() -> float:
        return float(sum(sum(psutil.Process(server.pid).cpu_times()[:2]) for server in servers))

    before = processor_seconds()
    addresses = [server.address for server in islice(cycle(servers), count)]
    searches = sum(pool.map(caller, addresses, 1))
    used = processor_seconds() - before
    print(
        f"  {title:<40}{searches / SECONDS:8.0f} /s; servers used {used / SECONDS:.2f} cores, "
        f"{1000 * used / searches:.2f} ms a search"
    )


def _singly(address: str) -> int:
    with Client(address) as client:
        ids = cycle([texture.id for texture in client.list_textures()])
        return _repeats(lambda: client.search(id=next(ids)))


def _in_batches(address: str) -> int:
    with Client(address) as client:
        queries = [query(id=texture.id) for texture in islice(client.list_textures(), BATCH)]
        return BATCH * _repeats(lambda: client.search_batch(queries))


def _repeats(job: Callable[[], object]) -> int:
    count, end = 0, time.perf_counter() + SECONDS
    while time.perf_counter() < end:
        job()
        count += 1
    return count
