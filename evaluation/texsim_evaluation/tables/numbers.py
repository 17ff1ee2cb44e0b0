"""Cells as numbers, with a decimal point or a decimal comma."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from texsim_evaluation.errors import InputError

MISSING = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"}  # noqa: RUF001
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[,.]\d{3}")


def number(cell: str) -> float | None:
    """A cell's value: NaN if it is empty or says so, None if it is other text."""
    if cell.lower() in MISSING:
        return np.nan
    plain = cell.replace(",", ".").replace("\N{MINUS SIGN}", "-")
    try:
        value = float(plain.removesuffix("%"))
    except ValueError:
        return None
    # Python reads 1_2 as twelve; in a table it is an id.
    return None if "_" in cell else value / 100 if cell.endswith("%") else value


class Numbers:
    """Reads one table's numbers, and checks at the end that its marks were decimal."""

    def __init__(self) -> None:
        self._doubtful: dict[str, str] = {}  # by mark: the first that could part thousands
        self._decimal: set[str] = set()  # the marks that are surely decimal
        self._has_hundreds = False

    def read(self, line: int, cells: Sequence[str]) -> NDArray[np.float64]:
        self._note_marks(line, cells)
        try:
            return np.array(cells, np.float64)
        except ValueError:
            values = [number(cell) for cell in cells]
        if None in values:
            raise InputError(f"line {line}: {cells[values.index(None)][:40]!r} is not a number")
        return np.array(values, np.float64)

    def _note_marks(self, line: int, cells: Sequence[str]) -> None:
        text = " ".join(cells)
        for mark in ",.":
            if mark in self._decimal or mark not in text:
                continue
            marked = [cell for cell in cells if mark in cell]
            if all(map(_MAYBE_THOUSANDS.fullmatch, marked)):
                self._doubtful.setdefault(mark, f"line {line}: {marked[0]!r}")
            else:
                self._decimal.add(mark)
        if not self._has_hundreds and "." not in self._decimal:
            self._has_hundreds = any(len(cell) == 3 and cell.isdecimal() for cell in cells)

    def check(self) -> None:
        """A point is decimal unless it stands beside decimal commas, or as in 1.250 beside 900."""
        trusted = self._decimal if self._decimal or self._has_hundreds else {"."}
        if doubts := [doubt for mark, doubt in self._doubtful.items() if mark not in trusted]:
            raise InputError(
                f"{doubts[0]} could have a decimal mark or a thousands separator; "
                "write the numbers with no separator, or with another number of decimals"
            )
