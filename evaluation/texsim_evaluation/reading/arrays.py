"""NumPy and MATLAB files as named arrays. Sizes are checked before anything is allocated."""

import io
import math
import re
import subprocess
import sys
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from texsim_evaluation.errors import (
    MAX_BYTES,
    MAX_TEXTURES,
    JudgementError,
    check_byte_count,
    check_texture_count,
    damage_reported,
    some_of,
)
from texsim_evaluation.tables.workbooks import ZIP_START, is_workbook, open_archive

Arrays = Mapping[str, NDArray[Any]]

NPY_START = b"\x93NUMPY"
_NAMES_IDS = re.compile(r"(ids?|names?|labels?|files?|paths?|textures|images)$", re.IGNORECASE)
_MATLAB_SECONDS = 60


def read_arrays(content: bytes) -> Arrays | None:
    """None for any other kind of file."""
    if content.startswith(NPY_START):
        return {"": _read_npy(io.BytesIO(content))}
    if content.startswith(b"MATLAB ") and b"MAT-file" in content[:20]:
        return _read_mat(content)
    if content.startswith(ZIP_START) and not is_workbook(archive := open_archive(content)):
        return _read_npz(archive)
    return None


def ids_among(arrays: Arrays, count: int) -> list[str] | None:
    """The list that labels an array's rows: text of the right length, or numbers named as ids."""
    lists = {
        name: array.ravel()
        for name, array in arrays.items()
        if array.size == count
        and (array.dtype.kind in "US" or (array.dtype.kind in "iuf" and _NAMES_IDS.search(name)))
    }
    names = (
        [name for name in lists if name.lower() in ("id", "ids")]
        or [name for name in lists if _NAMES_IDS.search(name)]
        or list(lists)
    )
    if len(names) > 1:
        raise JudgementError(f"each of {some_of(names)} could be the ids; name the right one 'ids'")
    if not names:
        return None
    with damage_reported("array"):
        ids = lists[names[0]]
        texts: list[str] = ids.astype(str).tolist()
    return [text.removesuffix(".0") for text in texts] if ids.dtype.kind == "f" else texts


def _read_npy(stream: IO[bytes]) -> NDArray[Any]:
    with damage_reported("NumPy"):
        if np.lib.format.read_magic(stream) == (1, 0):
            shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
        else:
            shape, _, dtype = np.lib.format.read_array_header_2_0(stream)
        if dtype.hasobject:
            raise JudgementError("the array is pickled; save numbers, and ids with dtype=str")
        if len(shape) == 2:
            check_texture_count(min(shape))
        check_byte_count(math.prod(shape) * max(dtype.itemsize, 1))
        stream.seek(0)
        return np.lib.format.read_array(stream, allow_pickle=False)


def _read_npz(archive: zipfile.ZipFile) -> Arrays:
    with damage_reported("NumPy"):
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        if not names:
            raise JudgementError("this zip archive is neither xlsx nor npz; save as xlsx or CSV")
        return {name.removesuffix(".npy"): _read_npy(archive.open(name)) for name in names}


def _read_mat(content: bytes) -> Arrays:
    """SciPy trusts the sizes and type codes in a file, so it runs in a process that may crash."""
    script = Path(__file__).with_name("matlab.py")
    command = [sys.executable, "-P", str(script), str(MAX_TEXTURES), str(MAX_BYTES)]
    try:
        done = subprocess.run(command, input=content, capture_output=True, timeout=_MATLAB_SECONDS)
    except subprocess.TimeoutExpired:
        raise JudgementError("reading the MATLAB file takes longer than the limit") from None
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise JudgementError(cause[:300] or "the MATLAB file is damaged")
    with np.load(io.BytesIO(done.stdout), allow_pickle=False) as arrays:
        return {name.removeprefix("_"): array for name, array in arrays.items()}
