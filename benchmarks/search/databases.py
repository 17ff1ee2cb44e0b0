"""Queries a second from one caller, each system through its own Python client.

Neither peer has chi-square, so they get L2 on square roots, and are asked for ids alone.
"""

import time
from typing import Any

import numpy as np

from benchmarks.search import crops, served
from benchmarks.search.measures import N, Search, race, recall, report
from texsim_client import query

COUNT = 100_000


def peers() -> None:
    """100,000 rows through our client, beside LanceDB and Milvus Lite through theirs."""
    queries = np.array(crops.queries("lbp-basic"))
    others = {"LanceDB IVF_HNSW_SQ": _lancedb(), "Milvus Lite HNSW": _milvus_lite()}
    with served.serving(served.data_folder(COUNT)) as (_, client):
        truth = [list(hits) for hits in map(served.search_of(client, exact=True), queries)]
        searches = {"texsim": served.search_of(client), **others}
        entries = {name: (search, list(queries)) for name, search in searches.items()}
        seconds = race(entries, truth, time.perf_counter)
        start = time.perf_counter()
        results = client.search_batch([query(vector=row) for row in queries], n=N)
        rate = len(queries) / (time.perf_counter() - start)
    found = [[int(hit.id) for hit in result.hits] for result in results]
    print(f"  texsim, in one batch: {rate:.0f} /s, recall@{N} {recall(found, truth):.4f}")
    report("times the faster peer", min(seconds[name] for name in others) / seconds["texsim"])


def _roots() -> Any:
    return np.sqrt(np.concatenate(list(crops.blocks("lbp-basic", COUNT))))


def _lancedb() -> Search:
    import lancedb
    import pyarrow as pa

    folder = crops.CACHE / "lancedb"
    is_new = not folder.exists()
    database = lancedb.connect(folder)
    if is_new:
        vectors = pa.FixedSizeListArray.from_arrays(_roots().ravel(), 1280)
        table = database.create_table("rows", pa.table({"id": np.arange(COUNT), "vector": vectors}))
        table.create_index(metric="l2", index_type="IVF_HNSW_SQ", ef_construction=100)
    table = database.open_table("rows")

    def search(row: Any) -> Any:
        hits = table.search(np.sqrt(row)).select(["id", "_distance"]).limit(N).to_arrow()
        return hits["id"].to_pylist()

    return search


def _milvus_lite() -> Search:
    from pymilvus import DataType, MilvusClient

    # Its server hangs up on the client's default pings during a long index build.
    patient = {"grpc.keepalive_time_ms": 3_600_000}
    client = MilvusClient(str(crops.CACHE / "milvus.db"), grpc_options=patient)
    if not client.has_collection("rows"):
        schema = client.create_schema()
        schema.add_field("id", DataType.INT64, is_primary=True)
        schema.add_field("vector", DataType.FLOAT_VECTOR, dim=1280)
        client.create_collection("rows", schema=schema)
        roots = _roots()
        for first in range(0, COUNT, 2000):
            client.insert(
                "rows", [{"id": i, "vector": roots[i]} for i in range(first, first + 2000)]
            )
        client.flush("rows")
        client.compact("rows")
        settings = client.prepare_index_params()
        settings.add_index("vector", "HNSW", metric_type="L2", M=16, efConstruction=100)
        client.create_index("rows", settings)
    client.load_collection("rows")
    return lambda row: [hit["id"] for hit in client.search("rows", [np.sqrt(row)], limit=N)[0]]
