"""What each participant said, before it is pooled into one similarity matrix."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from texsim_evaluation.errors import (
    JudgementError,
    check_answer_count,
    check_texture_count,
    some_of,
)

Form = Literal[
    "matrix", "pairs", "groupings", "rankings", "pair-of-pairs", "triplets", "classes", "attributes"
]
Values = Literal["similarity", "distance"]
Floats = NDArray[np.float64]
Integers = NDArray[np.signedinteger[Any]]

TRIAL_FORMS = ("pair-of-pairs", "triplets")


@dataclass(frozen=True, eq=False)
class Answers:
    """`who`, `textures` and `values` have a row for each answer.

    form                     textures        values
    matrix, pairs            a, b            the rating
    groupings, classes       a               the number of its group
    rankings                 query, a        its rank
    pair-of-pairs, triplets  a, b, c, d      none: a and b are the more alike
    attributes               a               a rating of each attribute, or NaN
    """

    form: Form
    ids: tuple[str, ...]
    participants: tuple[str, ...]  # one empty name, if they are not known
    who: Integers  # positions in `participants`
    textures: Integers  # positions in `ids`
    values: Floats
    attributes: tuple[str, ...] = ()
    direction: Values = "similarity"
    directed: bool = False  # a rating belongs to the row of its first texture alone
    numbered: bool = False  # the source had no ids, so these are its row numbers from 1

    @classmethod
    def of(
        cls,
        form: Form,
        who: Sequence[str],
        textures: Sequence[Sequence[str]],
        values: ArrayLike = (),
    ) -> "Answers":
        """From each answer's participant, textures and values. `who` may be empty."""
        if not textures:
            raise JudgementError("there are no judgements")
        check_answer_count(len(textures))
        ids = tuple(sorted({name for row in textures for name in row}))
        check_texture_count(len(ids))
        names = who or [""] * len(textures)
        participants = tuple(sorted(set(names)))
        return cls(
            form,
            ids,
            participants,
            _positions(names, participants),
            _positions((name for row in textures for name in row), ids).reshape(len(textures), -1),
            np.array(values, np.float64).reshape(len(textures), -1),
        )

    @classmethod
    def of_groupings(cls, groupings: Mapping[str, Iterable[Collection[str]]]) -> "Answers":
        """From each participant's groups."""
        who, textures, numbers = [], [], []
        for participant, groups in groupings.items():
            placed = [(name, number) for number, group in enumerate(groups) for name in set(group)]
            counts = Counter(name for name, _ in placed)
            if twice := [name for name, count in counts.items() if count > 1]:
                raise JudgementError(f"one participant put {some_of(twice)} in two groups")
            for name, number in sorted(placed):
                who.append(participant)
                textures.append([name])
                numbers.append(number)
        return cls.of("groupings", who, textures, numbers)

    @classmethod
    def of_rankings(cls, lists: Sequence[tuple[str, str, Mapping[str, float]]]) -> "Answers":
        """From (participant, query, {texture: rank})."""
        who, textures, places = [], [], []
        made: Counter[tuple[str, str]] = Counter()
        for participant, query, ranks in lists:
            # A further list for one query counts as a further participant's.
            made[participant, query] += 1
            count = made[participant, query]
            who += [participant if count == 1 else f"{participant}({count})"] * len(ranks)
            textures += [(query, name) for name in ranks]
            places += list(ranks.values())
        return cls.of("rankings", who, textures, places)

    def __len__(self) -> int:
        return len(self.who)

    def rows(self, kept: NDArray[Any]) -> "Answers":
        return replace(
            self, who=self.who[kept], textures=self.textures[kept], values=self.values[kept]
        )

    def subset(self, ids: Sequence[str]) -> "Answers":
        """The answers about these textures alone."""
        position = {name: index for index, name in enumerate(ids)}
        moved = np.array([position.get(name, -1) for name in self.ids], np.int32)[self.textures]
        return replace(self, ids=tuple(ids), textures=moved).rows(np.all(moved >= 0, axis=1))


def joined(files: Sequence[tuple[str, Answers]]) -> Answers:
    """One study from named files. A file that names no participants is one participant's."""
    first_name, first = files[0]
    for name, answers in files:
        if _kind(answers) != _kind(first):
            raise JudgementError(
                f"{first_name} holds {_kind(first)}, but {name} holds {_kind(answers)}"
            )
    check_answer_count(sum(len(answers) for _, answers in files))
    ids = tuple(sorted({name for _, answers in files for name in answers.ids}))
    check_texture_count(len(ids))

    participants: list[str] = []
    who, textures, values = [], [], []
    for name, answers in files:
        who.append(answers.who + len(participants))
        textures.append(answers.subset(ids).textures)
        values.append(
            answers.values[:, _positions(first.attributes, answers.attributes)]
            if first.attributes
            else answers.values
        )
        participants += [f"{name} {person}".strip() for person in answers.participants]
    if len(set(map(str.casefold, participants))) < len(participants):
        participants = [f"{number} {name}" for number, name in enumerate(participants, 1)]
    return replace(
        first,
        form="groupings" if first.form == "classes" and len(files) > 1 else first.form,
        ids=ids,
        participants=tuple(participants),
        who=np.concatenate(who),
        textures=np.concatenate(textures),
        values=np.concatenate(values),
        directed=any(answers.directed for _, answers in files),
        numbered=any(answers.numbered for _, answers in files),
    )


def _kind(answers: Answers) -> str:
    if answers.form == "attributes":
        return f"the attributes {', '.join(sorted(answers.attributes))}"
    if answers.form in ("matrix", "pairs"):
        return f"{answers.direction} values as {answers.form}"
    return answers.form


def _positions(names: Iterable[str], among: Sequence[str]) -> Integers:
    position = {name: index for index, name in enumerate(among)}
    return np.array([position[name] for name in names], np.int32)
