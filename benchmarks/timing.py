"""What the benchmarks share: the research data, a stopwatch and the unit of cost."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from skimage.feature import local_binary_pattern

DATA = Path(os.environ.get("TEXSIM_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))


def pertex_images() -> list[Path]:
    return sorted((DATA / "pertex" / "images").glob("*.png"))


def cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least processor time, over all threads, that `work` takes in `repeats` runs."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def lbp_call(image: NDArray[Any]) -> float:
    """The unit of cost: seconds for one scikit-image LBP of this image."""
    return cpu_seconds(lambda: local_binary_pattern(image, 8, 1))
