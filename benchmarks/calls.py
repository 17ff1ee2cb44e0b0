"""What a search by id costs around the index: through the client, and as a command.

python -m benchmarks.calls
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from statistics import median

from tests.servers import TEXSIM, pattern, server_process
from texsim_client import Client, Item

TEXTURES = 334


def medians(jobs: Sequence[Callable[[], object]], turns: int) -> list[float]:
    """Seconds. The jobs take turns, so that a busy moment slows them alike."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(turns):
        for job, taken in zip(jobs, times, strict=True):
            start = time.perf_counter()
            job()
            taken.append(time.perf_counter() - start)
    return list(map(median, times))


def command(*words: str) -> Callable[[], object]:
    return lambda: subprocess.run(words, check=True, capture_output=True)


def report(title: str, unit: float, ours: float) -> None:
    print(f"| {title} | {1000 * ours:.2f} | {1000 * unit:.2f} | {ours / unit:.2f} |")


def main() -> None:
    print("| Median | ms | Unit, ms | Ratio |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        with (
            server_process(folder, stderr=subprocess.DEVNULL) as server,
            Client(server.address) as client,
        ):
            client.create_collection(size=128)
            client.ingest(Item(str(n), pattern(n, 128)) for n in range(TEXTURES))
            times = medians([client.is_healthy, lambda: client.search(id="0")], 3000)
            report("Search by id through the client, in health calls", *times)
            server.terminate()
            server.wait()
        imports = command(sys.executable, "-c", "import numpy, grpc")
        search = command(*TEXSIM, "search", "--id", "0", "--data", folder)
        report("`texsim search --id`, in imports of numpy and grpc", *medians([imports, search], 7))


if __name__ == "__main__":
    main()
