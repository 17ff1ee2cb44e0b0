"""Run the search benchmarks. Vectors and data folders stay in TEXSIM_BENCH_CACHE (about 12 GB)."""

from threadpoolctl import threadpool_limits

from benchmarks.parts import run_parts
from benchmarks.search import chi_square, contention, footprint, libraries, million

if __name__ == "__main__":
    threadpool_limits(1)
    run_parts(
        "python -m benchmarks.search",
        __doc__,
        [
            libraries.alone,
            contention.ingest,
            million.restart,
            chi_square.dense,
            chi_square.long,
            footprint.disk,
        ],
    )
