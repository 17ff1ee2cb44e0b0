"""Kill a server at random, and check after each restart that it lost nothing it acknowledged.

python -m benchmarks.crashes [--rounds 200] [--seed 1]

The textures and vectors are synthetic. The kill is SIGKILL, so this tests the death of the process
and not a loss of power.
"""

import argparse
import itertools
import multiprocessing
import shutil
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import numpy as np

from tests.servers import local_server, pattern, png
from tests.trust.waiting import until
from texsim_cli.commands.serve import run_until
from texsim_client import Client, Item, Outcome, State, SuppliedFeature, Unavailable
from texsim_indexes import distance
from texsim_indexes.searcher import FEWEST_TRAINED
from texsim_server.telemetry.logs import log_as_json

TRAINED, ADDED = "sdot:level=0,textons=20", "lbp-basic:level=1"
IMAGES, LENGTH = 16, 2048
BASIS = np.random.default_rng(0).normal(size=(12, LENGTH)).astype(np.float32)


@cache
def image_of(version):
    return png(pattern(version))


def vector_of(version):
    return np.random.default_rng(version).normal(size=len(BASIS)).astype(np.float32) @ BASIS


class Ledger:
    """The versions that each texture of a collection may have. None stands for absent."""

    def __init__(self, name, count):
        self.name = name
        self.possible = {f"t{n}": {None} for n in range(count)}
        self.doing = None
        self.acknowledged = 0
        self._versions = itertools.count()

    def ingest(self, client, ids):
        versions = {id: next(self._versions) for id in ids}
        for id, version in versions.items():
            self.possible[id].add(version)
        self.doing = "ingest"
        items = (self.item(id, version) for id, version in versions.items())
        client.ingest(items, lambda result: self._note(result, versions[result.id]))
        self.doing = None

    def delete(self, client, ids):
        existed = {id: self.possible[id] != {None} for id in ids}
        for id in ids:
            self.possible[id].add(None)
        self.doing = "delete"
        for result in client.delete_textures(ids):
            assert (result.outcome is Outcome.DELETED) == existed[result.id], result
            self._note(result, None)
        self.doing = None

    def _note(self, result, version):
        assert version is None or result.error is None, result
        self.possible[result.id] = {version}
        self.acknowledged += 1

    def churn(self, client, random):
        ids = random.permutation(list(self.possible))[: random.integers(1, 8 * self.batch)].tolist()
        if random.random() < 0.5:
            self.ingest(client, ids)
        else:
            self.delete(client, ids[: self.batch])

    def check(self, client, random):
        held = {each.id: int(each.metadata["version"]) for each in client.list_textures()}
        assert client.get_collection().texture_count == len(held)
        assert held.keys() <= self.possible.keys()
        for id, possible in self.possible.items():
            assert held.get(id) in possible, f"{self.name}/{id} is {held.get(id)}, not {possible}"
            self.possible[id] = {held.get(id)}
        self.doing = None
        self.check_searches(client, held, int(random.integers(2**40, 2**41)))


def assert_nearest(hits, expected, n):
    """`expected` has every texture's distance, by brute force."""
    found = [hit.distance for hit in hits]
    assert len({hit.id for hit in hits}) == len(hits)
    np.testing.assert_allclose(found, sorted(expected.values())[:n], rtol=1e-4, atol=1e-6)
    np.testing.assert_allclose(found, [expected[hit.id] for hit in hits], rtol=1e-4, atol=1e-6)


class Images(Ledger):
    batch = 2

    def item(self, id, version):
        return Item(id, image_of(version % 500), {"version": str(version)})

    def check_searches(self, client, held, seed):
        images = {id: image_of(version % 500) for id, version in held.items()}
        assert {id: client.get_image(id) for id in held} == images
        for feature in client.get_collection().features:
            probe, *vectors = (
                np.asarray(client.extract(image, feature=feature.name))
                for image in [pattern(seed), *images.values()]
            )
            distances = [distance(probe, vector, feature.metric) for vector in vectors]
            hits = client.search(pattern(seed), feature=feature.name, n=1000).hits
            assert_nearest(hits, dict(zip(images, distances, strict=True)), 1000)


class Vectors(Ledger):
    batch = 20

    def item(self, id, version):
        return Item(id, None, {"version": str(version)}, {"v": vector_of(version)})

    def check_searches(self, client, held, seed):
        rows = np.array([vector_of(version) for version in held.values()])
        # The nearest rows to a query and to its opposite are mostly different ones.
        for probe in (9 * vector_of(seed), -9 * vector_of(seed)):
            expected = dict(zip(held, np.linalg.norm(rows - probe, axis=1).tolist(), strict=True))
            assert_nearest(client.search(vector=probe, n=1000, exact=True).hits, expected, 1000)
            for hit in client.search(vector=probe).hits:
                np.testing.assert_allclose(hit.distance, expected[hit.id], rtol=1e-4)


class Operator:
    """Trains a dictionary, and adds and drops a feature, which builds its index."""

    name = "images"

    def __init__(self):
        self.doing = None
        self.acknowledged = 0
        self._started = self._added = None

    def churn(self, client, random):
        has_added = ADDED in [feature.name for feature in client.get_collection().features]
        self._started = self._added = None
        if random.random() < 0.5:
            self._started, self.doing = client.train(TRAINED), "training"
        else:
            self._started = client.update_collection(**{"drop" if has_added else "add": ADDED})
            self._added, self.doing = not has_added, "feature change"
        self.acknowledged += 1
        client.wait(self._started)
        self.doing = None

    def check(self, client, random):
        for operation in client.list_operations():
            assert client.wait(operation).state is State.SUCCEEDED
        features = {feature.name: feature for feature in client.get_collection().features}
        if self._started:
            assert client.get_operation(self._started.name).state is State.SUCCEEDED
            is_training = self._started.kind == "train"
            assert features[TRAINED].trained if is_training else (ADDED in features) == self._added
        self.doing = None


def serve(folder, pipe):
    sys.stderr = (folder / "log").open("a", buffering=1)
    log_as_json()
    server = local_server(folder)
    pipe.send(server.address)
    run_until(threading.Event(), server)


@contextmanager
def server_process(folder):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["benchmarks.crash_template"])
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=serve, args=(folder, sender), daemon=True)
    with sender:
        process.start()
    try:
        with receiver:
            process.address = receiver.recv()
        yield process
    finally:
        process.kill()
        process.join()


def create(address, images, vectors):
    with Client(address, collection=images.name) as client:
        client.create_collection(["lbp-basic", TRAINED], size=64)
        images.ingest(client, list(images.possible))
        client.wait(client.train(TRAINED))
    with Client(address, collection=vectors.name) as client:
        client.create_collection(supplied=[SuppliedFeature("v", "euclidean", LENGTH)])
        vectors.ingest(client, list(vectors.possible))


def work_until_killed(actor, address, random):
    with Client(address, collection=actor.name, retry_for=0) as client, suppress(Unavailable):
        while True:
            actor.churn(client, random)


def kill_at_work(process, actors, random):
    """The moment is set by the work done, so that a slow machine gets as far as a fast one."""
    before = [actor.acknowledged for actor in actors]
    with ThreadPoolExecutor(len(actors)) as threads:
        workers = [
            threads.submit(work_until_killed, actor, process.address, own)
            for actor, own in zip(actors, random.spawn(len(actors)), strict=True)
        ]
        try:
            while not any(worker.done() for worker in workers) and any(
                actor.acknowledged == count for actor, count in zip(actors, before, strict=True)
            ):
                time.sleep(0.002)
            time.sleep(random.uniform(0, 0.25))
            assert process.is_alive(), "the server died by itself"
        finally:
            process.kill()
        for worker in workers:
            worker.result()


def crash_rounds(folder, rounds, seed, rows):
    """Raises if anything is lost. Gives what the kills interrupted, and the writes checked."""
    random, tally = np.random.default_rng(seed), Counter()
    images, vectors = Images("images", IMAGES), Vectors("vectors", rows)
    actors = [Operator(), images, vectors]
    indexes = folder / "indexes"
    for number in range(rounds + 1):
        is_rebuild = number % 10 == 7 and number < rounds
        print(f"round {number}", end="\r", flush=True)
        if is_rebuild:
            shutil.rmtree(indexes)
        with server_process(folder) as process:
            if is_rebuild:
                until(lambda: any(indexes.glob("*/*/*")))
                time.sleep(random.uniform(0, 0.2))
                tally["killed in: a start without indexes"] += 1
                continue
            if number == 0:
                create(process.address, images, vectors)
            for actor in actors:
                with Client(process.address, collection=actor.name) as client:
                    actor.check(client, random)
            if number % 10 == 0 and rows > FEWEST_TRAINED:  # rounds are too short to finish one
                until(lambda: any(indexes.glob("*/*/trained.npz")), 600)
            if number < rounds:
                kill_at_work(process, actors, random)
                tally.update({f"killed in: {actor.doing}" for actor in actors if actor.doing})
    assert '"level": "error"' not in (folder / "log").read_text(), "the server logged an error"
    tally["acknowledged writes"] = sum(actor.acknowledged for actor in actors)
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="texsim-crashes-"))
    print(f"The data and the server's log stay in {folder} if a check fails.", flush=True)
    # Enough rows that the index fits a sketch in the background.
    tally = crash_rounds(folder, arguments.rounds, arguments.seed, rows=3000)
    shutil.rmtree(folder)
    print(f"{arguments.rounds} rounds, nothing lost")
    for what, count in sorted(tally.items()):
        print(f"{count:8,} {what}")


if __name__ == "__main__":
    main()
