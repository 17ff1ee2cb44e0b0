"""Ingest over gRPC against one thread that only decodes and extracts; memory in a long stream."""

import argparse
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import psutil

from benchmarks.timing import pertex_images
from tests.servers import pattern, png, server_process
from texsim_client import Client, Item
from texsim_features import Feature
from texsim_server.extraction.executors import extract_all, use_one_thread_a_task

FOUR = ["sdocs", "sdot", "mrsar", "lbp-basic"]


def alone(specs: Sequence[str], paths: Sequence[Path]) -> float:
    features = [Feature.parse(spec) for spec in specs]
    extract_all(features, paths[0].read_bytes(), 1024)
    start = time.perf_counter()
    for path in paths:
        extract_all(features, path.read_bytes(), 1024)
    return len(paths) / (time.perf_counter() - start)


def served(address: str, specs: Sequence[str], paths: Sequence[Path]) -> float:
    with Client(address) as client:
        client.create_collection(specs)
        client.add("warm-up", paths[0])
        start = time.perf_counter()
        results = client.ingest(Item(path.stem, path) for path in paths)
        elapsed = time.perf_counter() - start
        assert not any(result.error for result in results)
        client.delete_collection()
    return len(paths) / elapsed


def memory(address: str, server: psutil.Process, count: int) -> None:
    """The stream replaces 500 textures again and again, so the index itself does not grow."""
    images = [png(pattern(seed, 256)) for seed in range(101)]
    sent = 0

    def note(_: object) -> None:
        nonlocal sent
        sent += 1
        if sent % (count // 5) == 0:
            used = [each.memory_info() for each in (server, psutil.Process())]
            there, here = ((each.rss - each.shared) >> 20 for each in used)
            print(f"after {sent:,} images: server {there} MiB, client {here} MiB")

    with Client(address) as client:
        client.create_collection(["lbp-basic", "mrsar"], size=256)
        client.ingest((Item(str(n % 500), images[n % 101]) for n in range(count)), note)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stream", type=int, default=20_000, help="images in the long stream")
    count = parser.parse_args().stream
    use_one_thread_a_task()
    paths = pertex_images()
    with tempfile.TemporaryDirectory() as folder, server_process(folder) as server:
        for specs in (FOUR, ["perceptual"]):
            one, two = alone(specs, paths), served(server.address, specs, paths)
            print(f"{' '.join(specs)}: {one:.1f}/s alone, {two:.1f}/s served: {two / one:.2f}x")
        if count:
            memory(server.address, psutil.Process(server.pid), count)


if __name__ == "__main__":
    main()
