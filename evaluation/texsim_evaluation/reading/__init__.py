"""Judgements from the files that people keep them in."""

import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from texsim_evaluation.errors import JudgementError, check_byte_count, some_of
from texsim_evaluation.judgements import Form, Judgements, Values
from texsim_evaluation.reading.archives import (
    damage_reported,
    open_archive,
    read_npy,
    read_npz,
    worksheets,
)
from texsim_evaluation.reading.lists import read_list
from texsim_evaluation.reading.matlab import read_mat
from texsim_evaluation.reading.matrices import Matrix, read_matrix
from texsim_evaluation.reading.rows import HEAD_ROWS, Row, text_rows

_NAMES_IDS = re.compile(r"(ids?|names?|labels?|files?)$", re.IGNORECASE)


def read_judgements(
    content: bytes,
    filename: str = "",
    *,
    form: Form | None = None,
    values: Values | None = None,
    part: str | None = None,
    ids: Sequence[str] | None = None,
) -> Judgements:
    """Reads a CSV or TSV (gzipped too), xlsx, npy, npz or MATLAB file. Ids stay as written.

    The options are for what a file does not show: its `form`, whether its `values` are
    similarities or distances, which sheet or variable is the `part` to read, and the `ids` of a
    matrix without any. Where one is needed and missing, the error says so.

    >>> read_judgements(b"a,b,distance\\nbrick,tile,0.25\\n").similarity[0]
    array([1.  , 0.75])
    """
    check_byte_count(len(content))
    stem = PurePath(filename).stem

    def from_rows(title: str, rows: Iterator[Row]) -> Judgements:
        head = list(islice(rows, HEAD_ROWS))
        listed = None if form == "matrix" else read_list(head, rows, form, values)
        return listed or read_matrix(chain(head, rows), f"{stem} {title}").judgements(values, ids)

    def from_arrays(arrays: Mapping[str, NDArray[Any]]) -> Judgements:
        if form not in (None, "matrix"):
            raise JudgementError(f"NumPy and MATLAB files hold a matrix; save {form} as CSV")
        name = _the_matrix(arrays, part)
        cells = arrays[name].astype(np.float64, copy=False)
        matrix = Matrix(cells, None if ids else _ids_among(arrays, len(cells)), f"{stem} {name}")
        return matrix.judgements(values, ids)

    if content.startswith(b"\x93NUMPY"):
        return from_arrays({"": read_npy(io.BytesIO(content))})
    if content.startswith(b"MATLAB ") and b"MAT-file" in content[:20]:
        return from_arrays(read_mat(content))
    if not content.startswith(b"PK\x03\x04"):
        return from_rows("", text_rows(content))
    archive = open_archive(content)
    if "[Content_Types].xml" not in archive.namelist():
        return from_arrays(read_npz(archive))
    sheets = worksheets(content)
    return _the_sheet({name: partial(from_rows, name, sheets[name]) for name in sheets}, part)


def _check_part(part: str | None, names: Sequence[str]) -> None:
    if part is not None and part not in names:
        raise JudgementError(f"the file has no part {part!r}; it has {some_of(names) or 'none'}")


def _several_parts(names: Sequence[str]) -> JudgementError:
    return JudgementError(f"each of {some_of(names)} could be meant; name one with --part")


def _the_sheet(readers: Mapping[str, Callable[[], Judgements]], part: str | None) -> Judgements:
    """The one sheet that holds judgements; others may hold notes."""
    _check_part(part, list(readers))
    found, problems = {}, []
    for name in readers if part is None else [part]:
        try:
            found[name] = readers[name]()
        except JudgementError as error:
            problems.append(f"sheet {name!r}: {error}")
        if len(found) > 1:
            raise _several_parts(list(found))
    if not found:
        raise JudgementError("; ".join(problems[:3]) or "the workbook is empty")
    return found.popitem()[1]


def _the_matrix(arrays: Mapping[str, NDArray[Any]], part: str | None) -> str:
    _check_part(part, list(arrays))
    square = [
        name
        for name, array in arrays.items()
        if part in (None, name)
        and array.dtype.kind in "biuf"
        and array.ndim == 2
        and array.shape[0] == array.shape[1] > 1
    ]
    if len(square) > 1:
        raise _several_parts(square)
    if not square:
        shapes = some_of([f"{name} {array.shape}".strip() for name, array in arrays.items()])
        raise JudgementError(f"the file holds no square matrix of numbers, only {shapes or 'text'}")
    return square[0]


def _ids_among(arrays: Mapping[str, NDArray[Any]], count: int) -> list[str] | None:
    """The list that labels the matrix: text of the right length, or numbers named as ids."""
    lists = {
        name: array.ravel()
        for name, array in arrays.items()
        if array.size == count
        and (array.dtype.kind in "US" or (array.dtype.kind in "iuf" and _NAMES_IDS.search(name)))
    }
    if len(lists) > 1:
        lists = {name: lists[name] for name in lists if name.lower() in ("id", "ids")} or lists
    if len(lists) > 1:
        raise JudgementError(f"each of {some_of(lists)} could be the ids; name the right one 'ids'")
    if not lists:
        return None
    with damage_reported("array"):
        return [str(name).removesuffix(".0") for name in lists.popitem()[1].astype(str)]
