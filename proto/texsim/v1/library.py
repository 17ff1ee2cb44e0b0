"""The messages of library.proto, which documents each field."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from texsim.v1.textures import ItemResult, Outcome

MAX_NAMED = 1000  # in each list of a report


@dataclass(frozen=True)
class Count:
    count: int
    unknown_keys: Sequence[str]


@dataclass(frozen=True)
class KeySummary:
    key: str
    count: int
    value_count: int
    number_count: int
    minimum: float | None
    maximum: float | None


@dataclass(frozen=True)
class KeySummaries:
    keys: Sequence[KeySummary]
    unknown_keys: Sequence[str]


@dataclass(frozen=True)
class ValueCount:
    value: str
    count: int


@dataclass(frozen=True)
class ValuePage:
    values: Sequence[ValueCount]
    next_page_token: str
    unknown_keys: Sequence[str]


@dataclass(frozen=True)
class Changes:
    changed: int
    unchanged: int
    failed: int
    ids: Sequence[str]
    failures: Sequence[ItemResult]
    unknown_keys: Sequence[str] = ()

    @classmethod
    def of(cls, results: Iterable[ItemResult], unknown_keys: Sequence[str] = ()) -> "Changes":
        ids, failures, unchanged = [], [], 0
        for result in results:
            if result.outcome is Outcome.UNCHANGED:
                unchanged += 1
            elif result.outcome is Outcome.FAILED:
                failures.append(result)
            else:
                ids.append(result.id)
        counts = len(ids), unchanged, len(failures)
        return cls(*counts, ids[:MAX_NAMED], failures[:MAX_NAMED], unknown_keys)


@dataclass(frozen=True)
class UnmatchedRow:
    row: int
    name: str
    reason: str


@dataclass(frozen=True)
class CatalogueReport:
    id_column: str
    changes: Changes
    unmatched_row_count: int
    unmatched_rows: Sequence[UnmatchedRow]
    unmatched_texture_count: int
    unmatched_textures: Sequence[str]


@dataclass(frozen=True)
class Copy:
    id: str
    width: int
    height: int
    byte_count: int
    identical: bool


@dataclass(frozen=True)
class DuplicateGroup:
    textures: Sequence[Copy]


@dataclass(frozen=True)
class Duplicates:
    groups: Sequence[DuplicateGroup]
    compared: int
    skipped: int
    unknown_keys: Sequence[str]
