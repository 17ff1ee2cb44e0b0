"""Text files and worksheets as rows of text, and text as numbers."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from texsim_evaluation.errors import MAX_ROWS, MAX_TEXT, MAX_TEXTURES, JudgementError
from texsim_evaluation.judgements import Floats

HEAD_ROWS = 30  # titles and notes above a table fit in these
_MAX_COLUMNS = MAX_TEXTURES + 10
_MAX_LINE = 300 * MAX_TEXTURES
MISSING = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"}  # noqa: RUF001
_QUOTED = re.compile(r'"[^"]*"')
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[,.]\d{3}")


class Row(NamedTuple):
    line: int
    cells: list[str]


def text_rows(content: bytes) -> Iterator[Row]:
    """The rows of a file whose cells are parted by tabs, semicolons, commas, bars or spaces."""
    file = io.BytesIO(content)
    unpacked = gzip.GzipFile(fileobj=file) if content.startswith(b"\x1f\x8b") else file
    lines = _bounded_lines(io.TextIOWrapper(unpacked, encoding="utf-8-sig"))
    try:
        # numpy.savetxt writes its header as a comment.
        head = [line.removeprefix("# ") for line in islice(lines, 1)]
        head += islice(lines, HEAD_ROWS)
        delimiter = _delimiter(head)
        reader = csv.reader(chain(head, lines), delimiter=delimiter, skipinitialspace=True)
        yield from tidy_rows(reader)
    except UnicodeDecodeError:
        raise JudgementError(
            "the file is not UTF-8 text, xlsx, npy, npz or mat; save it as CSV UTF-8"
        ) from None
    except (csv.Error, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise JudgementError(f"the file is not a table: {error}") from None


def _bounded_lines(text: io.TextIOBase) -> Iterator[str]:
    total = 0
    while line := text.readline(_MAX_LINE):
        if (total := total + len(line)) > MAX_TEXT:
            raise JudgementError(f"the text is longer than the limit of {MAX_TEXT >> 20} MiB")
        if len(line) == _MAX_LINE:
            raise JudgementError(f"a line is longer than the limit of {_MAX_LINE:,} characters")
        yield line


def _delimiter(head: Sequence[str]) -> str:
    """The mark on the most lines. A comma may be decimal, so it loses a near draw."""
    lines = [_QUOTED.sub("", line.rstrip()) for line in head]
    counts = {mark: sum(mark in line for line in lines) for mark in "\t;|,"}
    enough = max(*counts.values(), sum(map(bool, lines)) / 2) / 2
    return next((mark for mark, count in counts.items() if count > enough), " ")


def tidy_rows(records: Iterable[Sequence[str]]) -> Iterator[Row]:
    """Without blank rows, padding, or the empty columns to the left of a table."""
    rows = _filled_rows(records)
    head = list(islice(rows, HEAD_ROWS))
    wide = [row.cells for row in head if sum(map(bool, row.cells)) > 1]
    indent = min((_leading_blanks(cells) for cells in wide), default=0)
    for line, cells in chain(head, rows):
        yield Row(line, cells[min(indent, _leading_blanks(cells)) :])


def _leading_blanks(cells: Sequence[str]) -> int:
    return next(index for index, cell in enumerate(cells) if cell)


def _filled_rows(records: Iterable[Sequence[str]]) -> Iterator[Row]:
    for line, record in enumerate(records, 1):
        if line > MAX_ROWS:
            raise JudgementError(f"the table has more than the limit of {MAX_ROWS:,} rows")
        cells = list(map(str.strip, record))
        while cells and not cells[-1]:
            cells.pop()
        if len(cells) > _MAX_COLUMNS:
            raise JudgementError(
                f"line {line} has {len(cells):,} cells; the limit is {MAX_TEXTURES:,} textures"
            )
        if cells:
            yield Row(line, cells)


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

    def read(self, line: int, cells: Sequence[str]) -> Floats:
        self._note_marks(line, cells)
        try:
            return np.array(cells, np.float64)
        except ValueError:
            values = [number(cell) for cell in cells]
        if None in values:
            raise JudgementError(f"line {line}: {cells[values.index(None)][:40]!r} is not a number")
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
            raise JudgementError(
                f"{doubts[0]} could have a decimal mark or a thousands separator; "
                "write the numbers with no separator, or with another number of decimals"
            )
