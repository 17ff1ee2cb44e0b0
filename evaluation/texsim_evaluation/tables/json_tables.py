"""The tables in JSON or JSON Lines. A row's line is its place in the table, from 1."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from texsim_evaluation.errors import InputError, some_of
from texsim_evaluation.tables.rows import Row, check_column_count

MAX_JSON = 64 * 2**20  # parsed, it takes about ten times as much memory
START = re.compile(r"""\s*(?:\{|\[\s*(?:[\[\]{"]|-?[\d.]+\s*,|$))""")
_HEADER_KEYS = ("columns", "header", "ids", "names", "labels", "files", "textures")
_SPACE = re.compile(r"\s*")


def json_tables(lines: Iterable[str]) -> dict[str, Iterator[Row]]:
    """A list of objects or of rows; an object of such lists, of columns, or of rows by id."""
    value = _parsed(_joined(lines))
    if isinstance(value, list):
        return {"": _list_rows(value)}
    if lists := {key: member for key, member in value.items() if _holds_rows(member)}:
        return {key: _list_rows(rows, _header_beside(value, rows)) for key, rows in lists.items()}
    members = list(value.values())
    if all(isinstance(member, list) for member in members):
        return {"": _column_rows(value)}
    if not all(isinstance(member, dict) for member in members):
        return {"": _list_rows([list(pair) for pair in value.items()])}
    row_numbers = [str(number) for number in range(len(members[0]))]
    if "0" not in value and all(list(member) == row_numbers for member in members):  # by pandas
        return {"": _column_rows({key: list(column.values()) for key, column in value.items()})}
    return {"": _list_rows([{"id": key} | member for key, member in value.items()])}


def _joined(lines: Iterable[str]) -> str:
    kept, total = [], 0
    for line in lines:
        if (total := total + len(line)) > MAX_JSON:
            raise InputError(f"the JSON is longer than the limit of {MAX_JSON >> 20} MiB")
        kept.append(line)
    return "".join(kept).strip()


def _parsed(text: str) -> Any:
    """Numbers stay as they were written. Several values in a row become a list."""
    decoder = json.JSONDecoder(
        object_pairs_hook=_object, parse_float=str, parse_int=str, parse_constant=str
    )
    values, end = [], 0
    try:
        while space := end < len(text) and _SPACE.match(text, end):
            value, end = decoder.raw_decode(text, space.end())
            values.append(value)
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"the file is not valid JSON: {error}") from None
    return values[0] if len(values) == 1 else values


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        repeated = [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]
        raise InputError(f"a JSON object has the key {some_of(repeated)} more than once")
    return members


def _holds_rows(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], list | dict)


def _header_beside(members: Mapping[str, Any], rows: Sequence[Any]) -> list[Any]:
    """The list that names the columns of bare rows."""
    if isinstance(rows[0], dict):
        return []
    lists = {
        key.strip().lower(): member
        for key, member in members.items()
        if isinstance(member, list) and not _holds_rows(member)
    }
    names = [key for key in _HEADER_KEYS if key in lists]
    if lists and not names and len(rows) in map(len, lists.values()):
        raise InputError(f"if {some_of(lists)} names the columns, call it 'columns' or 'ids'")
    return lists[names[0]] if names else []


def _column_rows(columns: Mapping[str, Sequence[Any]]) -> Iterator[Row]:
    if len(set(map(len, columns.values()))) > 1:
        raise InputError(f"the JSON lists {some_of(columns)} differ in length, so are no columns")
    return _list_rows([list(row) for row in zip(*columns.values(), strict=True)], list(columns))


def _list_rows(rows: Sequence[Any], header: Sequence[Any] = ()) -> Iterator[Row]:
    cells: Iterable[Sequence[Any]] = rows
    if all(isinstance(row, dict) for row in rows):
        header = list(dict.fromkeys(chain.from_iterable(rows)))
        check_column_count(1, len(header))
        cells = ([row.get(key) for key in header] for row in rows)
    elif not all(isinstance(row, list) for row in rows):
        raise InputError("the JSON is no table: a list must hold only objects, or only lists")
    for line, row in enumerate(chain([header], cells)):
        yield Row(line, [_text(value) for value in row], len(row))


def _text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)
