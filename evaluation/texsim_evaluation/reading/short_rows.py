"""A lost cell shifts the rest of its row, so a matrix's row may end early only with good reason."""

from collections.abc import Sequence

import numpy as np

from texsim_evaluation.answers import Floats, Integers
from texsim_evaluation.errors import JudgementError


def check_no_row_is_short(
    cells: Floats, lines: Sequence[int], filled: Integers, written: Integers
) -> None:
    """For each row: its line, how many values up to its last, and how many cells were written."""
    ends = _ends(cells, filled)
    if lacking := np.flatnonzero(written < ends).tolist():
        first = min(lacking, key=lines.__getitem__)
        raise JudgementError(f"line {lines[first]} has {written[first]} values, not {ends[first]}")
    if (filled < ends).any() and (row := _shifted_row(cells, filled, ends)) is not None:
        raise JudgementError(
            f"line {lines[row]} has {filled[row]} values, not {ends[row]}; if no cell is lost, "
            "write NA for those that were not judged"
        )


def _ends(cells: Floats, filled: Integers) -> Integers:
    """How many values each row should have: all, or those of a lower triangle."""
    count = len(cells)
    has_diagonal = 2 * np.isfinite(cells.diagonal()).sum() > count
    if (filled <= np.arange(1, count + 1)).all():
        return np.arange(count) + int(has_diagonal)
    ends = np.full(count, count)
    if not has_diagonal:  # the last row ends before it, or in an upper triangle has nothing
        ends[-1] = count - 1 if np.tril(np.isfinite(cells), -1).any() else 0
    return ends


def _shifted_row(cells: Floats, filled: Integers, ends: Integers) -> int | None:
    """Among rows that end in empty cells, as a spreadsheet leaves them, one that may be shifted."""
    short = filled < ends
    known = np.isfinite(cells)
    columns = np.arange(len(cells))
    expected = (columns < filled[:, None]) & (columns != columns[:, None])
    if not np.tril(known, -1).any():  # an upper triangle
        expected = np.triu(expected)
    has_other_gaps = (expected & ~known).any()

    both = known & known.T & (columns != columns[:, None])
    differs = both & ~np.isclose(cells, cells.T)
    if has_other_gaps and differs[np.ix_(~short, ~short)].any():
        return None  # in a matrix that is neither whole nor symmetric, nothing shows
    if differs[short].any():
        return int(np.argmax(differs.sum(axis=1) * short))
    unconfirmed = np.flatnonzero(short & ~both.any(axis=1))
    return int(unconfirmed[0]) if len(unconfirmed) and not has_other_gaps else None
