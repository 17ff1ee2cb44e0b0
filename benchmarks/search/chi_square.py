"""Chi-square search by the index alone, on one thread, beside the libraries that can do it."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import cv2
import faiss
import numpy as np
from sklearn.metrics.pairwise import additive_chi2_kernel

from benchmarks.search import crops
from benchmarks.search.measures import N, Search, quickest, race, report, search_of
from benchmarks.timing import cpu_seconds
from texsim_features import Feature
from texsim_indexes import Index, Snapshot
from texsim_indexes.searcher import Searcher


def dense() -> None:
    """100,000 lbp-basic histograms, beside scikit-learn, OpenCV and FAISS."""
    rows = np.concatenate(list(crops.blocks("lbp-basic", 100_000)))
    queries = np.array(crops.queries("lbp-basic"))
    graph = faiss.IndexHNSWFlat(rows.shape[1], 16)
    graph.add(np.sqrt(rows))

    def reranked(depth: int) -> Search:
        settings = faiss.SearchParametersHNSW(efSearch=depth)

        def search(query: Any) -> Any:
            (found,) = graph.search(np.sqrt(query)[None], depth, params=settings)[1]
            scores = [cv2.compareHist(query, rows[i], cv2.HISTCMP_CHISQR_ALT) for i in found]
            return found[np.argsort(scores)[:N]]

        return search

    def scikit_learn(query: Any) -> Any:
        return np.argpartition(-additive_chi2_kernel(query[None], rows)[0], N)[:N]

    def opencv(query: Any) -> Any:
        distances = [cv2.compareHist(query, row, cv2.HISTCMP_CHISQR_ALT) for row in rows]
        return np.argpartition(distances, N)[:N]

    with _built("lbp-basic", len(rows)) as index:
        searches: dict[str, Any] = {
            "scikit-learn additive_chi2_kernel": (scikit_learn, queries[:10]),
            "OpenCV compareHist": (opencv, queries[:10]),
        }
        truth = [found.keys for found in index.search(queries, N, exact=True)]
        depths = (32, 48, 64, 96, 128, 192, 256, 384, 512)
        ladder = {f"FAISS HNSW on roots, {depth} re-ranked": reranked(depth) for depth in depths}
        searches |= quickest([ladder], list(queries), truth)
        seconds = _race_with_ours(index, queries, searches)
        for ours in ("plain scan", "exact", "default"):
            ratio = seconds["scikit-learn additive_chi2_kernel"] / seconds[f"texsim {ours}"]
            report(f"{ours}, times as fast as scikit-learn", ratio)
        # scikit-learn checks every row on each call, and a batch shares that cost.
        batched = cpu_seconds(lambda: additive_chi2_kernel(queries[:10], rows), 1) / 10
        print(f"  scikit-learn, ten queries a call: {1000 * batched:.0f} ms each")


def long() -> None:
    """10,000 sdot and sdocs vectors, beside a plain exact scan."""
    for feature in ("sdot", "sdocs"):
        with _built(feature, 10_000) as index:
            seconds = _race_with_ours(index, crops.queries(feature)[:200], {})
        ratio = seconds["texsim plain scan"] / seconds["texsim default"]
        report("default, times as fast as the plain scan", ratio)


def _race_with_ours(index: Index, queries: Any, others: dict[str, Any]) -> dict[str, float]:
    bare = Snapshot(Searcher(index.snapshot().searcher.rows))  # as a small index is: no codes
    ours = {
        "texsim plain scan": (lambda query: bare.search([query], N)[0].keys, queries[:25]),
        "texsim exact": (search_of(index, exact=True), queries[:200]),
        "texsim default": (search_of(index), queries),
    }
    return race(others | ours, [found.keys for found in index.search(queries, N, exact=True)])


@contextmanager
def _built(feature: str, count: int) -> Iterator[Index]:
    with (
        tempfile.TemporaryDirectory(dir=crops.CACHE) as folder,
        closing(Index(Path(folder), Feature.parse(feature).metric)) as index,
    ):
        for block in crops.blocks(feature, count):
            index.add(len(index) + np.arange(len(block)), block)
        index.settle()
        sizes = (
            f"{path.name} {512 * path.stat().st_blocks / count:,.0f}"
            for path in Path(folder).iterdir()
        )
        print(f"  {count:,} x {feature}; bytes a texture on disk: {', '.join(sizes)}")
        yield index
