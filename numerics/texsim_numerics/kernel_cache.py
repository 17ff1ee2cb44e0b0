"""numba's cache on disk, made to notice changes outside a kernel's own file.

A compiled kernel holds a copy of each kernel that it calls and each constant that it reads, but
numba looks only at the file in which it is defined.
"""

import hashlib
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core.caching import FunctionCache

_LIBRARIES = ("llvmlite", "numba", "numpy")  # numba has its own code for their functions


class KernelCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, kernel: Any) -> None:
        super().__init__(kernel.py_func)
        self._kernel = kernel

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return super()._index_key(signature, codegen), self._digest()

    def _digest(self) -> str:
        """Taken at the first call, when all that the kernel refers to has been defined."""
        facts = list(_facts(self._kernel, seen=set()))
        return hashlib.sha256(repr(facts).encode()).hexdigest()


def _facts(value: Any, seen: set[FunctionType]) -> Iterator[object]:
    """All about a value that can reach compiled code, in a form that each process prints alike."""
    if isinstance(value, np.ndarray):
        yield value.dtype, value.shape, value.tobytes()
    elif isinstance(value, int | float | complex | str | bytes | np.generic | np.dtype | None):
        yield value
    elif isinstance(value, set | frozenset):
        yield sorted(map(repr, value))
    elif isinstance(value, tuple):
        yield [list(_facts(item, seen)) for item in value], getattr(value, "_fields", None)
    elif isinstance(value, type):
        yield value.__qualname__, getattr(value, "_fields", None)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names
        yield from _facts(value.co_consts, seen)
    elif isinstance(value, FunctionType):
        yield from _function_facts(value, seen)
    elif hasattr(value, "__wrapped__"):  # a kernel or an intrinsic
        yield from _facts(tuple(sorted(getattr(value, "targetoptions", {}).items())), seen)
        yield from _facts(value.__wrapped__, seen)


def _function_facts(function: FunctionType, seen: set[FunctionType]) -> Iterator[object]:
    yield function.__qualname__
    if function in seen or (function.__module__ or "").partition(".")[0] in _LIBRARIES:
        return
    seen.add(function)
    enclosed = tuple(cell.cell_contents for cell in function.__closure__ or ())
    yield from _facts((function.__code__, function.__defaults__, enclosed), seen)

    names = sorted(set(_names(function.__code__)))
    values = [function.__globals__[name] for name in names if name in function.__globals__]
    modules = set()
    for value in values:  # which grows by what may be read as `module.name`
        if not isinstance(value, ModuleType):
            yield from _facts(value, seen)
        elif value not in modules and value.__name__.partition(".")[0] not in _LIBRARIES:
            modules.add(value)
            values += [vars(value)[name] for name in names if name in vars(value)]


def _names(code: CodeType) -> Iterator[str]:
    """The globals and attributes that the code mentions, its inner functions included."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
