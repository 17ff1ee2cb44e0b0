"""Speed where users wait. Images, vectors and data folders stay in TEXSIM_BENCH_CACHE."""

from benchmarks.parts import run_parts
from benchmarks.search import databases, million
from benchmarks.speed import callers, calls, ingest, interfaces

if __name__ == "__main__":
    run_parts(
        "python -m benchmarks.speed",
        __doc__,
        [
            calls.photo,
            calls.by_id,
            databases.peers,
            ingest.ingest,
            calls.command,
            million.scale,
            callers.callers,
            interfaces.interfaces,
        ],
    )
