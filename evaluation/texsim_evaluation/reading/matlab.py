"""A program that turns a MATLAB file into npz: `matlab.py MAX_TEXTURES MAX_BYTES <in >out`.

It keeps the matrices and the lists of text. If it fails, its last line of errors says why.
"""

import io
import math
import resource
import sys
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.io import loadmat, whosmat
from scipy.sparse import issparse

_NOT_NUMBERS = ("cell", "char", "struct", "object", "function", "opaque", "unknown")
_LIBRARY_BYTES = 2**30


def convert(content: bytes, max_textures: int, max_bytes: int) -> dict[str, NDArray[Any]]:
    variables = whosmat(io.BytesIO(content))
    too_large = f"the file holds more than the limit of {max_bytes >> 20} MiB"
    matrices = {}
    for name, shape, kind in variables:
        if kind in _NOT_NUMBERS or len(shape) != 2:
            continue
        if min(shape) <= max_textures and 8 * math.prod(shape) <= max_bytes:
            matrices[name] = shape
        elif shape[0] == shape[1] and kind != "logical":
            sys.exit(f"{name} has {shape[0]:,} rows; the limit is {max_textures:,} textures")
    if 8 * sum(map(math.prod, matrices.values())) > max_bytes:
        sys.exit(too_large)
    # Text matters only as the ids of a matrix.
    lengths = {shape[0] for shape in matrices.values()}
    texts = [
        n for n, shape, kind in variables if kind in ("cell", "char") and max(shape) in lengths
    ]

    loaded = loadmat(io.BytesIO(content), variable_names=[*matrices, *texts])
    masks = {name for name, _, kind in variables if kind == "logical"}
    arrays = {}
    for name in matrices:
        matrix = loaded[name]
        if issparse(matrix):
            matrix.check_format()
            matrix = matrix.toarray()
        arrays[name] = matrix.astype(bool) if name in masks else matrix
    for name in texts:
        cells = [np.asarray(cell) for cell in loaded[name].ravel()]
        if all(cell.dtype.kind == "U" and cell.size == 1 for cell in cells):
            arrays[name] = np.array([cell.item().strip() for cell in cells])
    if sum(array.nbytes for array in arrays.values()) > max_bytes:
        sys.exit(too_large)
    return arrays


def main() -> None:
    max_textures, max_bytes = map(int, sys.argv[1:])
    content = sys.stdin.buffer.read()
    with suppress(ValueError):  # macOS has no such limit
        resource.setrlimit(resource.RLIMIT_DATA, (_LIBRARY_BYTES + 3 * max_bytes,) * 2)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        arrays = convert(content, max_textures, max_bytes)
    except NotImplementedError:
        sys.exit("this version of MATLAB file is not read; use save(..., '-v7')")
    except MemoryError:
        sys.exit(f"the MATLAB file is damaged, or past the limit of {max_bytes >> 20} MiB")
    except Exception as error:
        sys.exit(f"the MATLAB file is damaged: {error}")
    # The prefix keeps a variable called `file` apart from savez's own argument.
    named: dict[str, Any] = {f"_{name}": array for name, array in arrays.items()}
    np.savez(sys.stdout.buffer, **named)


if __name__ == "__main__":
    main()
