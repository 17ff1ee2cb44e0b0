"""The one place that says how numba compiles this project's loops."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

from texsim_numerics.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything that lets a loop vectorise, but not `nnan` or `ninf`: NaN and infinity keep working.
FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


def _compile(function: Function, **options: Any) -> Function:
    compiled = numba.njit(function, nogil=True, error_model="numpy", **options)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles for itself
        compiled._cache = KernelCache(compiled)
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile with fast arithmetic, cached on disk, releasing the GIL."""
    return _compile(function, fastmath=FAST_MATH)


def strict_kernel(function: Function) -> Function:
    """As `kernel`, with IEEE arithmetic: for comparisons that must agree on every processor."""
    return _compile(function)


def inlined(function: Function) -> Function:
    """A step of a kernel, pasted into its caller so that the caller's loop still vectorises."""
    return _compile(function, inline="always")
