"""Listings of rated attributes."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from texsim_evaluation.answers import Answers
from texsim_evaluation.errors import JudgementError, check_answer_count
from texsim_evaluation.reading.headings import ATTRIBUTE
from texsim_evaluation.reading.listing import Listing, cell_at, folded
from texsim_evaluation.tables.numbers import Numbers


def in_columns(listing: Listing) -> Answers:
    """A row a texture, or one for each participant who rated it, and a column an attribute."""
    if not listing.attributes:
        raise JudgementError("no column holds an attribute's ratings", "attributes", listing.header)
    names = [
        listing.header[at].removeprefix(ATTRIBUTE) if listing.header else f"column {at + 1}"
        for at in listing.attributes
    ]
    if len(set(names)) < len(names):
        raise JudgementError("two attributes have the same heading")
    numbers = Numbers()
    rated: dict[tuple[str, str], list[float]] = {}
    for row in listing.checked_rows():
        who, (texture,) = listing.participant(row), listing.record(row, ["texture"])
        if (who, texture) in rated:
            raise JudgementError(
                f"line {row.line}: {texture!r} has attributes on an earlier line too; if several "
                "people rated it, add a column `participant`"
            )
        ratings = numbers.read(row.line, [cell_at(row, at) for at in listing.attributes])
        if np.isinf(ratings).any():
            raise JudgementError(f"line {row.line}: a rating is infinite")
        rated[who, texture] = ratings.tolist()
    numbers.check()
    return _answers(rated, names)


def in_rows(listing: Listing) -> Answers:
    """A row a rating, with its attribute's name. Repeated ratings are averaged."""
    wanted = set(map(folded, listing.chosen_attributes))
    numbers = Numbers()
    given: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for line, who, (texture, name, cell) in listing.records("texture", "attribute name", "value"):
        if wanted and folded(name) not in wanted:
            continue
        rating = numbers.read(line, [cell]).item()
        if math.isinf(rating):
            raise JudgementError(f"line {line}: a rating is infinite")
        if not math.isnan(rating):
            given[who, texture][folded(name)].append(rating)
    numbers.check()
    names = sorted(wanted or {name for ratings in given.values() for name in ratings})
    check_answer_count(len(given) * len(names))
    rated = {
        key: [fmean(ratings.get(name, [math.nan])) for name in names]
        for key, ratings in given.items()
    }
    return _answers(rated, names)


def _answers(rated: Mapping[tuple[str, str], list[float]], names: Sequence[str]) -> Answers:
    """From each participant's ratings of each texture."""
    participants, textures = [who for who, _ in rated], [[texture] for _, texture in rated]
    answers = Answers.of("attributes", participants, textures, list(rated.values()))

    known = np.zeros((len(answers.ids), len(names)), bool)
    np.logical_or.at(known, answers.textures[:, 0], ~np.isnan(answers.values))
    if not known.all():
        texture, attribute = np.argwhere(~known)[0]
        raise JudgementError(
            f"{answers.ids[texture]!r} has no rating of {names[attribute]!r}; fill it in, drop the "
            "texture, or choose the attributes to use",
            "attributes",
            names,
        )
    return replace(answers, attributes=tuple(names))
