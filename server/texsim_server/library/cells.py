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
    """Those of numbers, rewritten so that 1.250,50 is 1250.50 and 007 stays 007."""
    numeric = {name: found for name, cells in columns.items() if (found := _marked_numbers(cells))}
    marks = {name: _sure_decimal_marks(numbers) for name, numbers in numeric.items()}
    rewritten: dict[str, Sequence[str]] = {}
    for name, numbers in numeric.items():
        elsewhere = set().union(*(marks[other] for other in marks if other != name))
        known = marks[name] or elsewhere
        doubtful = sorted(filter(_EITHER_MARK.fullmatch, numbers))
        if doubtful and len(known) != 1:
            _check_not_thousands(name, doubtful, numbers)
        if len(known) != 1 or (known == {","} and elsewhere == {"."} and not doubtful):
            continue  # beside decimal points, 10,20 may be a list
        # A column whose every cell is like 100.200 may be of article numbers.
        if any("," in n for n in numbers) or (known == {","} and not _all_have_points(numbers)):
            table = _WITH_POINT[min(known)]
            rewritten[name] = [c.translate(table) if c in numbers else c for c in columns[name]]
    return rewritten


def _marked_numbers(cells: Sequence[str]) -> set[str]:
    """A column's numbers, if some have a mark and they outnumber its words, like "on request"."""
    text = "".join(cells)
    if "," not in text and "." not in text:
        return set()
    distinct = {cell for cell in set(cells) if cell.lower() not in MISSING}
    numbers = set()
    for count, cell in enumerate(distinct, 1):
        if number_in(cell) is not None or number_in(cell.replace(",", ".")) is not None:
            numbers.add(cell)
        elif 2 * (count - len(numbers)) >= len(distinct):
            return set()
    return numbers


def _all_have_points(numbers: Iterable[str]) -> bool:
    return all("." in number for number in numbers)


def _check_not_thousands(name: str, doubtful: Sequence[str], numbers: Iterable[str]) -> None:
    """1,250 may always be thousands. So may 1.250, as money or among numbers like 980."""
    has_hundreds = any(len(number) == 3 and number.isdecimal() for number in numbers)
    for cell in doubtful:
        if "," in cell or has_hundreds or not cell.lstrip("-").replace(".", "").isdecimal():
            mark = "comma" if "," in cell else "point"
            raise InvalidArgument(
                f"{cell!r} under {name!r} could have a decimal {mark} or a thousands "
                "separator; write it with no separator, or with another number of decimals"
            )


def _sure_decimal_marks(cells: Iterable[str]) -> set[str]:
    marks = set()
    for cell in set(cells):
        last = max(cell.rfind(","), cell.rfind("."))
        if last >= 0 and not _EITHER_MARK.fullmatch(cell):
            is_repeated = cell.count(cell[last]) > 1  # so it parts thousands
            marks.add({",": ".", ".": ","}[cell[last]] if is_repeated else cell[last])
    return marks
