"""The default feature's index alone, on one thread, beside other libraries at equal recall."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import faiss
import numpy as np

from benchmarks.search import vectors
from benchmarks.search.measures import N, Search, quickest, race, search_of
from texsim_indexes import Index, Snapshot
from texsim_numerics.vectors import Floats

COUNT = 100_000
SHARES = (0.001, 0.1, 0.5)
EFFORTS = (10, 12, 16, 20, 24, 32, 40, 48, 64, 96, 128, 192, 256, 512, 1024, 4096)
LINKS, BUILD_EFFORT = (16, 32), 100  # HNSW's M and efConstruction


def alone() -> None:
    """100,000 rows beside FAISS HNSW and USearch: build time, memory, latency and filters."""
    rows, queries = vectors.rows(COUNT), list(vectors.queries())
    truth = vectors.nearest(rows)
    graphs = {links: _faiss_graph(rows, links) for links in LINKS}
    usearch = [_usearch_ladder(rows, links) for links in LINKS]
    with built(rows) as index:
        searches: dict[str, Any] = {
            "texsim exact": (search_of(index, exact=True), queries[:50]),
            "texsim default": (search_of(index), queries),
        }
        searches |= quickest([_our_ladder(index)], queries, truth)
        searches |= quickest([_faiss_ladder(*graph) for graph in graphs.items()], queries, truth)
        race(searches | quickest(usearch, queries, truth), truth)
        for share in SHARES:
            print(f"  a filter that keeps {share:.1%}")
            kept = vectors.kept(COUNT, share)
            truth = vectors.nearest(rows, kept)
            selector = faiss.IDSelectorBatch(kept)
            ladders = [_faiss_ladder(*graph, selector) for graph in graphs.items()]
            ladders.append({"FAISS flat": partial(_faiss_flat, rows[kept], kept)})
            ours = search_of(index, only=index.snapshot().select(kept))
            searches = quickest(ladders, queries[:100], truth)
            race({"texsim default": (ours, queries[:100])} | searches, truth)


@contextmanager
def built(rows: Floats) -> Iterator[Index]:
    """An index of these rows, whose keys are their numbers."""
    with (
        tempfile.TemporaryDirectory(dir=vectors.FOLDER) as folder,
        closing(Index(Path(folder), "euclidean")) as index,
    ):
        start = time.process_time()
        index.add(np.arange(len(rows)), rows)
        index.settle()
        # Beside what it saves, it holds a key, a start, a norm, a flag and a sorted key and slot.
        size = Path(folder, "trained.npz").stat().st_size + 37 * len(rows)
        _report_build(f"texsim, {len(rows):,} x {rows.shape[1]}", start, size / len(rows))
        yield index


def _our_ladder(index: Index) -> dict[str, Search]:
    searcher = index.snapshot().searcher
    assert searcher.effort

    def search(snapshot: Snapshot, query: Floats) -> Any:
        return snapshot.search([query], N)[0].keys

    efforts = [replace(searcher.effort, probes=probes) for probes in EFFORTS]
    snapshots = {effort.probes: Snapshot(replace(searcher, effort=effort)) for effort in efforts}
    return {f"texsim, {probes} probes": partial(search, each) for probes, each in snapshots.items()}


def _faiss_graph(rows: Floats, links: int) -> Any:
    start, graph = time.process_time(), faiss.IndexHNSWFlat(rows.shape[1], links)
    graph.hnsw.efConstruction = BUILD_EFFORT
    graph.add(rows)
    _report_build(f"FAISS HNSW, M {links}", start, len(faiss.serialize_index(graph)) / len(rows))
    return graph


def _faiss_ladder(links: int, graph: Any, selector: Any = None) -> dict[str, Search]:
    def search(settings: Any, query: Floats) -> Any:
        return graph.search(query[None], N, params=settings)[1][0]

    settings = {ef: faiss.SearchParametersHNSW(efSearch=ef, sel=selector) for ef in EFFORTS}
    return {f"FAISS HNSW, M {links}, ef {ef}": partial(search, settings[ef]) for ef in EFFORTS}


def _faiss_flat(rows: Floats, numbers: Any, query: Floats) -> Any:
    return numbers[faiss.knn(query[None], rows, N)[1][0]]


def _usearch_ladder(rows: Floats, links: int) -> dict[str, Search]:
    import usearch.index

    start = time.process_time()
    graph = usearch.index.Index(
        ndim=rows.shape[1],
        metric="l2sq",
        dtype="f16",
        connectivity=links,
        expansion_add=BUILD_EFFORT,
    )
    graph.add(np.arange(len(rows)), rows, threads=1)
    _report_build(f"USearch, M {links}", start, graph.serialized_length / len(rows))

    def search(ef: int, query: Floats) -> Any:
        graph.expansion_search = ef
        return graph.search(query, N, threads=1).keys

    return {f"USearch f16, M {links}, ef {ef}": partial(search, ef) for ef in EFFORTS}


def _report_build(name: str, start: float, bytes_a_row: float) -> None:
    seconds = time.process_time() - start
    print(f"  {name}: built in {seconds:.1f} s; {bytes_a_row:,.0f} bytes a row in memory")
