"""Filtered and grouped searches, catalogues and duplicates, all through the client."""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations, cycle, product
from pathlib import Path
from typing import Any

import faiss
import numpy as np
import psutil

from benchmarks import planting
from benchmarks.search import served, vectors
from benchmarks.search.measures import N, Search, quickest, race, report
from texsim_client import Client, Item, SuppliedFeature
from texsim_numerics.vectors import Floats

SHARES = (0.001, 0.1, 0.5)
CENTS = 100_000  # prices are spread evenly below this
TIMED_QUERIES = 200


def filters(count: int = 1_000_000) -> None:
    """Searches with a price range or in groups, over the plain one; and LanceDB's."""
    rows, queries = vectors.rows(count), list(vectors.queries())
    columns = _columns(rows)
    with served.serving(_data_folder(rows, columns)) as (_, client):
        race({"plain": (_search(client), queries)}, vectors.nearest(rows), time.perf_counter)

        def compare(name: str, search: Search, right: Any) -> None:
            race({name: (search, queries)}, right, time.perf_counter)
            report("over the plain search", _ratio(search, _search(client), queries))

        for key in ("product", "family"):
            search = _search(client, group_by=key)
            compare(f"grouped by {key}", search, _nearest_groups(rows, columns[key]))
        truths = {}
        for share in SHARES:
            limit = share * CENTS
            right = truths[limit] = vectors.nearest(rows, np.flatnonzero(columns["cents"] < limit))
            compare(f"keeps {share:.1%}", _search(client, where=f"cents<{limit}"), right)
            fresh = cycle([f"cents<{limit - step / 1000}" for step in range(1000)])
            compare("the same, with a new limit each time", _search_with_each(client, fresh), right)
        table = _lancedb_table(rows, columns["cents"])
        for limit, right in truths.items():
            peer = quickest([_lancedb_ladder(table, limit)], queries[:TIMED_QUERIES], right)
            race(peer, right, time.perf_counter)
            ((theirs, _),) = peer.values()
            ratio = _ratio(theirs, _search(client, where=f"cents<{limit}"), queries)
            report(f"LanceDB's time over ours, keeping {limit / CENTS:.1%}", ratio)


def _ratio(first: Search, second: Search, queries: list[Floats]) -> float:
    """Of their median times, taking turns."""
    seconds = []
    for query, search in product(queries[:TIMED_QUERIES], (first, second)):
        start = time.perf_counter()
        search(query)
        seconds.append(time.perf_counter() - start)
    return float(np.median(seconds[::2]) / np.median(seconds[1::2]))


def _columns(rows: Floats) -> dict[str, Any]:
    """A product has five unrelated rows. A family's rows are alike: they share a random hash."""
    random = np.random.default_rng(0)
    planes = random.normal(size=(rows.shape[1], len(rows).bit_length())).astype(np.float32)
    sides = rows @ planes
    family = (sides > np.median(sides, axis=0)) @ (1 << np.arange(planes.shape[1]))
    cents = random.integers(CENTS, size=len(rows))
    return {"cents": cents, "product": np.arange(len(rows)) // 5, "family": family}


def _data_folder(rows: Floats, columns: dict[str, Any]) -> Path:
    folder = vectors.FOLDER / f"queries-{len(rows)}"
    if not folder.exists():
        with served.serving(folder.with_suffix(".new")) as (_, client):
            client.create_collection(supplied=[SuppliedFeature("v", "euclidean", rows.shape[1])])
            client.ingest(
                Item(str(n), None, {key: str(columns[key][n]) for key in columns}, {"v": row})
                for n, row in enumerate(rows)
            )
        folder.with_suffix(".new").rename(folder)
    with served.index_in(folder) as index:
        index.settle()
    return folder


def _search(client: Client, **options: Any) -> Search:
    return lambda query: [int(hit.id) for hit in client.search(vector=query, n=N, **options).hits]


def _search_with_each(client: Client, conditions: Iterator[str]) -> Search:
    return lambda query: _search(client, where=next(conditions))(query)


def _nearest_groups(rows: Floats, groups: Any) -> list[Any]:
    _, neighbours = faiss.knn(vectors.queries(), rows, 2000)
    firsts = (np.sort(np.unique(groups[found], return_index=True)[1]) for found in neighbours)
    return [found[places[:N]] for found, places in zip(neighbours, firsts, strict=True)]


def _lancedb_table(rows: Floats, cents: Any) -> Any:
    import lancedb
    import pyarrow as pa

    column = pa.FixedSizeListArray.from_arrays(rows.ravel(), rows.shape[1])
    content = pa.table({"id": np.arange(len(rows)), "cents": cents, "vector": column})
    database = lancedb.connect(vectors.FOLDER / "lancedb")
    table = database.create_table(f"queries-{len(rows)}", content, exist_ok=True)
    if len(list(table.list_indices())) < 2:
        table.create_index("cents", config=lancedb.index.BTree())
        cells = int(len(rows) ** 0.5) // 2
        table.create_index("vector", config=lancedb.index.IvfSq(num_partitions=cells))
    return table


def _lancedb_ladder(table: Any, limit: float) -> dict[str, Search]:
    def search(probes: int, row: Floats) -> Any:
        request = table.search(row).where(f"cents < {int(limit)}").select(["id", "_distance"])
        return request.nprobes(probes).refine_factor(2).limit(N).to_arrow()["id"].to_pylist()

    efforts = (8, 16, 24, 32, 64, 128, 256)
    return {f"LanceDB IVF_SQ, nprobes {probes}": partial(search, probes) for probes in efforts}


def catalogue(count: int = 100_000) -> None:
    """Applying a catalogue of five columns, over ingesting as many vectors of 16 numbers."""
    rows = np.random.default_rng(0).random((count, 16), np.float32)
    lines = (
        f"{n}.jpg;{n:07};{n % 997},50;kind {n % 40};tag{n % 7}, tag{n % 11}" for n in range(count)
    )
    table = "\n".join(["file;sku;price;kind;tags", *lines]).encode()
    with tempfile.TemporaryDirectory() as folder, served.serving(Path(folder)) as (server, client):
        client.create_collection(supplied=[SuppliedFeature("v", "euclidean", 16)])
        _, ingest = _timed("ingest", server, lambda: client.ingest(served.items(rows)))
        applied, apply = _timed("catalogue", server, lambda: client.apply_catalogue(table))
    print(f"  {applied.changes.changed:,} textures changed")
    report("catalogue over ingest, by the clock", apply[0] / ingest[0])
    report("and in processor time", apply[1] / ingest[1])


def duplicates(count: int = 1454) -> None:
    """Planted copies among the swatches, and the cost of that over a tenth of it."""
    swatches, costs = planting.swatches(), []
    ids = np.random.default_rng(0).permutation(list(swatches))
    with tempfile.TemporaryDirectory() as folder, served.serving(Path(folder)) as (server, client):
        for size in (20, count // 10, count):  # the first warms the server
            library = planting.planted({id: swatches[id] for id in ids[:size]}, size * 2 // 5)
            client.collection = f"of-{size}"
            client.create_collection(["lbp-basic"], size=64)
            client.ingest(Item(id, image) for id, image in library.items())
            found, cost = _timed(f"{len(library):,} textures", server, client.find_duplicates)
            _timed("again", server, client.find_duplicates)
            costs.append(cost[1])
    report("processor time for ten times the textures", costs[2] / costs[1])
    groups = [sorted(copy.id for copy in group.textures) for group in found.groups]
    pairs = {pair for group in groups for pair in combinations(group, 2)}
    right = {(id.partition("#")[0], id) for id in library if "#" in id}
    for kind in planting.KINDS:
        of_kind = {pair for pair in right if pair[1].endswith(kind)}
        print(f"  {kind}: found {len(of_kind & pairs)} of {len(of_kind)}")
    report("recall of planted pairs", len(pairs & right) / len(right))
    report("precision, if every other pair is wrong", len(pairs & right) / len(pairs))
    wrong = [(a, b) for a, b in pairs if planting.picture_of(a) != planting.picture_of(b)]
    report("precision, with the library's own copies as right", 1 - len(wrong) / len(pairs))
    print(f"  wrong: {sorted(wrong)[:100]}")


def _timed(name: str, server: Any, work: Callable[[], Any]) -> tuple[Any, tuple[float, float]]:
    """The result, with the seconds on the clock and of the two processes' processor time."""

    def clocks() -> Any:
        used = time.process_time() + sum(psutil.Process(server.pid).cpu_times()[:2])
        return np.array([time.perf_counter(), used])

    start = clocks()
    result = work()
    seconds, used = clocks() - start
    print(f"  {name}: {seconds:.2f} s, {used:.2f} s of processor time", flush=True)
    return result, (seconds, used)


def main() -> None:
    parts = {part.__name__: part for part in (filters, catalogue, duplicates)}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.queries", description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("count", nargs="*", type=int, help="of textures")
    arguments = parser.parse_args()
    print(parts[arguments.part].__doc__)
    parts[arguments.part](*arguments.count)


if __name__ == "__main__":
    main()
