"""Scratch memory for kernels."""

import numpy as np
from numpy.typing import NDArray

from texsim_numerics.compiling import kernel


@kernel
def aligned(rows: int, columns: int) -> NDArray[np.float64]:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    memory = np.zeros(rows * columns + 8)
    start = (8 - np.int64(memory.ctypes.data) // 8 % 8) % 8
    return memory[start : start + rows * columns].reshape(rows, columns)
