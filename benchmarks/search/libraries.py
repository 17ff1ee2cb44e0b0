"""The index alone, on one thread, beside the libraries that can answer the same question."""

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
from benchmarks.search.measures import N, Search, race, report
from benchmarks.timing import cpu_seconds
from texsim_features import Feature
from texsim_indexes import Index
from texsim_indexes.snapshot import Selection, Snapshot


def dense() -> None:
    """100,000 lbp-basic histograms, beside scikit-learn, OpenCV and FAISS."""
    rows = np.concatenate(list(crops.blocks("lbp-basic", 100_000)))
    queries = np.array(crops.queries("lbp-basic"))
    flat = faiss.IndexFlatL2(rows.shape[1])
    flat.add(np.sqrt(rows))

    def scikit_learn(query: Any) -> Any:
        return np.argpartition(-additive_chi2_kernel(query[None], rows)[0], N)[:N]

    def opencv(query: Any) -> Any:
        distances = [cv2.compareHist(query, row, cv2.HISTCMP_CHISQR_ALT) for row in rows]
        return np.argpartition(distances, N)[:N]

    with _built("lbp-basic", len(rows)) as index:
        searches = {
            "scikit-learn additive_chi2_kernel": (scikit_learn, queries[:10]),
            "OpenCV compareHist": (opencv, queries[:10]),
            "FAISS flat L2 on roots": (
                lambda q: flat.search(np.sqrt(q)[None], N)[1][0],
                queries[:100],
            ),
        }
        seconds = _race_with_ours(index, queries, searches)
        for ours in ("plain scan", "exact", "default"):
            ratio = seconds["scikit-learn additive_chi2_kernel"] / seconds[f"texsim {ours}"]
            report(f"{ours}, times as fast as scikit-learn", ratio)
        # scikit-learn checks every row on each call, and a batch shares that cost.
        batched = cpu_seconds(lambda: additive_chi2_kernel(queries[:10], rows), 1) / 10
        print(f"  scikit-learn, ten queries a call: {1000 * batched:.0f} ms each")
        random = np.random.default_rng(0)
        for share in (0.001, 0.1, 0.5):
            only = random.permutation(len(rows))[: int(share * len(rows))]
            truth = [found.keys for found in index.search(queries[:200], N, only=only, exact=True)]
            filtered = (search_of(index, only=only), queries[:200])
            race({f"texsim default, filter keeps {share:.1%}": filtered}, truth)


def long() -> None:
    """10,000 sdot and sdocs vectors, beside a plain exact scan."""
    for feature in ("sdot", "sdocs"):
        with _built(feature, 10_000) as index:
            seconds = _race_with_ours(index, crops.queries(feature)[:200], {})
        ratio = seconds["texsim plain scan"] / seconds["texsim default"]
        report("default, times as fast as the plain scan", ratio)


def euclidean() -> None:
    """30,000 mrsar vectors, beside FAISS."""
    rows = np.concatenate(list(crops.blocks("mrsar", 30_000)))
    queries = np.array(crops.queries("mrsar"))
    flat = faiss.IndexFlatL2(rows.shape[1])
    flat.add(rows)
    with _built("mrsar", len(rows)) as index:
        peer = (lambda query: flat.search(query[None], N)[1][0], queries)
        _race_with_ours(index, queries, {"FAISS flat L2": peer})


def search_of(index: Index, **options: Any) -> Search:
    return lambda query: index.search([query], N, **options)[0].keys


def search_of_snapshot(snapshot: Snapshot) -> Search:
    everything = Selection.of(snapshot.rows, None, None)
    return lambda query: snapshot.search(snapshot.rows.layout.pack(query), N, everything).keys


def _race_with_ours(index: Index, queries: Any, others: dict[str, Any]) -> dict[str, float]:
    bare = Snapshot(index._upkeep.snapshot.rows)  # as a small index is: no codes
    ours = {
        "texsim plain scan": (search_of_snapshot(bare), queries[:25]),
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
        index.save()
        sizes = (
            f"{path.name} {path.stat().st_size / count:,.0f}" for path in Path(folder).iterdir()
        )
        print(f"  {count:,} x {feature}; bytes a texture on disk: {', '.join(sizes)}")
        yield index
