"""What Evaluate costs through a real server: on Pertex, and on a truth ten times as large.

python -m benchmarks.evaluation [DATA]   # DATA: a data folder that already holds Pertex
"""

import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.metrics import average_precision_score, ndcg_score

from benchmarks.timing import DATA, cpu_seconds, lbp_call, pertex_images
from texsim_client import Client, Item, SuppliedFeature
from texsim_evaluation import query_scores, read_judgements
from texsim_server.server import Server
from texsim_server.settings import Settings

FEATURES = ["lbp-basic", "mrsar", "perceptual", "sdot", "sdocs"]
LARGE = 3340
SIMILARITY = DATA / "pertex" / "similarity.csv"


@contextmanager
def served(folder: Path) -> Iterator[Client]:
    settings = Settings(data=folder, listen="127.0.0.1:0")
    with Server(settings) as server, Client(server.address) as client:
        yield client


def pertex(folder: Path) -> None:
    with served(folder) as client:
        if not list(client.list_collections()):
            client.create_collection(FEATURES)
            client.ingest(Item(path.stem, path) for path in pertex_images())
        client.create_truth("people", SIMILARITY, replace=True)
        unit = lbp_call(np.array(Image.open(pertex_images()[0])))
        print(f"Every measure at four values of N. One LBP call: {1000 * unit:.0f} ms")
        for feature in FEATURES:
            seconds = cpu_seconds(partial(client.evaluate, "people", feature), repeats=2)
            print(f"  {feature:12}{seconds:6.2f} s {seconds / unit:6.1f} LBP calls")


def peers() -> None:
    similarity = read_judgements(SIMILARITY.read_bytes()).similarity
    distances = np.random.default_rng(0).normal(0, 0.1, similarity.shape) - similarity
    others = ~np.eye(len(similarity), dtype=bool)
    people, machine = (m[others].reshape(len(m), -1) for m in (similarity, -distances))

    def with_libraries() -> None:
        ndcg_score(people, machine, k=10, ignore_ties=True)
        for row, ranking in zip(people, machine, strict=True):
            average_precision_score(row >= np.sort(row)[-10], ranking)
            stats.spearmanr(row, ranking)
            stats.kendalltau(row, ranking)

    names = ["ndcg@10", "map@10", "spearman", "kendall"]
    ours, theirs = (
        cpu_seconds(lambda: query_scores(distances, similarity, names)),
        cpu_seconds(with_libraries),
    )
    print(f"{', '.join(names)}: {1000 * ours:.0f} ms, {theirs / ours:.0f}x SciPy and scikit-learn")


def write_large(folder: Path) -> None:
    """A synthetic truth as npy and as CSV with 19 digits a value, and histograms that follow it."""
    random = np.random.default_rng(0)
    points = random.random((LARGE, 8))
    np.save(folder / "vectors.npy", np.float32(points @ random.random((8, 1280))))
    similarity = 1 - cdist(points, points) / 3
    np.save(folder / "large.npy", similarity)
    np.savetxt(folder / "large.csv", similarity, delimiter=",")


def large(folder: Path, suffix: str) -> None:
    with served(folder / suffix) as client:
        client.create_collection(supplied=[SuppliedFeature("histogram", "chi-square", 1280)])
        vectors = enumerate(np.load(folder / "vectors.npy"), 1)
        client.ingest(Item(str(number), vectors={"histogram": row}) for number, row in vectors)
        start = time.process_time()
        client.create_truth("large", folder / f"large.{suffix}")
        read = time.process_time()
        client.evaluate("large")
        done = time.process_time()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(
        f"{LARGE:,} textures from {suffix}: read in {read - start:.1f} s, "
        f"evaluated in {done - read:.1f} s; client and server together peak at {peak:.2f} GB"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        # A process each, so that the peak is of the large truth alone.
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
            for step in (write_large, partial(large, suffix="csv"), partial(large, suffix="npy")):
                pool.submit(step, Path(scratch)).result()
        pertex(Path(sys.argv[1]) if sys.argv[1:] else Path(scratch, "pertex"))
    peers()


if __name__ == "__main__":
    main()
