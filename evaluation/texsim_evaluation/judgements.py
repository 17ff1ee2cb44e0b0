"""What people said about some textures, whichever way they were asked."""

import io
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from texsim_evaluation.errors import JudgementError, check_texture_count, some_of
from texsim_evaluation.matching import find_ids, match_ids

Form = Literal["matrix", "pairs", "groupings", "rankings", "pair-of-pairs", "triplets", "classes"]
Values = Literal["similarity", "distance"]
Floats = NDArray[np.float64]
Integers = NDArray[np.signedinteger[Any]]


@dataclass(frozen=True, eq=False)
class Judgements:
    """A ground truth. Build one with `read_judgements` or a `from_` method.

    similarity: n x n, from 0 to 1, higher is more alike, NaN where people said nothing. Row i
        is what they said with texture i as the query, so it need not be symmetric.
    trials: for pair-of-pairs and triplets, one row of positions (a, b, c, d) an answer: a and b
        are more alike than c and d. In a triplet, c is a.
    numbered: the source had no ids, so these are its row numbers from 1.
    """

    ids: tuple[str, ...]
    similarity: Floats
    form: Form = "matrix"
    trials: Integers = field(default_factory=lambda: np.empty((0, 4), np.int32))
    numbered: bool = False

    def __post_init__(self) -> None:
        if self.similarity.shape != (len(self.ids),) * 2:
            raise JudgementError(f"{len(self.ids)} ids cannot label {self.similarity.shape} values")
        if repeated := [name for name, count in Counter(self.ids).items() if count > 1]:
            raise JudgementError(f"the id {some_of(repeated)} appears more than once")

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def has_trials(self) -> bool:
        return self.form in ("pair-of-pairs", "triplets")

    @classmethod
    def from_matrix(
        cls, ids: Iterable[str], matrix: ArrayLike, values: Values = "similarity"
    ) -> "Judgements":
        """From similarities or distances on any scale."""
        ids = tuple(ids)
        check_texture_count(len(ids))
        return cls(ids, _unit_similarity(np.array(matrix, np.float64), values))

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
        ids, pairs = _positions([rating[:2] for rating in ratings])
        cells = pairs[:, 0] * len(ids) + pairs[:, 1] if directed else _pair_keys(pairs, len(ids))
        rated, which = np.unique(cells, return_inverse=True)
        means = np.bincount(which, [rating[2] for rating in ratings]) / np.bincount(which)
        matrix = _filled(rated, means, len(ids), both_ways=not directed)
        return cls(ids, _unit_similarity(matrix, values), "pairs")

    @classmethod
    def from_groupings(cls, sessions: Sequence[Sequence[Collection[str]]]) -> "Judgements":
        """From each participant's groups.

        Similarity is the share of those who saw both textures that put them in one group.
        """
        ids = _sorted_ids(name for groups in sessions for group in groups for name in group)
        position = {name: index for index, name in enumerate(ids)}
        together, shown = np.zeros((2, len(ids), len(ids)), np.float32)
        for groups in sessions:
            members = [[position[name] for name in set(group)] for group in groups]
            placed = Counter(index for group in members for index in group)
            if twice := [ids[index] for index, count in placed.items() if count > 1]:
                raise JudgementError(f"one participant put {some_of(twice)} in two groups")
            shown[np.ix_(list(placed), list(placed))] += 1
            for group in members:
                together[np.ix_(group, group)] += 1
        with np.errstate(invalid="ignore"):
            return cls(ids, np.divide(together, shown, dtype=np.float64), "groupings")

    @classmethod
    def from_classes(cls, labels: Mapping[str, str]) -> "Judgements":
        """From each texture's class: alike within a class, unlike between classes."""
        classes = defaultdict(list)
        for texture, label in labels.items():
            classes[label].append(texture)
        return replace(cls.from_groupings([list(classes.values())]), form="classes")

    @classmethod
    def from_rankings(cls, lists: Sequence[tuple[str, Mapping[str, float]]]) -> "Judgements":
        """From (query, {texture: rank}), the most alike ranked lowest.

        A texture missing from a list is less alike than all that are on it. Several lists for
        one query are merged by mean rank.
        """
        ids = _sorted_ids(name for query, ranks in lists for name in (query, *ranks))
        position = {name: index for index, name in enumerate(ids)}
        points, voters = np.zeros((len(ids), len(ids))), np.zeros((len(ids), 1))
        longest = max(len(ranks) for _, ranks in lists)
        for query, ranks in lists:
            others = {name: rank for name, rank in ranks.items() if name != query}
            ahead = np.searchsorted(sorted(others.values()), list(others.values()))
            points[position[query], [position[name] for name in others]] += longest - ahead
            voters[position[query]] += 1
        with np.errstate(invalid="ignore"):
            points /= voters * (longest + 1)
        np.fill_diagonal(points, 1)
        return cls(ids, points, "rankings")

    @classmethod
    def from_pair_of_pairs(cls, answers: Sequence[tuple[str, str, str, str]]) -> "Judgements":
        """From (a, b, c, d), each one person's answer that a and b are the more alike pair."""
        ids, trials = _positions(answers)
        return cls(ids, _pair_strengths(trials, len(ids)), "pair-of-pairs", trials)

    @classmethod
    def from_triplets(cls, answers: Sequence[tuple[str, str, str]]) -> "Judgements":
        """From (anchor, nearer, farther)."""
        pairs = [(anchor, nearer, anchor, farther) for anchor, nearer, farther in answers]
        return replace(cls.from_pair_of_pairs(pairs), form="triplets")

    def subset(self, ids: Iterable[str]) -> "Judgements":
        """What people said about these textures alone, in this order."""
        ids = tuple(ids)
        position = {name: index for index, name in enumerate(self.ids)}
        kept = np.array([position[name] for name in ids], np.intp)
        if not self.has_trials:
            return replace(self, ids=ids, similarity=self.similarity[np.ix_(kept, kept)])
        moved = np.full(len(self), -1, np.int32)
        moved[kept] = np.arange(len(kept))
        trials = moved[self.trials]
        trials = trials[(trials >= 0).all(axis=1)]
        # Estimated afresh, so that nothing said about the other textures leaks into a fold.
        return replace(self, ids=ids, similarity=_pair_strengths(trials, len(ids)), trials=trials)

    def matched_to(self, available: Collection[str], skip_unknown: bool = False) -> "Judgements":
        """These judgements under a collection's own ids, sorted by id."""
        found = find_ids(self.ids, available)
        if self.numbered and (not found or find_ids(["0"], available)):
            raise JudgementError(
                "the matrix has no ids and the textures are not numbered from 1, so its rows "
                "cannot be matched; add a header row, or give the ids in row order (--ids)"
            )
        known = self.subset(found) if skip_unknown and found else self
        ids = tuple(match_ids(known.ids, available))
        return replace(known, ids=ids, numbered=False).subset(sorted(ids))

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez(buffer, **vars(self))
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Judgements":
        """Reads what `to_bytes` wrote. For a user's file, use `read_judgements`."""
        with np.load(io.BytesIO(stored), allow_pickle=False) as arrays:
            return cls(
                tuple(arrays["ids"].tolist()),
                arrays["similarity"],
                arrays["form"].item(),
                arrays["trials"],
                arrays["numbered"].item(),
            )


def _sorted_ids(names: Iterable[str]) -> tuple[str, ...]:
    distinct = set(names)
    if not distinct:
        raise JudgementError("there are no judgements")
    check_texture_count(len(distinct))
    return tuple(sorted(distinct))


def _positions(rows: Sequence[Sequence[str]]) -> tuple[tuple[str, ...], Integers]:
    ids = _sorted_ids(name for row in rows for name in row)
    position = {name: index for index, name in enumerate(ids)}
    return ids, np.array([[position[name] for name in row] for row in rows], np.int32)


def _pair_keys(pairs: Integers, count: int) -> Integers:
    """One number for each pair of positions, whichever way round it is."""
    keys: Integers = pairs.min(axis=-1).astype(np.int64) * count + pairs.max(axis=-1)
    return keys


def _filled(keys: Integers, values: NDArray[Any], count: int, both_ways: bool = True) -> Floats:
    matrix = np.full((count, count), np.nan)
    matrix.flat[keys] = values
    if both_ways:
        matrix.T.flat[keys] = values
    return matrix


def _unit_similarity(matrix: Floats, values: Values) -> Floats:
    """Rescales in place, keeping the order. Similarities from 0 to 1 stay as they are."""
    if matrix.ndim != 2:
        raise JudgementError(f"a matrix has two dimensions, not {matrix.ndim}")
    np.fill_diagonal(matrix, np.nan)
    if np.isnan(matrix).all():
        raise JudgementError("no two different textures are compared")
    low, high = min(0, float(np.nanmin(matrix))), max(1, float(np.nanmax(matrix)))
    if not np.isfinite(high - low):
        raise JudgementError("a value is infinite; leave a cell empty where nothing is known")
    matrix -= low
    matrix /= high - low
    if values == "distance":
        np.subtract(1, matrix, out=matrix)
    np.fill_diagonal(matrix, 1)
    return matrix


def _pair_strengths(trials: Integers, count: int) -> Floats:
    """A similarity for each pair shown: ridge least squares on `winner - loser = 1`."""
    from scipy.sparse import csr_array
    from scipy.sparse.linalg import lsqr
    from scipy.special import expit

    pairs, columns = np.unique(_pair_keys(trials.reshape(-1, 2), count), return_inverse=True)
    strengths = np.zeros(len(pairs))
    if len(trials):
        rows = np.arange(len(trials)).repeat(2)
        contests = csr_array((np.tile([1.0, -1.0], len(trials)), (rows, columns)))
        strengths = lsqr(contests, np.ones(len(trials)), damp=1)[0]
    similarity = _filled(pairs, expit(2 * strengths), count)
    np.fill_diagonal(similarity, 1)
    return similarity
