"""Sixteen clients use one server at once. It must give no error but overload, and not grow.

python -m benchmarks.soak [--minutes 10]

The textures and vectors are synthetic. Clients are paced, but for a short burst each minute.
"""

import argparse
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil

from benchmarks.crashes import LENGTH, TRAINED, vector_of
from tests.servers import pattern, png, server_process
from texsim_client import Client, Item, Not, ResourceExhausted, SuppliedFeature, query

CLIENTS, OWN_IDS, STEADY, ROWS, SIZE = 16, 12, 60, 2400, 128
PAUSE_SECONDS, BURST_SECONDS, CHORE_SECONDS = 0.2, 3, 6
ALLOWED_GROWTH = 1.05
ADDED = "lbp-basic:level=1"
IMAGES = [png(pattern(seed, SIZE)) for seed in range(200)]


class User:
    """Writes only its own ids, so it knows what it must read back."""

    def __init__(self, number, address, folder):
        self.random = np.random.default_rng(number)
        self.number = number
        self.folder = folder
        self.images, self.vectors, self.scratch = (
            Client(address, collection=name, retry_for=0)
            for name in ("images", "vectors", "scratch")
        )
        self.outcomes = Counter()

    def own(self):
        return f"own/{self.number}-{self.random.integers(OWN_IDS)}"

    def steady(self):
        return f"steady/{self.random.integers(STEADY)}"

    def image(self):
        return IMAGES[self.random.integers(len(IMAGES))]

    def search_by_image(self):
        assert len(self.images.search(self.image(), feature="sdot").hits) == 10

    def search_by_id(self):
        hits = self.images.search(id=self.steady(), where={"kind": Not("0")}, n=30).hits
        assert len(hits) == 30
        assert all(hit.metadata["kind"] != "0" for hit in hits)

    def search_weighted(self):
        weights = {"lbp-basic": 1, "sdot": 2}
        for result in self.images.search_batch([query(id=self.steady())] * 3, feature=weights):
            assert len(result.hits) == 10

    def search_weighted_and_filtered(self):
        """The steady textures are being re-tagged, and none may be missing for that."""
        kind, options = self.random.integers(5), {"feature": "lbp-basic@1 sdot@2", "n": 1000}
        hits = self.images.search(self.image(), where={"kind": str(kind)}, **options).hits
        assert sorted(hit.id for hit in hits) == sorted(
            f"steady/{n}" for n in range(kind, STEADY, 5)
        )

    def retag(self):
        id, mark = self.steady(), {f"mark{self.number}": str(self.random.integers(2**40))}
        self.images.merge_metadata(id, mark)
        assert [hit.id for hit in self.images.search(self.image(), where=mark).hits] == [id]

    def search_by_vector(self):
        assert len(self.vectors.search(vector=vector_of(self.random.integers(2**40))).hits) == 10

    def ingest_image(self):
        id, image, mark = self.own(), self.image(), {"kind": str(self.random.integers(2**40))}
        self.images.add(id, image, mark)
        assert [hit.id for hit in self.images.search(id=self.steady(), where=mark).hits] == [id]
        assert self.images.get_image(id) == image

    def ingest_vectors(self):
        rows = self.random.choice(range(self.number, ROWS, CLIENTS), 8, replace=False)
        vectors = {str(row): vector_of(self.random.integers(2**40)) for row in rows}
        self.vectors.ingest(Item(id, vectors={"v": each}) for id, each in vectors.items())
        id, vector = vectors.popitem()
        assert self.vectors.search(vector=vector, exact=True).hits[0].id == id

    def delete(self):
        self.images.delete_textures([id := self.own()])
        assert id not in [hit.id for hit in self.images.search(id=self.steady(), n=1000).hits]

    def browse(self):
        assert self.images.get_image(self.steady(), thumbnail=True)
        assert len(list(self.images.list_textures())) >= STEADY
        assert len(list(self.images.list_collections())) >= 2

    def train(self):
        self.images.wait(self.images.train(TRAINED))

    def change_features(self):
        self.images.wait(self.images.update_collection(add=ADDED))
        self.images.wait(self.images.update_collection(drop=ADDED))

    def evaluate(self):
        assert self.images.evaluate("kinds", "lbp-basic").results

    def back_up(self):
        assert self.images.backup(self.folder / "backup")["vectors"] == ROWS

    def use_a_new_collection(self):
        self.scratch.create_collection("lbp-basic", size=SIZE)
        self.scratch.add("a", self.image())
        self.scratch.delete_collection()

    def attempt(self, task):
        try:
            task()
            self.outcomes["done", task.__name__] += 1
        except ResourceExhausted as error:
            self.outcomes["overload" if "try again shortly" in str(error) else "ERROR", ""] += 1
        except Exception as error:
            self.outcomes["ERROR", f"{task.__name__}: {error!r}"] += 1

    def run(self, start, end):
        searches = [self.search_by_image, self.search_by_id, self.search_by_vector]
        writes = [self.ingest_image, self.ingest_vectors, self.delete, self.retag]
        tasks = [
            *searches * 3,
            *writes,
            self.search_weighted,
            self.search_weighted_and_filtered,
            self.browse,
        ]
        chores = [self.train, self.change_features, self.evaluate, self.back_up]
        chores.append(self.use_a_new_collection)
        chores_done = 0
        while (now := time.monotonic()) < end:
            self.attempt(tasks[self.random.integers(len(tasks))])
            if self.number == 0 and now - start > chores_done * CHORE_SECONDS:
                self.attempt(chores[chores_done % len(chores)])
                chores_done += 1
            if (now - start) % 60 > BURST_SECONDS:
                time.sleep(self.random.uniform(0, 2 * PAUSE_SECONDS))


def fill(user):
    user.images.create_collection(["lbp-basic", TRAINED], size=SIZE)
    user.images.ingest(Item(f"steady/{n}", IMAGES[n], {"kind": str(n % 5)}) for n in range(STEADY))
    user.images.create_truth("kinds", metadata_key="kind")
    user.images.create_monitor("watch", truth="kinds")
    user.vectors.create_collection(supplied=[SuppliedFeature("v", "euclidean", LENGTH)])
    user.vectors.ingest(Item(str(n), vectors={"v": vector_of(n)}) for n in range(ROWS))


def soak(folder, seconds):
    """The outcomes, and each second's memory, threads, open files and write-ahead log."""
    with (folder / "log").open("w") as log, server_process(folder / "data", stderr=log) as process:
        users = [User(number, process.address, folder) for number in range(CLIENTS)]
        fill(users[0])
        server, start, samples = psutil.Process(process.pid), time.monotonic(), []
        with ThreadPoolExecutor(CLIENTS) as threads:
            runs = [threads.submit(user.run, start, start + seconds) for user in users]
            while time.monotonic() < start + seconds:
                time.sleep(1)
                wal = (folder / "data" / "texsim.sqlite-wal").stat().st_size
                memory = server.memory_info().rss
                samples.append([memory / 1e6, server.num_threads(), server.num_fds(), wal / 1e6])
            for run in runs:
                run.result()
        print(f"server processor time: {sum(server.cpu_times()[:2]):.0f} s")
    outcomes = sum((user.outcomes for user in users), Counter())
    for line in (folder / "log").read_text().splitlines():
        if '"level": "error"' in line:
            outcomes["ERROR", f"logged: {line[60:]}"] += 1
    return outcomes, np.array(samples)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    with tempfile.TemporaryDirectory() as folder:
        outcomes, samples = soak(Path(folder), 60 * parser.parse_args().minutes)
    totals = Counter()
    for (kind, what), count in sorted(outcomes.items()):
        totals[kind] += count
        print(f"{count:8,} {kind} {what}")
    print(f"{totals['done']:,} tasks, {totals['overload']} overloads, {totals['ERROR']} errors")
    fifths = np.array([np.median(part, axis=0) for part in np.array_split(samples, 5)])
    names = ["memory, MB", "threads", "open files", "log, MB"]
    for name, medians, peak in zip(names, fifths.T, samples.max(axis=0), strict=True):
        print(f"{name}: median of each fifth {medians.round().tolist()}, peak {peak:.0f}")
    if totals["ERROR"]:
        raise SystemExit("there were errors")
    if fifths[-1, 0] > ALLOWED_GROWTH * fifths[1:3, 0].max():
        raise SystemExit("memory grew")


if __name__ == "__main__":
    main()
