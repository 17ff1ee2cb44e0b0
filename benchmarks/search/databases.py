"""Queries a second from one caller, through each system's own Python client, at equal recall."""

import time
from functools import partial
from typing import Any

import numpy as np

from benchmarks.search import served, vectors
from benchmarks.search.measures import N, Search, quickest, race, recall, report
from texsim_client import query
from texsim_numerics.vectors import Floats

COUNT = 100_000
RECALL_NOISE = 0.001  # how far short of our recall the peer may fall


def peers() -> None:
    """Searches a second on 100,000 rows, over LanceDB tuned to the same recall."""
    rows, queries = vectors.rows(COUNT), list(vectors.queries())
    truth = vectors.nearest(rows)
    print(f"  real rows: {min(vectors.REAL, COUNT):,}")
    with served.serving(served.data_folder(COUNT)) as (_, client):
        ours = served.search_of(client)
        reached = recall([ours(row) for row in queries], truth)
        peer = quickest(_lancedb_ladders(rows), queries, truth, reached - RECALL_NOISE)
        seconds = race({"texsim": (ours, queries), **peer}, truth, time.perf_counter)
        start = time.perf_counter()
        results = client.search_batch([query(vector=row) for row in queries], n=N)
        rate = len(queries) / (time.perf_counter() - start)
    found = [[int(hit.id) for hit in result.hits] for result in results]
    print(f"  texsim, in one batch: {rate:.0f} /s, recall@{N} {recall(found, truth):.4f}")
    report("searches a second over LanceDB's", seconds[next(iter(peer))] / seconds["texsim"])


def lancedb_table(rows: Floats, kind: str) -> Any:
    """A table of the rows and their numbers, with an index of this kind. It stays on disk."""
    import lancedb
    import pyarrow as pa

    database, name = lancedb.connect(vectors.FOLDER / "lancedb"), f"{kind}-{len(rows)}"
    column = pa.FixedSizeListArray.from_arrays(rows.ravel(), rows.shape[1])
    content = pa.table({"id": np.arange(len(rows)), "vector": column})
    table = database.create_table(name, content, exist_ok=True)
    if not table.list_indices():
        config = {
            "IVF_HNSW_SQ": lancedb.index.IvfHnswSq(ef_construction=100),
            "IVF_SQ": lancedb.index.IvfSq(num_partitions=int(len(rows) ** 0.5) // 2),
            "IVF_FLAT": lancedb.index.IvfFlat(num_partitions=int(len(rows) ** 0.5) // 2),
        }[kind]
        table.create_index("vector", config=config)
    return table


def _lancedb_ladders(rows: Floats) -> list[dict[str, Search]]:
    """Three kinds of index, those that quantise with and without re-ranking by full vectors."""
    ladders: list[dict[str, Search]] = []
    for kind, setting, efforts, refinements in (
        ("IVF_HNSW_SQ", "ef", (20, 32, 48, 64, 96, 128, 256), (0, 2)),
        ("IVF_SQ", "nprobes", (6, 8, 12, 16, 24, 32), (2,)),
        ("IVF_FLAT", "nprobes", (6, 8, 12, 16, 24, 32), (0,)),
    ):
        search = partial(_search, lancedb_table(rows, kind), setting)
        for refine in refinements:
            name = f"LanceDB {kind}, refine {refine}, {setting}"
            ladders.append({f"{name} {value}": partial(search, value, refine) for value in efforts})
    return ladders


def _search(table: Any, setting: str, value: int, refine: int, row: Floats) -> Any:
    request = getattr(table.search(row).select(["id", "_distance"]).limit(N), setting)(value)
    return (request.refine_factor(refine) if refine else request).to_arrow()["id"].to_pylist()
