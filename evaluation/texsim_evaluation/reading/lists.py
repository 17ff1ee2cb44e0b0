"""Listings of ratings, groups, classes and ranks."""

import math
from collections import defaultdict
from dataclasses import replace
from functools import lru_cache
from unicodedata import normalize

from texsim_evaluation.answers import Answers
from texsim_evaluation.errors import JudgementError, check_answer_count
from texsim_evaluation.judgements import class_answers
from texsim_evaluation.reading.direction import direction_named, unknown_direction
from texsim_evaluation.reading.headings import roles_in
from texsim_evaluation.reading.listing import Listing, cell_at, folded
from texsim_evaluation.tables.numbers import MISSING, Numbers, number


def pairs(listing: Listing) -> Answers:
    heading = listing.header[listing.columns["value"]] if listing.header else ""
    named = direction_named(heading)
    if named and listing.values not in (None, named):
        raise JudgementError(f"the column {heading!r} does not hold {listing.values} values")
    direction = listing.values or named
    if direction is None:
        raise unknown_direction("the ratings could be similarities or distances")
    numbers = Numbers()
    has_queries = not {"a", "b"} <= listing.columns.keys()
    roles = ("query", "texture") if has_queries else ("a", "b")
    participants, rated, ratings = [], [], []
    values: dict[str, float] = {}  # a rating scale has few
    for line, who, (a, b, cell) in listing.records(*roles, "value"):
        if cell not in values:
            values[cell] = numbers.read(line, [cell]).item()
        if not math.isnan(rating := values[cell]):
            participants.append(who)
            rated.append((a, b))
            ratings.append(rating)
    numbers.check()
    # A table that lists each pair once means it both ways round.
    listed = {(a, b) for a, b in rated if a != b} if has_queries else set()
    directed = any((b, a) in listed for a, b in listed)
    answers = Answers.of("pairs", participants, rated, ratings)
    return replace(answers, direction=direction, directed=directed)


def pair_columns(listing: Listing) -> Answers:
    """A row a pair and a column a participant."""
    if listing.values is None:
        raise unknown_direction("the ratings could be similarities or distances")
    columns = _participant_columns(listing)
    numbers = Numbers()
    participants, rated, ratings = [], [], []
    for row in listing.checked_rows():
        pair = listing.record(row, "ab")
        given = numbers.read(row.line, [cell_at(row, column) for column in columns])
        for column, rating in zip(columns, given.tolist(), strict=True):
            if not math.isnan(rating):
                participants.append(listing.header[column])
                rated.append(pair)
                ratings.append(rating)
        check_answer_count(len(ratings))
    numbers.check()
    return replace(Answers.of("pairs", participants, rated, ratings), direction=listing.values)


def _participant_columns(listing: Listing) -> list[int]:
    columns = roles_in(listing.header)["participants"]
    if len({listing.header[column] for column in columns}) < len(columns):
        raise JudgementError("two columns have the same participant's name")
    return columns


@lru_cache(maxsize=4096)
def marks_a_gap(cell: str) -> bool:
    return cell.lower() in ("na", "n/a", "nan", "null") or cell.startswith(
        ("#N/A", "#REF!", "#DIV")
    )


def _label(line: int, cell: str) -> str:
    if marks_a_gap(cell):
        raise JudgementError(
            f"line {line}: {cell!r} marks a missing label; fill in or drop the row"
        )
    return folded(cell)


def groupings(listing: Listing) -> Answers:
    sessions: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for line, _, (who, group, texture) in listing.records("participant", "group", "texture"):
        sessions[_label(line, who)][_label(line, group)].append(texture)
    return Answers.of_groupings({who: groups.values() for who, groups in sessions.items()})


def grouping_columns(listing: Listing) -> Answers:
    """A row a texture and a column a participant, who did not see it if the cell is empty."""
    columns = _participant_columns(listing)
    sessions: dict[int, dict[str, list[str]]] = {column: defaultdict(list) for column in columns}
    for row in listing.checked_rows():
        (texture,) = listing.record(row, ["texture"])
        for column, groups in sessions.items():
            label = cell_at(row, column)
            if label.lower() in MISSING:
                continue
            if not (number(label) or 0.0).is_integer():
                message = f"line {row.line}: {label!r} is no group; choose the table's form"
                raise JudgementError(message, "form", ["matrix", "attributes"])
            groups[_label(row.line, label)].append(texture)
    named = {listing.header[column]: groups.values() for column, groups in sessions.items()}
    return Answers.of_groupings(named)


def classes(listing: Listing) -> Answers:
    labels: dict[str, str] = {}
    for line, _, (texture, label) in listing.records("texture", "class"):
        if labels.setdefault(texture, _label(line, label)) != _label(line, label):
            raise JudgementError(f"line {line}: {texture!r} is already in another class")
    return class_answers(labels)


def ranks(listing: Listing) -> Answers:
    lists: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for line, who, (query, texture, cell) in listing.records("query", "texture", "rank"):
        rank = number(cell)
        if rank is None or not math.isfinite(rank):
            raise JudgementError(f"line {line}: the rank {cell[:40]!r} is not a number")
        if lists[who, query].setdefault(texture, rank) != rank:
            raise JudgementError(f"line {line}: {texture!r} is ranked twice for {query!r}")
    return Answers.of_rankings([(who, query, ranks) for (who, query), ranks in lists.items()])


def ranked_rows(listing: Listing) -> Answers:
    lists = []
    entries = 0
    start = listing.columns["query"]
    for row in listing.checked_rows():
        query, *ranked = [normalize("NFC", cell) for cell in row.cells[start:] if cell] or [""]
        if not ranked or not row.cells[start] or len(set(ranked)) < len(ranked):
            raise JudgementError(f"line {row.line} is not a query followed by distinct textures")
        check_answer_count(entries := entries + len(ranked))
        places = {name: float(rank) for rank, name in enumerate(ranked, 1)}
        lists.append((listing.participant(row), query, places))
    return Answers.of_rankings(lists)
