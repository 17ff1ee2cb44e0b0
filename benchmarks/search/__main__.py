"""Run the search benchmarks. Vectors and data folders stay in TEXSIM_BENCH_CACHE (about 12 GB)."""

import argparse

import cv2
from threadpoolctl import threadpool_limits

from benchmarks.search import chi_square, contention, databases, footprint, libraries, million

PARTS = {
    part.__name__: part
    for part in (
        libraries.alone,
        databases.peers,
        contention.ingest,
        million.scale,
        million.restart,
        chi_square.dense,
        chi_square.long,
        footprint.disk,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.search",
        description=__doc__,
        epilog="\n".join(f"{name:<11}{part.__doc__}" for name, part in PARTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("parts", nargs="*", metavar="part", help="by default, all of them")
    names = parser.parse_args().parts or list(PARTS)
    if unknown := set(names) - set(PARTS):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    cv2.setNumThreads(0)
    for name in names:
        print(f"{name}: {PARTS[name].__doc__}", flush=True)
        with threadpool_limits(None if name == "peers" else 1):
            PARTS[name]()


if __name__ == "__main__":
    main()
