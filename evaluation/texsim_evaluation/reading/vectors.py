"""A user's own vectors, one a texture, from a NumPy file or a table."""

from collections.abc import Sequence
from itertools import chain, dropwhile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from texsim_evaluation.errors import InputError, damage_reported
from texsim_evaluation.reading.arrays import Arrays, ids_among
from texsim_evaluation.reading.headings import roles_named
from texsim_evaluation.tables import Numbers, Row, check_part, read_parts, several_parts
from texsim_evaluation.tables.numbers import number

Labelled = tuple[Sequence[str] | None, NDArray[Any]]


def read_vectors(
    path: Path, ids: Sequence[str] = (), part: str | None = None
) -> tuple[list[str], NDArray[np.float32]]:
    """Ids as written, and a row for each. `ids` are for a file that has none of its own."""
    if path.suffix.lower() in (".npy", ".npz"):
        own, rows = _from_arrays(_load(path), part, has_ids=bool(ids))
    else:
        own, rows = _from_table(path.read_bytes(), part, has_ids=bool(ids))
    if own and ids:
        raise InputError("the vectors have ids of their own, so they take no others")
    names = list(own or ids)
    if not names:
        raise InputError("the vectors have no ids; give them in row order", "ids")
    if len(names) != len(rows):
        raise InputError(f"there are {len(names):,} ids for {len(rows):,} vectors")
    with np.errstate(over="ignore"):
        vectors = rows.astype(np.float32, copy=False)
    if len(faulty := np.flatnonzero(~np.isfinite(vectors).all(axis=1))):
        raise InputError(f"the vector of {names[faulty[0]]!r} has a missing or infinite value")
    return names, vectors


def _load(path: Path) -> Arrays:
    with path.open("rb") as file, damage_reported("NumPy"):
        try:
            loaded = np.load(file, allow_pickle=False)
            return {"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
        except ValueError as error:
            if "allow_pickle" not in str(error):
                raise
            raise InputError("the file is pickled; save numbers, and ids with dtype=str") from None


def _from_arrays(arrays: Arrays, part: str | None, has_ids: bool) -> Labelled:
    """One array of rows, or an array for each texture under its id."""
    check_part(part, list(arrays))
    numeric = {name: array for name, array in arrays.items() if array.dtype.kind in "biuf"}
    names = [name for name, array in numeric.items() if array.ndim == 2 and part in (None, name)]
    shapes = {array.shape for array in numeric.values()}
    if len(numeric) == len(arrays) > 1 and len(shapes) == 1 and shapes.pop()[:-1] in ((), (1,)):
        return list(numeric), np.stack([array.ravel() for array in numeric.values()])
    if len(names) > 1:
        raise several_parts(names)
    if not names or not numeric[names[0]].size:
        raise InputError("the file holds no array of numbers with a row for each texture")
    rows = numeric[names[0]]
    return None if has_ids else ids_among(arrays, len(rows)), rows


def _from_table(content: bytes, part: str | None, has_ids: bool) -> Labelled:
    """A row a texture. Its id comes first, unless the ids are given."""
    parts = {name: dropwhile(_is_heading, rows) for name, rows in read_parts(content, part).items()}
    filled = {name: chain([top], rows) for name, rows in parts.items() if (top := next(rows, None))}
    if len(filled) > 1:
        raise several_parts(list(filled))
    numbers = Numbers()
    names: list[str] = []
    vectors: list[NDArray[np.float64]] = []
    for line, cells, _ in chain(*filled.values()):
        value = number(cells[0])
        if value is None or not has_ids:
            if value is not None and not value.is_integer():
                message = f"line {line} starts with no id; add a column of ids, or give them"
                raise InputError(f"{message} in row order", "ids")
            names.append(cells.pop(0))
        vectors.append(numbers.read(line, cells))
        if len(cells) != len(vectors[0]):
            raise InputError(f"line {line} has {len(cells)} values, not {len(vectors[0])}")
    numbers.check()
    if not vectors:
        raise InputError("the file holds no rows of numbers")
    return names, np.array(vectors)


def _is_heading(row: Row) -> bool:
    """A title, a row of names, or the column numbers that pandas writes."""
    first, *rest = row.cells
    if all(number(cell) is None or not cell for cell in rest):
        return number(first) is None or not first
    counting = [str(place) for place in range(len(rest) + 1)]
    is_counting = rest in (counting[:-1], counting[1:])
    return is_counting and bool({"texture", "row number"}.intersection(roles_named(first)))
