"""Judgements from the files that people keep them in."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from pathlib import PurePath
from typing import Any

import numpy as np

from texsim_evaluation.answers import Answers, joined
from texsim_evaluation.errors import (
    MAX_ROWS,
    InputError,
    JudgementError,
    NoJudgements,
    as_judgement_error,
    check_answer_count,
    check_byte_count,
    some_of,
)
from texsim_evaluation.judgements import Judgements
from texsim_evaluation.matching import find_ids, match_ids
from texsim_evaluation.reading.arrays import Arrays, ids_among, read_arrays
from texsim_evaluation.reading.layouts import read_list
from texsim_evaluation.reading.matrices import Matrix, RatedMatrix, read_matrix
from texsim_evaluation.reading.options import Options
from texsim_evaluation.tables import Row, check_part, read_parts, several_parts
from texsim_evaluation.tables.rows import HEAD_ROWS

__all__ = ["Options", "read_judgements", "read_study"]

_NOTES_ROWS = 10  # a shorter sheet that cannot be read is taken for notes


def read_judgements(content: bytes, filename: str = "", **options: Any) -> Judgements:
    """Reads text (gzipped too), xlsx, JSON, npy, npz or a MATLAB file. Ids stay as written.

    The keywords are those of `Options`, for what the file does not show.

    >>> read_judgements(b"a,b,distance\\nbrick,tile,0.25\\n").similarity[0]
    array([1.  , 0.75])
    """
    with as_judgement_error():
        found = _read(content, filename, Options(**options))
    return found.judgements() if isinstance(found, RatedMatrix) else Judgements.from_answers(found)


def read_study(
    files: Iterable[tuple[str, bytes, Options]], available: Collection[str] = ()
) -> Judgements:
    """One truth from (name, content, options) of files of one form, each a participant's.

    The files may spell an id differently if it is one of those `available`.
    """
    read: list[tuple[str, Answers]] = []
    for name, content, options in files:
        with as_judgement_error(name):
            found = _read(content, name, options)
            answers = found.answers() if isinstance(found, RatedMatrix) else found
            known = find_ids(answers.ids, available)
            match_ids(known, known.values())  # refuses two spellings within the file
        ids = tuple(known.get(written, written) for written in answers.ids)
        read.append((PurePath(name).stem, replace(answers, ids=ids)))
        check_answer_count(sum(len(answers) for _, answers in read))
    if not read:
        raise JudgementError("there are no files")
    return Judgements.from_answers(joined(read))


def _read(content: bytes, filename: str, options: Options) -> Answers | RatedMatrix:
    check_byte_count(len(content))
    stem = PurePath(filename).stem
    if (arrays := read_arrays(content)) is not None:
        return _from_arrays(arrays, stem, options)
    parts = read_parts(content, options.part)
    if list(parts) == [""]:
        return _from_rows(list(islice(parts[""], HEAD_ROWS)), parts[""], stem, options)
    return _from_the_part(parts, stem, options)


def _from_rows(
    head: list[Row], rest: Iterator[Row], caption: str, options: Options
) -> Answers | RatedMatrix:
    answers = None if options.form == "matrix" else read_list(head, rest, options)
    if answers is None:
        return read_matrix(chain(head, rest), caption).rated(options)
    ids = options.listed_ids(answers.ids)
    if len(set(ids)) < len(ids):
        raise JudgementError("two of the numbers mean the same id")
    return replace(answers, ids=ids)


def _from_the_part(
    parts: Mapping[str, Iterator[Row]], stem: str, options: Options
) -> Answers | RatedMatrix:
    """The one part that holds judgements; others may hold notes."""
    found: dict[str, Answers | RatedMatrix] = {}
    damaged: dict[str, InputError] = {}
    notes: dict[str, InputError] = {}
    for name, rows in parts.items():
        head = None
        try:
            if head := list(islice(rows, HEAD_ROWS)):
                found[name] = _from_rows(head, rows, f"{stem} {name}", options)
        except InputError as error:
            is_short = head is not None and len(head) < _NOTES_ROWS and error.field != "values"
            (notes if is_short or isinstance(error, NoJudgements) else damaged)[name] = error
        if len(found) + len(damaged) > 1:
            unread = list(parts)[list(parts).index(name) + 1 :]
            raise several_parts([*found, *damaged, *unread])
    if found:
        return found.popitem()[1]
    errors = list((damaged or notes).items())[:3]
    if not errors:
        raise JudgementError("the file is empty")
    message = "; ".join(f"in {name!r}: {error}" for name, error in errors)
    raise JudgementError(message, errors[-1][1].field, errors[-1][1].options)


def _from_arrays(arrays: Arrays, stem: str, options: Options) -> Answers | RatedMatrix:
    is_list = options.form not in (None, "matrix") or bool(options.columns)
    name = _the_array(arrays, options.part, square=not is_list)
    array = arrays[name]
    if is_list:
        if len(array) > MAX_ROWS:
            raise JudgementError(f"the table has more than the limit of {MAX_ROWS:,} rows")
        rows = (
            Row(line, [str(cell).removesuffix(".0") for cell in cells.tolist()], len(cells))
            for line, cells in enumerate(array, 1)
        )
        return _from_rows(list(islice(rows, HEAD_ROWS)), rows, stem, options)
    ids = None if options.ids else ids_among(arrays, len(array))
    return Matrix(array.astype(np.float64, copy=False), ids, f"{stem} {name}").rated(options)


def _the_array(arrays: Arrays, part: str | None, square: bool) -> str:
    check_part(part, list(arrays))
    names = [
        name
        for name, array in arrays.items()
        if part in (None, name)
        and array.dtype.kind in "biuf"
        and array.ndim == 2
        and min(array.shape) > 1
        and (array.shape[0] == array.shape[1] or not square)
    ]
    # Beside numbers, a logical matrix is a mask.
    names = [name for name in names if arrays[name].dtype.kind != "b"] or names
    if len(names) > 1:
        raise several_parts(names)
    if not names:
        shapes = some_of([f"{name} {array.shape}".strip() for name, array in arrays.items()])
        others = shapes or "text, structs or arrays of more dimensions"
        raise JudgementError(
            f"the file holds no {'square ' * square}matrix of numbers, only {others}"
        )
    return names[0]
