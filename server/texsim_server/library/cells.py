"""A catalogue's columns of text -> metadata values. Only lists and decimal marks are rewritten."""

import json
import re
from collections.abc import Iterable, Sequence

from texsim.errors import InvalidArgument
from texsim.numerals import number_in
from texsim_evaluation.tables.numbers import MISSING

Value = str | list[str]

_SEPARATORS = "|;,"  # of a list: the first that its column uses
_EITHER_MARK = re.compile(r"\D*[1-9]\d{0,2}[.,]\d{3}\D*")  # 1,250 or 1.250
_WITH_POINT: dict[str, dict[int, str]] = {",": {ord("."): "", ord(","): "."}, ".": {ord(","): ""}}


def lists_in(cells: Sequence[str]) -> list[Value]:
    plain = "".join(cell for cell in cells if not cell.startswith("["))
    separator = next((mark for mark in _SEPARATORS if mark in plain), _SEPARATORS[0])
    values = json_lists_in(cells)
    parts = (value.split(separator) if isinstance(value, str) else value for value in values)
    return [[part.strip() for part in listed if part.strip()] for listed in parts]


def json_lists_in(cells: Sequence[str]) -> list[Value]:
    """The table reader gives a JSON file's lists as their text."""
    return [_json_list(cell) if cell.startswith("[") else cell for cell in cells]


def _json_list(cell: str) -> Value:
    try:
        values = json.loads(cell)
    except (ValueError, RecursionError):
        return cell
    return list(values) if all(isinstance(value, str) for value in values) else cell


def with_decimal_points(columns: dict[str, Sequence[str]]) -> dict[str, Sequence[str]]:
    """Those that hold only numbers, rewritten so that 1.250,50 is 1250.50 and 007 stays 007."""
    numeric = {name: cells for name, cells in columns.items() if _has_marked_numbers(cells)}
    marks = {name: _sure_decimal_marks(cells) for name, cells in numeric.items()}
    rewritten: dict[str, Sequence[str]] = {}
    for name, cells in numeric.items():
        known = marks[name] or set().union(*marks.values())
        commas = [cell for cell in cells if "," in cell]
        # A column whose every cell is like 100.200 may be of article numbers.
        if not commas and (known != {","} or all("." in cell for cell in cells if cell)):
            continue
        if len(known) == 1:
            table = _WITH_POINT[min(known)]
            rewritten[name] = [cell.translate(table) for cell in cells]
        elif doubtful := next(filter(_EITHER_MARK.fullmatch, commas), None):
            raise InvalidArgument(
                f"{doubtful!r} under {name!r} could have a decimal comma or a thousands "
                "separator; write it with no separator, or with another number of decimals"
            )
    return rewritten


def _has_marked_numbers(cells: Sequence[str]) -> bool:
    text = "".join(cells)
    return ("," in text or "." in text) and all(
        number_in(cell) is not None or number_in(cell.replace(",", ".")) is not None
        for cell in set(cells)
        if cell.lower() not in MISSING
    )


def _sure_decimal_marks(cells: Iterable[str]) -> set[str]:
    marks = set()
    for cell in set(cells):
        last = max(cell.rfind(","), cell.rfind("."))
        if last >= 0 and not _EITHER_MARK.fullmatch(cell):
            is_repeated = cell.count(cell[last]) > 1  # so it parts thousands
            marks.add({",": ".", ".": ","}[cell[last]] if is_repeated else cell[last])
    return marks
