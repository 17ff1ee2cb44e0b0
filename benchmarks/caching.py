"""Keeps what a benchmark extracts on disk, under `TEXSIM_BENCH_CACHE`."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
CACHE = Path(os.environ.get("TEXSIM_BENCH_CACHE", Path(tempfile.gettempdir()) / "texsim-bench"))


def cached(name: str, measure: Callable[[Any], Array], items: Sequence[Any]) -> Array:
    return remembered(name, measure(items[0]), lambda: np.stack([measure(i) for i in items]))


def remembered(name: str, probe: Array, compute: Callable[[], Array]) -> Array:
    """Kept on disk for as long as the code gives the same `probe` for the first image."""
    path = CACHE / "ranking" / f"{name} {hashlib.sha256(probe.tobytes()).hexdigest()[:12]}.npy"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, compute())
    return np.load(path)
