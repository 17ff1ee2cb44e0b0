"""A square matrix, with or without a header and row labels, whole or as one triangle."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from texsim_evaluation.errors import MAX_TEXTURES, JudgementError, check_texture_count, some_of
from texsim_evaluation.judgements import Floats, Judgements, Values
from texsim_evaluation.matching import match_ids
from texsim_evaluation.reading.direction import matrix_direction
from texsim_evaluation.reading.rows import HEAD_ROWS, Numbers, Row, number


@dataclass(frozen=True)
class Matrix:
    cells: Floats
    ids: Sequence[str] | None
    caption: str = ""  # any text around it

    def judgements(self, values: Values | None, ids: Sequence[str] | None) -> Judgements:
        if ids and self.ids:
            raise JudgementError("the matrix has ids of its own, so it takes no others")
        count = len(self.cells)
        names = ids or self.ids or [str(row + 1) for row in range(count)]
        if len(names) != count:
            raise JudgementError(f"there are {len(names)} ids for a matrix of {count} rows")
        cells = _mirrored(self.cells)
        diagonal = np.diagonal(cells)
        np.fill_diagonal(cells, np.where(np.isinf(diagonal), np.nan, diagonal))
        if np.isinf(cells).any() or np.isnan(cells).all():
            raise JudgementError("the matrix is empty or holds an infinite value")
        is_symmetric = np.array_equal(self.cells, self.cells.T)
        direction = matrix_direction(cells, self.caption, values, is_symmetric)
        judgements = Judgements.from_matrix(names, cells, direction)
        return replace(judgements, numbered=not (ids or self.ids))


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
        firsts.append(Row(row.line, row.cells[:1]))
        rests.append(numbers.read(row.line, row.cells[1:]))
        if len(rests) > MAX_TEXTURES + HEAD_ROWS:
            check_texture_count(len(rests))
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
    check_texture_count(count)
    labels = [row.cells[0] for row in firsts]
    has_names = None in map(number, labels) and _are_ids(labels)
    labelled = width > count or len(header) > count or has_names
    corner, columns = (header[:1], header[1:]) if len(header) > count else ([], header)
    values_wide = len(columns) or width - labelled
    if values_wide != count or width - labelled > count or (labelled and not _are_ids(labels)):
        raise _not_square(firsts, rests, columns)
    if labelled:
        columns = _without_r_prefixes(columns, labels)

    cells = np.full((count, count), np.nan)
    places = _row_places(labels, columns) if labelled and columns else range(count)
    for place, first, rest in zip(places, firsts, rests, strict=True):
        values = rest if labelled else np.concatenate([numbers.read(*first), rest])
        cells[place, : len(values)] = values
    numbers.check()
    _check_no_row_is_cut(cells, dict(zip(places, firsts, strict=True)))
    ids = columns or (labels if labelled else None)
    if header[-1:] == [f"V{count}"] and header[-count] == "V1" and "V1" not in labels:
        ids = None  # R's names for columns that have none
    return Matrix(cells, ids, " ".join([caption, titles, *corner]))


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


def _row_places(labels: Sequence[str], columns: Sequence[str]) -> list[int]:
    for names in (labels, columns):
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise JudgementError(f"the id {some_of(repeated)} appears more than once")
    position = {name: index for index, name in enumerate(columns)}
    try:
        return [position[name] for name in match_ids(labels, columns)]
    except JudgementError:
        unmatched = [label for label in labels if label not in position]
        raise JudgementError(f"no column has the row label {some_of(unmatched)}") from None


def _check_no_row_is_cut(cells: Floats, rows: dict[int, Row]) -> None:
    """A lost cell shifts the rest of its row, which shows as the one gap in a full matrix."""
    gaps = np.argwhere(np.isnan(cells[:-1, -1:]))
    if np.isnan(cells).sum() == len(gaps) == 1:
        place = int(gaps[0, 0])
        if not np.allclose(cells[place, :-1], cells[:-1, place]):
            raise JudgementError(f"line {rows[place].line} is one value short")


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
    return JudgementError(
        f"the table is no matrix, and its headings ({some_of(first.cells)}) are not those of a "
        "known form; name its columns as in docs/evaluation.md, or give its form with --form"
    )


def _not_square(
    firsts: Sequence[Row], rests: Sequence[Floats], columns: Sequence[str]
) -> JudgementError:
    widest = max(range(len(rests)), key=lambda index: len(rests[index]))
    under = f" under {len(columns)} column ids" if columns else ""
    return JudgementError(
        f"the matrix is not square: it has {len(rests)} rows{under}, and line "
        f"{firsts[widest].line} has {len(rests[widest]) + 1} cells; if this is a list of "
        "judgements, name its columns as in docs/evaluation.md or give its form with --form"
    )
