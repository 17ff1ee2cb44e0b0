"""`texsim ingest` of a large folder, and again when nothing has changed.

The images are tiny and the feature is a cheap one, which is a hard case for the ratio.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.servers import pattern, png

FILES_A_FOLDER = 500


def fill(folder: Path, count: int) -> None:
    images = [png(pattern(seed, 64)) for seed in range(100)]
    for number in range(count):
        path = folder / f"shelf {number // FILES_A_FOLDER}" / f"swatch_{number:06}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(images[number % len(images)] + str(number).encode())


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def ingest(title: str, *arguments: str) -> float:
    command = [sys.executable, "-m", "texsim_cli", "ingest", *arguments, "--json"]
    start, used = time.perf_counter(), processor_seconds()
    report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    seconds, used = time.perf_counter() - start, processor_seconds() - used
    counts = [
        f"{report[key]:,} {key}" for key in ("created", "renamed", "unchanged") if report[key]
    ]
    print(f"{title}: {seconds:.1f} s ({used:.1f} s of processor time), {', '.join(counts)}")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=100_000)
    parser.add_argument("--feature", default="lbp-basic")
    parser.add_argument("--size", default="256", help="the working size")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        library = Path(temporary, "library")
        fill(library, options.files)
        arguments = [str(library), "--data", f"{temporary}/data"]
        arguments += ["--feature", options.feature, "--size", options.size]
        first, again = ingest("first run", *arguments), ingest("unchanged", *arguments)
        print(f"a re-run takes 1/{first / again:.0f} of the first run")
        (library / "shelf 0").rename(library / "renamed")
        ingest("one subfolder renamed", *arguments)


if __name__ == "__main__":
    main()
