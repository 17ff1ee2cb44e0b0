"""A square matrix, with or without a header and row labels, whole or as one triangle."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np

from texsim_evaluation.answers import Answers, Floats, Form, Values
from texsim_evaluation.errors import (
    MAX_TEXTURES,
    JudgementError,
    NoJudgements,
    check_answer_count,
    check_texture_count,
    some_of,
)
from texsim_evaluation.judgements import Judgements
from texsim_evaluation.matching import match_ids
from texsim_evaluation.reading.direction import matrix_direction
from texsim_evaluation.reading.options import Options
from texsim_evaluation.reading.short_rows import check_no_row_is_short
from texsim_evaluation.tables.numbers import Numbers, number
from texsim_evaluation.tables.rows import HEAD_ROWS, Row


@dataclass(frozen=True)
class RatedMatrix:
    """With its ids and direction settled, and its values still on their own scale."""

    cells: Floats
    ids: tuple[str, ...]
    direction: Values
    numbered: bool

    def judgements(self) -> Judgements:
        judgements = Judgements.from_matrix(self.ids, self.cells, self.direction)
        return replace(judgements, numbered=self.numbered)

    def answers(self) -> Answers:
        known = np.isfinite(self.cells) & ~np.eye(len(self.cells), dtype=bool)
        count = int(known.sum())
        check_answer_count(count)
        who, pairs = np.zeros(count, np.int32), np.argwhere(known).astype(np.int32)
        answers = Answers("matrix", self.ids, ("",), who, pairs, self.cells[known][:, None])
        return replace(answers, direction=self.direction, directed=True, numbered=self.numbered)


@dataclass(frozen=True)
class Matrix:
    cells: Floats
    ids: Sequence[str] | None
    caption: str = ""  # any text around it

    def rated(self, options: Options) -> RatedMatrix:
        count = len(self.cells)
        if self.ids:
            names = options.listed_ids(self.ids)
            if options.ids and not all(name.isdecimal() for name in self.ids):
                raise JudgementError("the matrix has ids of its own, so it takes no others")
        else:
            names = tuple(options.ids or (str(row + 1) for row in range(count)))
        if len(names) != count:
            raise JudgementError(f"there are {len(names)} ids for a matrix of {count} rows")
        _check_distinct(names)
        cells = _mirrored(self.cells)
        diagonal = np.diagonal(cells)
        np.fill_diagonal(cells, np.where(np.isinf(diagonal), np.nan, diagonal))
        if np.isinf(cells).any() or np.isnan(cells).all():
            raise JudgementError("the matrix is empty or holds an infinite value")
        is_symmetric = np.array_equal(self.cells, self.cells.T)
        direction = matrix_direction(cells, self.caption, options.values, is_symmetric)
        return RatedMatrix(cells, names, direction, numbered=not (options.ids or self.ids))


def read_matrix(rows: Iterable[Row], caption: str) -> Matrix:
    """Keeps each row's first cell as text until the shape shows whether it is a label."""
    numbers = Numbers()
    above: list[Row] = []
    top: list[str] = []
    firsts: list[Row] = []
    rests: list[Floats] = []
    for row in rows:
        if not rests and _is_text(row.cells, above):
            above.append(row)
            if len(above) > HEAD_ROWS:
                raise _not_a_table(above[0])
            continue
        top = top or row.cells
        firsts.append(Row(row.line, row.cells[:1], row.width))
        rests.append(numbers.read(row.line, row.cells[1:]))
        if len(rests) > MAX_TEXTURES + HEAD_ROWS:
            raise _too_many_rows()
    if not rests:
        raise _not_a_table(above[0]) if above else JudgementError("the file is empty")

    header = above[-1].cells if above else []
    while len(rests) > 1 and _is_note(firsts[-1].cells[0], rests[-1], header or top):
        del firsts[-1], rests[-1]
    if len(header) < min(len(rests), 1 + max(map(len, rests))) or len(header) < 2:
        header = []
    titles = " ".join(cell for row in (above[:-1] if header else above) for cell in row.cells)
    if not header and _is_numeric_header(top, [row.cells[0] for row in firsts], rests):
        header, firsts, rests = top, firsts[1:], rests[1:]

    count, width = len(rests), 1 + max(map(len, rests))
    labels = [row.cells[0] for row in firsts]
    has_names = None in map(number, labels) and _are_ids(labels)
    labelled = width > count or len(header) > count or has_names
    corner, columns = (header[:1], header[1:]) if len(header) > count else ([], header)
    values_wide = len(columns) or width - labelled
    if values_wide != count or width - labelled > count or (labelled and not _are_ids(labels)):
        raise _not_square(firsts, rests, columns)
    check_texture_count(count)
    if labelled:
        columns = _without_r_prefixes(columns, labels)

    if labelled and columns:
        order = np.argsort(_row_places(labels, columns))
        firsts, rests = [firsts[row] for row in order], [rests[row] for row in order]
    if not labelled:
        for index, first in enumerate(firsts):
            rests[index] = np.concatenate([numbers.read(first.line, first.cells), rests[index]])
    numbers.check()
    cells = _square(rests, [row.line for row in firsts], [row.width - labelled for row in firsts])
    ids = columns or (labels if labelled else None)
    if header[-1:] == [f"V{count}"] and header[-count] == "V1" and "V1" not in labels:
        ids = None  # R's names for columns that have none
    return Matrix(cells, ids, " ".join([caption, titles, *corner]))


def _square(rows: Sequence[Floats], lines: Sequence[int], widths: Sequence[int]) -> Floats:
    count = len(rows)
    filled, written = np.array([len(row) for row in rows]), np.array(widths)
    # The rows of an upper triangle may start at the left margin.
    from_diagonal = count - np.arange(count)
    is_upper = count > 2 and np.mean((filled == from_diagonal)[1:]) > 0.5
    if is_upper and len(wrong := np.flatnonzero(filled != from_diagonal)):
        row = wrong[0]
        raise JudgementError(f"line {lines[row]} has {filled[row]} values, not {count - row}")
    cells = np.full((count, count), np.nan)
    for place, values in enumerate(rows):
        start = place if is_upper else 0
        cells[place, start : start + len(values)] = values
    if not is_upper:
        check_no_row_is_short(cells, lines, filled, written)
    return cells


def _is_text(cells: Sequence[str], above: Sequence[Row]) -> bool:
    """A title or a header of names, as opposed to a row of the matrix."""
    if len(cells) > 1:
        values = [number(cell) for cell in cells[1:]]
        return values.count(None) > len(values) / 4
    return number(cells[0]) is None and not (above and cells[0] in above[-1].cells[1:])


def _is_note(first: str, rest: Floats, header: Sequence[str]) -> bool:
    return not len(rest) and number(first) is None and first not in header


def _are_ids(cells: Sequence[str]) -> bool:
    """None is empty or a fraction."""
    return all(value is None or value.is_integer() for value in map(number, cells))


def _is_numeric_header(top: Sequence[str], firsts: Sequence[str], rests: Sequence[Floats]) -> bool:
    if len(rests) < 3 or not _are_ids(top[1:]):
        return False
    if len(rests) > 1 + max(map(len, rests)):
        return _are_ids(top)
    if len(top) < len(rests):
        # R writes no corner cell above the row labels.
        return sorted(top) == sorted(firsts[1:])
    if len(top) > len(rests) or len(set(top[1:])) < len(top) - 1 or not _are_ids(firsts[1:]):
        return False
    # Square with or without its first row and column: a corner unlike the diagonal, or whole
    # numbers around fractions, show that they are ids.
    corner = number(top[0])
    second = rests[1][0] if len(rests[1]) else np.nan
    fractions = any((rest > np.floor(rest)).any() for rest in rests)
    if corner is None or fractions:
        return True
    return bool(np.isnan(corner) and not np.isnan(second))


def _without_r_prefixes(columns: list[str], labels: Sequence[str]) -> list[str]:
    """R allows no column name to begin with a digit, so it writes X007, or V7."""
    bare = [column[1:] for column in columns if column.startswith(("X", "V"))]
    return bare if len(bare) == len(columns) and sorted(bare) == sorted(labels) else columns


def _check_distinct(ids: Sequence[str]) -> None:
    if repeated := [name for name, count in Counter(ids).items() if count > 1]:
        raise JudgementError(f"the id {some_of(repeated)} appears more than once")


def _row_places(labels: Sequence[str], columns: Sequence[str]) -> list[int]:
    _check_distinct(labels)
    _check_distinct(columns)
    position = {name: index for index, name in enumerate(columns)}
    try:
        return [position[name] for name in match_ids(labels, columns)]
    except JudgementError:
        unmatched = [label for label in labels if label not in position]
        raise JudgementError(f"no column has the row label {some_of(unmatched)}") from None


def _mirrored(cells: Floats) -> Floats:
    """Fills gaps from across the diagonal. A triangle of nothing but zeros is such a gap."""
    below = np.tri(len(cells), k=-1, dtype=bool)
    filled = (cells != 0) & ~np.isnan(cells)
    gaps = np.isnan(cells)
    for empty, other in ((below, below.T), (below.T, below)):
        if not (filled & empty).any() and (filled & other).any():
            gaps |= empty
    return np.where(gaps, cells.T, cells)


def _not_a_table(first: Row) -> JudgementError:
    return NoJudgements(
        f"the table is no matrix, and its headings ({some_of(first.cells)}) are not those of a "
        "known form; choose its form, or its columns",
        "form",
        get_args(Form),
    )


def _too_many_rows() -> JudgementError:
    return NoJudgements(
        f"the table has more rows than a matrix's limit of {MAX_TEXTURES:,}; if it is a list of "
        "judgements, choose its form",
        "form",
        get_args(Form),
    )


def _not_square(
    firsts: Sequence[Row], rests: Sequence[Floats], columns: Sequence[str]
) -> JudgementError:
    widest = max(range(len(rests)), key=lambda index: len(rests[index]))
    under = f" under {len(columns)} column ids" if columns else ""
    return NoJudgements(
        f"the matrix is not square: it has {len(rests)} rows{under}, and line "
        f"{firsts[widest].line} has {len(rests[widest]) + 1} cells; if this is a list of "
        "judgements, choose its form",
        "form",
        get_args(Form),
    )
