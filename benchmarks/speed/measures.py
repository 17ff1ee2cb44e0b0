"""Timing jobs side by side."""

import time
from collections.abc import Callable, Mapping
from statistics import median

Job = Callable[[], object]


def medians(jobs: Mapping[str, Job], turns: int, calls_a_turn: int = 1) -> list[float]:
    """Print and return each job's seconds. They take turns, so a busy moment slows them alike."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for job in jobs.values():
        job()
    for _ in range(turns):
        for name, job in jobs.items():
            for _ in range(calls_a_turn):
                start = time.perf_counter()
                job()
                times[name].append(time.perf_counter() - start)
    for name, taken in times.items():
        print(f"  {name:<52}{1000 * median(taken):10.3f} ms")
    return [median(taken) for taken in times.values()]
