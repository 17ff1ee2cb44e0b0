"""The rows of a table that has one judgement a row, and the role of each column."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from texsim_evaluation.answers import Values
from texsim_evaluation.errors import JudgementError
from texsim_evaluation.tables import Row

_MAY_BE_EMPTY = ("value", "choice")


@dataclass(frozen=True)
class Listing:
    rows: Iterable[Row]
    columns: Mapping[str, int]
    header: Sequence[str]  # empty if there is none
    width: int  # how many cells most rows have; 0 if rows differ by their nature
    values: Values | None
    attributes: Sequence[int] = ()  # the columns, where each attribute has its own
    chosen_attributes: Sequence[str] = ()

    def checked_rows(self) -> Iterator[Row]:
        most = len(self.header) or self.width
        for row in self.rows:
            if row.cells == self.header or is_comment(row.cells):
                continue
            if self.width and (len(row.cells) > most or row.width < self.width):
                expected = f" under {most} headings" if self.header else f", not {most}"
                raise JudgementError(f"line {row.line} has {_written(row, most)} cells{expected}")
            yield row

    def record(self, row: Row, roles: Sequence[str]) -> list[str]:
        """The cells for these roles; an empty one for a role that no column plays."""
        record = []
        for role in roles:
            at = self.columns.get(role)
            record.append("" if at is None else unicodedata.normalize("NFC", cell_at(row, at)))
            if not record[-1] and at is not None and role not in _MAY_BE_EMPTY:
                raise JudgementError(f"line {row.line}: column {at + 1} ({role}) is empty")
        return record

    def records(self, *roles: str) -> Iterator[tuple[int, str, list[str]]]:
        """Each row's line, its participant, and its cells for these roles."""
        for row in self.checked_rows():
            yield row.line, self.participant(row), self.record(row, roles)

    def participant(self, row: Row) -> str:
        """Empty if it is not given."""
        at = self.columns.get("participant")
        return "" if at is None else folded(cell_at(row, at))


def cell_at(row: Row, column: int) -> str:
    return row.cells[column] if column < len(row.cells) else ""


def is_comment(cells: Sequence[str]) -> bool:
    return cells[0] in ("#", "%") or (len(cells) == 1 and cells[0].startswith("#"))


@lru_cache(maxsize=4096)
def folded(label: str) -> str:
    """Labels that differ only in case, spacing, Unicode form or a full stop are one label."""
    text = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    return text.removesuffix(".") or text


def _written(row: Row, most: int) -> int:
    return len(row.cells) if len(row.cells) > most else row.width
