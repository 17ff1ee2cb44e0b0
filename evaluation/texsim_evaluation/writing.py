"""Judgements as a file that `read_judgements` reads back."""

import csv
import io
import json
import math
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from texsim_evaluation.answers import Answers
from texsim_evaluation.errors import MAX_ROWS
from texsim_evaluation.judgements import Judgements
from texsim_evaluation.reading.headings import ATTRIBUTE
from texsim_evaluation.reading.lists import marks_a_gap
from texsim_evaluation.tables import as_text

Format = Literal["csv", "json"]
Cells = Sequence[str | float]


def write_judgements(judgements: Judgements, format: Format = "csv") -> bytes:
    """Each participant's answers, if they are known and fit in a table; otherwise their pool.

    >>> write_judgements(Judgements.from_triplets([("oak", "ash", "slate")]))
    b'anchor,positive,negative,votes\\r\\noak,ash,slate,1\\r\\n'
    """
    rows = _rows(judgements)
    if format == "json":
        header = next(rows)
        lines = (json.dumps([None if _is_gap(cell) else cell for cell in row]) for row in rows)
        data = ",\n".join(lines)
        return f'{{"columns": {json.dumps(header)}, "data": [\n{data}\n]}}\n'.encode()
    text = io.StringIO()
    csv.writer(text).writerows(map(_csv_cell, row) for row in rows)
    content = text.getvalue()
    # Without the mark, Excel takes UTF-8 for its local encoding.
    return content.encode("ascii" if content.isascii() else "utf-8-sig")


def _is_gap(cell: str | float) -> bool:
    return isinstance(cell, float) and math.isnan(cell)


def _csv_cell(cell: str | float) -> str:
    if isinstance(cell, str):
        return as_text(cell)
    if _is_gap(cell):
        return "NA"
    text = repr(cell).removesuffix(".0")
    # With exactly three decimals, the point could be read as parting thousands.
    return f"{text}0" if text[-4:-3] == "." and "e" not in text and abs(cell) >= 1 else text


def _rows(judgements: Judgements) -> Iterator[Cells]:
    answers = judgements.answers
    if judgements.has_trials and not judgements.participant_count:
        return _votes(judgements)
    if answers is not None and len(answers) < MAX_ROWS:
        return _answers(answers, named=judgements.participant_count > 0)
    if judgements.has_trials:
        return _votes(judgements)
    if judgements.form == "classes":
        return _classes(judgements)
    if judgements.form == "rankings":
        return _ranks(judgements)
    unknown = np.isnan(judgements.similarity)
    # A matrix's gaps are filled from across its diagonal.
    return _matrix(judgements) if (unknown == unknown.T).all() else _directed_pairs(judgements)


def _answers(answers: Answers, named: bool) -> Iterator[Cells]:
    textures, values = answers.textures, answers.values
    extra: list[str] = []
    match answers.form:
        case "matrix" | "pairs":
            header = [*(("query", "texture") if answers.directed else "ab"), answers.direction]
        case "groupings" | "classes":
            header, values = ["texture", "group" if named else "class"], values + 1
        case "rankings":
            header = ["query", "texture", "rank"]
        case "attributes":
            header = ["texture", *(ATTRIBUTE + name for name in answers.attributes)]
        case "triplets":
            header, textures = ["anchor", "positive", "negative"], textures[:, [0, 1, 3]]
        case "pair-of-pairs":
            header, extra = [*"abcd", "choice"], ["left"]
    yield ["participant"] * named + header
    names = [f"({name})" if marks_a_gap(name) else name or "(1)" for name in answers.participants]
    for who, places, numbers in zip(answers.who, textures.tolist(), values.tolist(), strict=True):
        yield [*[names[who]] * named, *(answers.ids[place] for place in places), *numbers, *extra]


def _votes(judgements: Judgements) -> Iterator[Cells]:
    trials, votes = np.unique(judgements.trials, axis=0, return_counts=True)
    extra = []
    if judgements.form == "triplets":
        trials = trials[:, [0, 1, 3]]
        yield ["anchor", "positive", "negative", "votes"]
    else:
        extra = ["left"]
        yield [*"abcd", "choice", "votes"]
    for places, count in zip(trials.tolist(), votes.tolist(), strict=True):
        yield [*(judgements.ids[place] for place in places), *extra, count]


def _classes(judgements: Judgements) -> Iterator[Cells]:
    yield ["texture", "class"]
    _, numbers = np.unique(judgements.similarity.argmax(axis=1), return_inverse=True)
    yield from zip(judgements.ids, (numbers + 1).tolist(), strict=True)


def _ranks(judgements: Judgements) -> Iterator[Cells]:
    yield ["query", "texture", "rank"]
    for query, row in enumerate(judgements.similarity):
        listed = [place for place in np.argsort(-row) if row[place] > 0 and place != query]
        ranks = np.searchsorted(-row[listed], -row[listed]) + 1
        for place, rank in zip(listed, ranks.tolist(), strict=True):
            yield [judgements.ids[query], judgements.ids[place], rank]


def _matrix(judgements: Judgements) -> Iterator[Cells]:
    yield ["similarity", *judgements.ids]
    for name, row in zip(judgements.ids, judgements.similarity, strict=True):
        yield [name, *row.tolist()]


def _directed_pairs(judgements: Judgements) -> Iterator[Cells]:
    yield ["query", "texture", "similarity"]
    for query, texture in np.argwhere(np.isfinite(judgements.similarity)):
        if query != texture:
            similarity = float(judgements.similarity[query, texture])
            yield [judgements.ids[query], judgements.ids[texture], similarity]
