"""The matrices and lists of text in a MATLAB file of versions 5 to 7.

`scipy.io.loadmat` trusts the sizes and type codes that a file states, so a damaged one can make
it allocate gigabytes or crash the process. Here every array is a view of bytes that exist.
"""

import math
import struct
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from texsim_evaluation.errors import (
    MAX_BYTES,
    MAX_TEXTURES,
    JudgementError,
    check_byte_count,
    check_texture_count,
)
from texsim_evaluation.reading.archives import damage_reported

_HEADER_BYTES = 128
_MAX_VARIABLES = 1_000
_NUMBERS = {
    1: "i1",
    2: "u1",
    3: "i2",
    4: "u2",
    5: "i4",
    6: "u4",
    7: "f4",
    9: "f8",
    12: "i8",
    13: "u8",
}
_ENCODINGS = {1: "latin-1", 2: "latin-1", 4: "utf-16-le", 16: "utf-8", 17: "utf-16-le"}
_COMPRESSED = 15
_CELL, _CHAR, _SPARSE, _NUMERIC = 1, 4, 5, range(6, 16)
_COMPLEX = 0x800

Element = tuple[int, memoryview]


def read_mat(content: bytes) -> dict[str, NDArray[Any]]:
    if content[124:_HEADER_BYTES] != b"\x00\x01IM":
        raise JudgementError("this version of MATLAB file is not read; use save(..., '-v7')")
    variables = {}
    used = 0
    with damage_reported("MATLAB"):
        for kind, body in islice(_elements(memoryview(content)[_HEADER_BYTES:]), _MAX_VARIABLES):
            if kind == _COMPRESSED:
                # Variables that are not kept count too: unpacking them takes time.
                unpacked = zlib.decompressobj().decompress(body, MAX_BYTES - used + 1)
                check_byte_count(used + len(unpacked))
                _, body = next(_elements(memoryview(unpacked)))
            name, array = _variable(body)
            used += max(len(body), 0 if array is None else array.nbytes)
            check_byte_count(used)
            if array is not None:
                variables[name] = array
    return variables


def _elements(data: memoryview) -> Iterator[Element]:
    start = 0
    while start + 8 <= len(data):
        kind, size = struct.unpack_from("<II", data, start)
        if kind >> 16:  # a small element: size, type and data share eight bytes
            yield kind & 0xFFFF, data[start + 4 : start + 4 + (kind >> 16)]
            start += 8
        else:
            yield kind, data[start + 8 : start + 8 + size]
            start += 8 + size + (0 if kind == _COMPRESSED else -size % 8)


def _numbers(element: Element) -> NDArray[Any]:
    return np.frombuffer(element[1], "<" + _NUMBERS[element[0]])


def _variable(body: memoryview, in_cell: bool = False) -> tuple[str, NDArray[Any] | None]:
    """A variable's name and value; None for a kind that cannot hold judgements."""
    parts = _elements(body)
    flags = int(_numbers(next(parts))[0])
    kind = flags & 0xFF
    if flags & _COMPLEX or kind not in (
        (_CHAR,) if in_cell else (_CELL, _CHAR, _SPARSE, *_NUMERIC)
    ):
        return "", None
    shape = _numbers(next(parts))[:3].tolist()
    name = bytes(next(parts)[1]).decode()
    if len(shape) != 2 or min(shape) < 1:
        return name, None
    check_texture_count(min(shape))
    if kind in _NUMERIC:
        return name, _numbers(next(parts)).reshape(shape, order="F")
    if max(shape) > MAX_TEXTURES:
        return name, None
    if kind == _SPARSE:
        rows, starts, values = map(_numbers, islice(parts, 3))
        dense = np.zeros(shape)
        for column in range(shape[1]):
            stored = slice(starts[column], starts[column + 1])
            dense[rows[stored], column] = values[stored]
        return name, dense
    if kind == _CHAR:
        encoding, data = next(parts)
        text = bytes(data[: 4 * math.prod(shape)]).decode(_ENCODINGS[encoding])
        return name, np.array([text[row :: shape[0]].strip() for row in range(shape[0])])
    cells = [_variable(cell, in_cell=True)[1] for _, cell in islice(parts, max(shape))]
    texts = [str(cell[0]) for cell in cells if cell is not None]
    return name, np.array(texts) if len(texts) == math.prod(shape) else None
