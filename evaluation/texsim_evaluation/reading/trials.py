"""Listings of triplets and pairs of pairs, as single answers or as counts of votes."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from texsim_evaluation.answers import Answers, Form
from texsim_evaluation.errors import JudgementError, check_answer_count, some_of
from texsim_evaluation.matching import loosely
from texsim_evaluation.reading.headings import squeezed
from texsim_evaluation.reading.listing import Listing
from texsim_evaluation.tables.numbers import number

_FIRST = {"left", "l", "first", "1", "a", "ab", "arrowleft"}
_SECOND = {"right", "r", "second", "2", "b", "cd", "arrowright"}
_NEITHER = {"", "same", "tie", "equal", "skip", "skipped", "na", "nan", "none", "null"}
# Ways to give the odd one's place among three.
_PLACES = (("1", "2", "3"), ("0", "1", "2"), ("a", "b", "c"), ("left", "middle", "right"))
_BOTH_VOTES = ("votes for a", "votes for b")


class Trial(NamedTuple):
    """Two pairs, and how many found each the more alike."""

    participant: str
    first: tuple[str, str]
    second: tuple[str, str]
    votes: tuple[int, int]


def pair_of_pairs(listing: Listing) -> Answers:
    def trials() -> Iterator[Trial]:
        for line, who, cells in listing.records(*"abcd", "choice", "votes", *_BOTH_VOTES):
            a, b, c, d, choice, *counts = cells
            first = _chose_first(line, choice) if "choice" in listing.columns else None
            yield Trial(who, (a, b), (c, d), _votes(listing, line, first, counts))

    return _answers("pair-of-pairs", trials())


def triplets(listing: Listing) -> Answers:
    if listing.columns.get("choice") not in (None, listing.columns["nearer"]):
        nearer, choice = (listing.header[listing.columns[role]] for role in ("nearer", "choice"))
        raise JudgementError(
            f"the answer could be {nearer!r} or {choice!r}; name the columns anchor, a, b, "
            "choice, or remove the choice"
        )
    records = listing.records("query", "nearer", "farther", "votes", *_BOTH_VOTES)
    trials = (
        Trial(who, (query, near), (query, far), _votes(listing, line, True, counts))
        for line, who, (query, near, far, *counts) in records
    )
    return _answers("triplets", trials)


def triplet_choices(listing: Listing) -> Answers:
    records = list(listing.records("query", "a", "b", "choice", "votes", *_BOTH_VOTES))
    made = [cells[1:4] for _, _, cells in records if squeezed(cells[3]) not in _NEITHER]
    # Whether `2` is a side or a texture is settled for the whole column, never row by row.
    by_id = all(choice in (a, b) for a, b, choice in made)
    if by_id and made and {choice.lower() for *_, choice in made} <= _FIRST | _SECOND:
        raise JudgementError("the choices could be sides or textures; write left and right")
    trials = []
    for line, who, (query, a, b, choice, *counts) in records:
        first = choice == a if by_id and choice in (a, b) else _chose_first(line, choice)
        trials.append(Trial(who, (query, a), (query, b), _votes(listing, line, first, counts)))
    return _answers("triplets", trials)


def odd_ones_out(listing: Listing) -> Answers:
    """Three textures and the odd one among them; or the two alike, and the odd one."""
    records = list(listing.records("a", "b", "c", "odd", "votes"))
    places = _places_of_odd_ones([cells for _, _, cells in records if "c" in listing.columns])
    trials = []
    for line, who, (*shown, written, count) in records:
        odd = shown[places.index(written.lower())] if places else written
        alike = [texture for texture in shown if texture and texture != odd]
        if len(alike) != 2:
            raise JudgementError(f"line {line}: {odd!r} is not the odd one of {some_of(shown)}")
        votes = _count(line, count) if count else 1
        for anchor, other in (alike, alike[::-1]):
            trials.append(Trial(who, (anchor, other), (anchor, odd), (votes, 0)))
    return _answers("triplets", trials)


def _places_of_odd_ones(records: Sequence[Sequence[str]]) -> Sequence[str]:
    """What the three places are called. Empty if the odd ones are given by id."""
    if all(odd in shown for *shown, odd, _ in records):
        return ()
    written = {odd.lower() for *_, odd, _ in records}
    fitting = [places for places in _PLACES if written <= set(places)]
    return fitting[0] if len(fitting) == 1 else ()


def _chose_first(line: int, choice: str) -> bool | None:
    word = squeezed(loosely(choice))
    if choice.startswith("-") or word not in _FIRST | _SECOND | _NEITHER:
        raise JudgementError(
            f"line {line}: the choice {choice[:40]!r} is not left, right or same (or 1 and 2)"
        )
    return None if word in _NEITHER else word in _FIRST


def _votes(
    listing: Listing, line: int, chose_first: bool | None, counts: Sequence[str]
) -> tuple[int, int]:
    """For each pair. `counts` are the cells of `votes`, `votes for a` and `votes for b`."""
    sides = [role for role in _BOTH_VOTES if role in listing.columns]
    if len(sides) == 1:
        raise JudgementError(f"one column holds the {sides[0]}, but none holds those for the other")
    if sides:
        return _count(line, counts[1]), _count(line, counts[2])
    count = _count(line, counts[0]) if counts[0] else 1
    return count * (chose_first is True), count * (chose_first is False)


def _count(line: int, cell: str) -> int:
    value = number(cell)
    # Three noughts after a mark may be a thousand.
    if value is None or value < 0 or not value.is_integer() or cell.endswith((".000", ",000")):
        raise JudgementError(f"line {line}: {cell[:40]!r} is not a whole number of votes")
    check_answer_count(int(value))
    return int(value)


def _answers(form: Form, trials: Iterable[Trial]) -> Answers:
    who, textures, counts = [], [], []
    for participant, first, second, votes in trials:
        for order, count in zip((first + second, second + first), votes, strict=True):
            if count:
                who.append(participant)
                textures.append(order)
                counts.append(count)
    check_answer_count(sum(counts))
    return Answers.of(form, who, textures).rows(np.arange(len(counts)).repeat(counts))
