"""Rows of text, whichever kind of file they came from."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from texsim_evaluation.errors import MAX_ROWS, MAX_TEXTURES, InputError

HEAD_ROWS = 100  # titles and notes above a table fit in these
MAX_COLUMNS = MAX_TEXTURES + 10

# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_NOT_TEXT = re.compile(rf"'*(?:[\s=+\-@.$(#\d]|(?:true|false)$|{_MONTH}[-/ ]?\d+$)", re.IGNORECASE)


class Row(NamedTuple):
    line: int
    cells: list[str]  # up to the last that is filled
    # How many cells were written, the empty ones too. A worksheet's rows have no end.
    width: int = MAX_COLUMNS


def as_text(cell: str) -> str:
    """With a leading apostrophe, if a spreadsheet would not keep it as text otherwise."""
    return f"'{cell}" if _NOT_TEXT.match(unicodedata.normalize("NFKC", cell)) else cell


def without_text_marks(cells: list[str]) -> list[str]:
    """Undoes `as_text`."""
    if "'" not in "".join(cells):
        return cells
    return [cell[1:] if cell == as_text(cell[1:]) else cell for cell in cells]


def tidy_rows(rows: Iterable[Row]) -> Iterator[Row]:
    """Without blank rows, padding, or the empty columns to the left of a table."""
    filled = _filled_rows(rows)
    head = list(islice(filled, HEAD_ROWS))
    wide = [row.cells for row in head if sum(map(bool, row.cells)) > 1]
    indent = min((_leading_blanks(cells) for cells in wide), default=0)
    for line, cells, width in chain(head, filled):
        blanks = min(indent, _leading_blanks(cells))
        yield Row(line, cells[blanks:], width - blanks)


def _leading_blanks(cells: Sequence[str]) -> int:
    return next(index for index, cell in enumerate(cells) if cell)


def _filled_rows(rows: Iterable[Row]) -> Iterator[Row]:
    for count, (line, written, width) in enumerate(rows):
        if count > MAX_ROWS:
            raise InputError(f"the table has more than the limit of {MAX_ROWS:,} rows")
        cells = list(map(str.strip, written))
        while cells and not cells[-1]:
            cells.pop()
        check_column_count(line, len(cells))
        if cells:
            yield Row(line, cells, width)


def check_column_count(line: int, count: int) -> None:
    if count > MAX_COLUMNS:
        raise InputError(f"line {line} has {count:,} cells; the limit is {MAX_COLUMNS:,}")
