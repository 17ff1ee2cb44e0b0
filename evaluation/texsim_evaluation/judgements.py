"""What people said about some textures, whichever way they were asked."""

import io
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from texsim_evaluation.answers import TRIAL_FORMS, Answers, Floats, Form, Integers, Values
from texsim_evaluation.errors import JudgementError, check_texture_count, some_of
from texsim_evaluation.matching import find_ids, match_ids
from texsim_evaluation.pooling import pair_strengths, pooled, unit_similarity

__all__ = ["Floats", "Form", "Integers", "Judgements", "Values"]

_ANSWERS = "answers."  # starts the names of their stored arrays


@dataclass(frozen=True, eq=False)
class Judgements:
    """A ground truth. Build one with `read_judgements` or a `from_` method.

    similarity: n x n, from 0 to 1, higher is more alike, NaN where people said nothing. Row i
        is what they said with texture i as the query, so it need not be symmetric.
    trials: for pair-of-pairs and triplets, one row of positions (a, b, c, d) an answer: a and b
        are more alike than c and d. In a triplet, c is a.
    numbered: the source had no ids, so these are its row numbers from 1.
    answers: what was pooled into `similarity`, if that is known.
    """

    ids: tuple[str, ...]
    similarity: Floats
    form: Form = "matrix"
    trials: Integers = field(default_factory=lambda: np.empty((0, 4), np.int32))
    numbered: bool = False
    answers: Answers | None = None

    def __post_init__(self) -> None:
        if self.similarity.shape != (len(self.ids),) * 2:
            raise JudgementError(f"{len(self.ids)} ids cannot label {self.similarity.shape} values")
        if repeated := [name for name, count in Counter(self.ids).items() if count > 1]:
            raise JudgementError(f"the id {some_of(repeated)} appears more than once")

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def has_trials(self) -> bool:
        return self.form in TRIAL_FORMS

    @property
    def participant_count(self) -> int:
        """0 if they are not known."""
        if self.answers is None or self.answers.participants == ("",):
            return 0
        return len(np.unique(self.answers.who))

    @classmethod
    def from_answers(cls, answers: Answers) -> "Judgements":
        judgements = cls(
            answers.ids, pooled(answers), answers.form, numbered=answers.numbered, answers=answers
        )
        return replace(judgements, trials=answers.textures) if judgements.has_trials else judgements

    @classmethod
    def from_matrix(
        cls, ids: Iterable[str], matrix: ArrayLike, values: Values = "similarity"
    ) -> "Judgements":
        """From similarities or distances on any scale."""
        ids = tuple(ids)
        check_texture_count(len(ids))
        return cls(ids, unit_similarity(np.array(matrix, np.float64), values))

    @classmethod
    def from_pairs(
        cls,
        ratings: Sequence[tuple[str, str, float]],
        values: Values = "similarity",
        directed: bool = False,
    ) -> "Judgements":
        """From (texture, texture, rating). A pair rated several times gets the mean.

        If `directed`, the first texture is a query, and a rating belongs to its row alone.
        """
        answers = Answers.of("pairs", (), [row[:2] for row in ratings], [row[2] for row in ratings])
        return cls.from_answers(replace(answers, direction=values, directed=directed))

    @classmethod
    def from_groupings(cls, sessions: Sequence[Sequence[Collection[str]]]) -> "Judgements":
        """From each participant's groups.

        Similarity is the share of those who saw both textures that put them in one group.
        """
        named = {str(number): groups for number, groups in enumerate(sessions, 1)}
        return cls.from_answers(Answers.of_groupings(named))

    @classmethod
    def from_classes(cls, labels: Mapping[str, str]) -> "Judgements":
        """From each texture's class: alike within a class, unlike between classes."""
        return cls.from_answers(class_answers(labels))

    @classmethod
    def from_rankings(cls, lists: Sequence[tuple[str, Mapping[str, float]]]) -> "Judgements":
        """From (query, {texture: rank}), the most alike ranked lowest.

        A texture missing from a list is less alike than all that are on it. Several lists for
        one query are merged by mean rank.
        """
        return cls.from_answers(Answers.of_rankings([("", *ranking) for ranking in lists]))

    @classmethod
    def from_pair_of_pairs(
        cls, answers: Sequence[tuple[str, str, str, str]], participants: Sequence[str] = ()
    ) -> "Judgements":
        """From (a, b, c, d), each one person's answer that a and b are the more alike pair."""
        return cls.from_answers(Answers.of("pair-of-pairs", participants, answers))

    @classmethod
    def from_triplets(
        cls, answers: Sequence[tuple[str, str, str]], participants: Sequence[str] = ()
    ) -> "Judgements":
        """From (anchor, nearer, farther)."""
        pairs = [(anchor, nearer, anchor, farther) for anchor, nearer, farther in answers]
        return cls.from_answers(Answers.of("triplets", participants, pairs))

    def subset(self, ids: Iterable[str]) -> "Judgements":
        """What people said about these textures alone, in this order."""
        ids = tuple(ids)
        position = {name: index for index, name in enumerate(self.ids)}
        kept = np.array([position[name] for name in ids], np.intp)
        answers = None if self.answers is None else self.answers.subset(ids)
        if not self.has_trials:
            similarity = self.similarity[np.ix_(kept, kept)]
            return replace(self, ids=ids, similarity=similarity, answers=answers)
        moved = np.full(len(self), -1, np.int32)
        moved[kept] = np.arange(len(kept))
        trials = moved[self.trials]
        trials = trials[(trials >= 0).all(axis=1)]
        # Estimated afresh, so that nothing said about the other textures leaks into a fold.
        similarity = pair_strengths(trials, len(ids))
        return replace(self, ids=ids, similarity=similarity, trials=trials, answers=answers)

    def renamed(self, ids: Iterable[str]) -> "Judgements":
        ids = tuple(ids)
        answers = None if self.answers is None else replace(self.answers, ids=ids, numbered=False)
        return replace(self, ids=ids, numbered=False, answers=answers)

    def matched_to(self, available: Collection[str], skip_unknown: bool = False) -> "Judgements":
        """These judgements under a collection's own ids, sorted by id."""
        found = find_ids(self.ids, available)
        if self.numbered and (not found or find_ids(["0"], available)):
            raise JudgementError(
                "the matrix has no ids and the textures are not numbered from 1, so its rows "
                "cannot be matched; add a header row, or give the ids in row order",
                "ids",
            )
        known = self.subset(found) if skip_unknown and found else self
        ids = match_ids(known.ids, available)
        return known.renamed(ids).subset(sorted(ids))

    def to_bytes(self) -> bytes:
        arrays = {name: value for name, value in vars(self).items() if name != "answers"}
        if self.answers is not None:
            arrays |= {_ANSWERS + name: value for name, value in vars(self.answers).items()}
        buffer = io.BytesIO()
        np.savez(buffer, **arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Judgements":
        """Reads what `to_bytes` wrote. For a user's file, use `read_judgements`."""
        with np.load(io.BytesIO(stored), allow_pickle=False) as file:
            values = {name: _restored(name, array) for name, array in file.items()}
        if f"{_ANSWERS}form" in values:
            members = {each.name: values.pop(_ANSWERS + each.name) for each in fields(Answers)}
            values["answers"] = Answers(**members)
        return cls(**values)


def class_answers(labels: Mapping[str, str]) -> Answers:
    classes = defaultdict(list)
    for texture, label in labels.items():
        classes[label].append(texture)
    return replace(Answers.of_groupings({"": classes.values()}), form="classes")


def _restored(name: str, array: NDArray[Any]) -> Any:
    if name.removeprefix(_ANSWERS) in ("ids", "participants", "attributes"):
        return tuple(array.tolist())
    return array if array.ndim else array.item()
