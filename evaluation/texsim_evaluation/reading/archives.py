"""Workbooks and NumPy files. Sizes are checked before anything is unpacked or allocated."""

import io
import math
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from texsim_evaluation.errors import JudgementError, check_byte_count, check_texture_count
from texsim_evaluation.reading.rows import Row, tidy_rows

_MAX_MEMBERS = 1_000


@contextmanager
def damage_reported(kind: str) -> Iterator[None]:
    """The readers of these formats raise whatever the damage happens to cause."""
    try:
        yield
    except JudgementError:
        raise
    except Exception as error:
        raise JudgementError(f"the {kind} file is damaged: {str(error)[:200]}") from None


def open_archive(content: bytes) -> zipfile.ZipFile:
    with damage_reported("zip"):
        archive = zipfile.ZipFile(io.BytesIO(content))
    members = archive.infolist()
    if len(members) > _MAX_MEMBERS:
        raise JudgementError(f"the archive has more than the limit of {_MAX_MEMBERS:,} members")
    # zipfile stops at a member's declared size, and for these two methods unpacks no more.
    check_byte_count(sum(member.file_size for member in members))
    if {member.compress_type for member in members} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise JudgementError("the archive uses a compression that xlsx and npz files do not")
    return archive


def worksheets(content: bytes) -> dict[str, Iterator[Row]]:
    """The rows of each visible sheet that has any."""
    import openpyxl

    with damage_reported("xlsx"), warnings.catch_warnings(action="ignore"):
        workbook = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    visible = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
    sheets = {sheet.title: tidy_rows(_sheet_cells(sheet)) for sheet in visible}
    return {name: chain([top], rows) for name, rows in sheets.items() if (top := next(rows, None))}


def _sheet_cells(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # the stated ones are often wrong
    with damage_reported("xlsx"):
        for row in sheet.iter_rows(values_only=True):
            yield ["" if value is None else str(value) for value in row]


def read_npy(stream: IO[bytes]) -> NDArray[Any]:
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


def read_npz(archive: zipfile.ZipFile) -> dict[str, NDArray[Any]]:
    with damage_reported("NumPy"):
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        if not names:
            raise JudgementError("this zip archive is neither xlsx nor npz; save as xlsx or CSV")
        return {name.removesuffix(".npy"): read_npy(archive.open(name)) for name in names}
