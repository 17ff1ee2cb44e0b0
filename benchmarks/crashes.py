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
from texsim_client import (
    Client,
    Item,
    Outcome,
    State,
    SuppliedFeature,
    TextureUpdate,
    Unavailable,
    query,
)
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


def short_vector_of(version):
    return np.random.default_rng([version, 1]).normal(size=2).astype(np.float32)


def tagged(tag):
    return {"tag": str(tag), "divisors": [str(n) for n in (2, 3, 5) if tag % n == 0]}


def state_of(metadata):
    return int(metadata["version"]), int(metadata["tag"])


class Ledger:
    """The states that each texture of a collection may have: None, or a version and a tag."""

    def __init__(self, name, count):
        self.name = name
        self.possible = {f"t{n}": {None} for n in range(count)}
        self.doing = None
        self.acknowledged = 0
        self._versions = itertools.count()

    def ingest(self, client, ids):
        versions = {id: next(self._versions) for id in ids}
        for id, version in versions.items():
            self.possible[id].add((version, version))
        self.doing = "ingest"
        items = (self.item(id, version) for id, version in versions.items())
        client.ingest(items, lambda result: self._note(result, (versions[result.id],) * 2))
        self.doing = None

    def retag(self, client, ids):
        tag = next(self._versions)
        states = {id: (state[0], tag) for id in ids for state in self.possible[id] if state}
        for id, state in states.items():
            self.possible[id].add(state)
        self.doing = "re-tag"
        for result in client.update_textures(TextureUpdate(id, tagged(tag)) for id in states):
            self._note(result, states[result.id])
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

    def _note(self, result, state):
        assert state is None or result.error is None, result
        self.possible[result.id] = {state}
        self.acknowledged += 1

    def churn(self, client, random):
        ids = random.permutation(list(self.possible))[: random.integers(1, 8 * self.batch)].tolist()
        choice = random.random()
        if choice < 0.4:
            self.ingest(client, ids)
        elif choice < 0.7:
            self.retag(client, ids)
        else:
            self.delete(client, ids[: self.batch])

    def check(self, client, random):
        held = {each.id: state_of(each.metadata) for each in client.list_textures()}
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
        return Item(id, image_of(version % 500), {"version": str(version), **tagged(version)})

    def check_searches(self, client, held, seed):
        images = {id: image_of(version % 500) for id, (version, _) in held.items()}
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
    features = (SuppliedFeature("v", "euclidean", LENGTH), SuppliedFeature("w", "euclidean", 2))

    def item(self, id, version):
        vectors = {"v": vector_of(version), "w": short_vector_of(version)}
        return Item(id, None, {"version": str(version), **tagged(version)}, vectors)

    def check_searches(self, client, held, seed):
        rows = np.array([vector_of(version) for version, _ in held.values()])
        # The nearest rows to a query and to its opposite are mostly different ones.
        for probe in (9 * vector_of(seed), -9 * vector_of(seed)):
            expected = dict(zip(held, np.linalg.norm(rows - probe, axis=1).tolist(), strict=True))
            assert_nearest(client.search(vector=probe, n=1000, exact=True).hits, expected, 1000)
            for hit in client.search(vector=probe).hits:
                np.testing.assert_allclose(hit.distance, expected[hit.id], rtol=1e-4)
        if len(held) > 2:
            self.check_filtered_mix(client, held)

    def check_filtered_mix(self, client, held):
        ids = list(held)
        expected = np.zeros(len(ids))
        for name, weight, vector in (("v", 0.75, vector_of), ("w", 0.25, short_vector_of)):
            rows = np.array([vector(version) for version, _ in held.values()])
            expected += (
                weight * np.linalg.norm(rows - rows[0], axis=1) / self.unit(client, name, ids)
            )
        even = {id: expected[at] for at, id in enumerate(ids) if at and held[id][1] % 2 == 0}
        options = {"feature": "v@3 w@1", "where": {"divisors": "2"}, "n": 100, "exact": True}
        hits = client.search(id=ids[0], **options).hits
        assert_nearest(hits, even, 100)
        assert all(state_of(hit.metadata) == held[hit.id] for hit in hits)

    def unit(self, client, name, ids):
        """A feature's typical distance, from a mix in which the other has next to no weight."""
        pair = query(id=ids[0]), query(id=ids[1])
        mix = {"v": 1e-12, "w": 1e-12} | {name: 1}
        return client.compare(*pair, feature=name) / client.compare(*pair, feature=mix)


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
        client.create_collection(supplied=Vectors.features)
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
