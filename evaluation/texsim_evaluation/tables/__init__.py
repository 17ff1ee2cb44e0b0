"""Tables as people save them: CSV and other text, xlsx and JSON. Every cell stays text."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, repeat
from statistics import median_low

from texsim_evaluation.errors import InputError, check_byte_count, some_of
from texsim_evaluation.tables import json_tables
from texsim_evaluation.tables.numbers import Numbers
from texsim_evaluation.tables.rows import HEAD_ROWS, Row, as_text, tidy_rows
from texsim_evaluation.tables.text import text_lines, text_rows
from texsim_evaluation.tables.workbooks import ZIP_START, worksheets

__all__ = ["InputError", "Numbers", "Row", "Table", "as_text", "read_parts", "read_table"]


@dataclass(frozen=True)
class Table:
    """`rows` can be read once. Each has a cell for every heading."""

    header: Sequence[str]
    rows: Iterator[Row]

    def column(self, name: str) -> int:
        """The index of the column with this heading in any case, or else at this place from 1."""
        index = find_column(self.header, name)
        if index is None:
            message = f"no column is called {name!r}; there are {some_of(self.header, 20)}"
            raise InputError(message, "columns", self.header)
        return index


def read_table(content: bytes, *, part: str | None = None, heading: str = "") -> Table:
    """The table under a header. Titles and notes above it, and blank rows, are left out.

    `part` names the sheet, or the member of a JSON object, where there are several. The header is
    the first row that has `heading`, or else the first that is as full as most rows.

    >>> table = read_table(b"Spring range\\nsku;price\\n007;12,50\\n")
    >>> table.header, next(table.rows).cells
    (['sku', 'price'], ['007', '12,50'])
    """
    parts = read_parts(content, part)
    heads = {name: list(islice(rows, HEAD_ROWS)) for name, rows in parts.items()}
    starts = {name: _header_index(head, heading) for name, head in heads.items() if head}
    wide = [name for name, start in starts.items() if len(heads[name][start].cells) > 1]
    names = wide or list(starts)
    if not names:
        raise InputError("the file is empty")
    if len(names) > 1:
        raise several_parts(names)
    (line, header, _), *below = heads[names[0]][starts[names[0]] :]
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
        raise InputError(f"line {line}: the heading {some_of(repeated)} appears more than once")
    return Table(header, _under(header, chain(below, parts[names[0]])))


def read_parts(content: bytes, part: str | None = None) -> dict[str, Iterator[Row]]:
    """The filled rows of each sheet or JSON list, or of `part` alone. Text has one part, ""."""
    check_byte_count(len(content))
    if content.startswith(ZIP_START):
        parts = worksheets(content)
    else:
        lines = text_lines(content)
        blanks, first = next((pair for pair in enumerate(lines) if pair[1].strip()), (0, ""))
        whole = chain(repeat("\n", blanks), [first], lines)
        is_json = json_tables.START.match(first)
        parts = json_tables.json_tables(whole) if is_json else {"": text_rows(whole)}
    if part is None or "" in parts:
        return {name: tidy_rows(rows) for name, rows in parts.items()}
    check_part(part, parts)
    return {part: tidy_rows(parts[part])}


def check_part(part: str | None, names: Collection[str]) -> None:
    if part is not None and part not in names:
        message = f"the file has no part {part!r}; it has {some_of(names) or 'none'}"
        raise InputError(message, "part", list(names))


def several_parts(names: Sequence[str]) -> InputError:
    return InputError(f"each of {some_of(names)} could be meant; choose one", "part", names)


def find_column(header: Sequence[str], name: str) -> int | None:
    if name in header:
        return header.index(name)
    folded = [heading.casefold() for heading in header]
    if name.strip().casefold() in folded:
        return folded.index(name.strip().casefold())
    return int(name) - 1 if name.isdecimal() and 1 <= int(name) <= len(header) else None


def _header_index(head: Sequence[Row], heading: str) -> int:
    for index, row in enumerate(head):
        if heading and heading.casefold() in map(str.casefold, row.cells):
            return index
    counts = [sum(map(bool, row.cells)) for row in head]
    # An index column may have no heading.
    usual = median_low(counts[len(counts) // 2 :])
    return next(i for i, row in enumerate(head) if counts[i] + (not row.cells[0]) >= usual)


def _under(header: Sequence[str], rows: Iterator[Row]) -> Iterator[Row]:
    for line, cells, width in rows:
        if len(cells) > len(header):
            raise InputError(f"line {line} has {len(cells)} cells under {len(header)} headings")
        if cells != header:
            yield Row(line, cells + [""] * (len(header) - len(cells)), width)
