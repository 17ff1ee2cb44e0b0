"""A real server that holds the benchmark's vectors, ingested once through the client."""

import subprocess
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from benchmarks.search import vectors
from benchmarks.search.measures import N, Search
from tests.servers import server_process
from texsim_client import Client, Item, SuppliedFeature
from texsim_indexes import Index


@contextmanager
def serving(folder: Path) -> Iterator[tuple[Any, Client]]:
    """The server's process, and a client of it."""
    with server_process(folder, stderr=subprocess.DEVNULL) as process:
        with Client(process.address) as client:
            yield process, client
        process.terminate()
        process.wait()


def data_folder(count: int) -> Path:
    """A data folder with `count` rows, whose ids are their numbers, and a finished index."""
    folder = vectors.FOLDER / f"texsim-{count}"
    if not folder.exists():
        draft = folder.with_suffix(".new")
        with serving(draft) as (_, client):
            rows = vectors.rows(count)
            client.create_collection(supplied=[SuppliedFeature("v", "euclidean", rows.shape[1])])
            client.ingest(items(rows))
        draft.rename(folder)
    with index_in(folder) as index:
        index.settle()
    return folder


def index_in(folder: Path) -> closing[Index]:
    (rows,) = folder.glob("indexes/**/rows")
    return closing(Index(rows.parent, "euclidean"))


def items(rows: Iterable[Any], first: int = 0) -> Iterator[Item]:
    return (Item(str(number), vectors={"v": row}) for number, row in enumerate(rows, first))


def search_of(client: Client, exact: bool = False) -> Search:
    return lambda query: [int(hit.id) for hit in client.search(vector=query, n=N, exact=exact).hits]
