"""Scoring rankers against one ground truth, and comparing them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from texsim_evaluation.ceiling import noise_ceiling
from texsim_evaluation.errors import MAX_TEXTURES, JudgementError
from texsim_evaluation.judgements import Floats, Integers, Judgements
from texsim_evaluation.measures import MEASURES, measure_names, score_block, trials
from texsim_evaluation.rankings import People, Rankings, query_blocks
from texsim_evaluation.statistics import Estimate, bootstrap, holm, paired_p_value

DEPTHS = (10, 20, 40, 60)
MAX_DEPTHS = 16
SHOWN = 10
PAIR_OF_PAIRS = "pair-of-pairs"
_CHANCE_QUERIES = 2_000


@dataclass(frozen=True, eq=False)
class Scores:
    """How one ranker did."""

    samples: Mapping[str, Floats]  # by measure: a score for each query, or for each real trial
    by_query: Floats  # the headline measure
    nearest: Sequence[Sequence[int]]  # the machine's top `SHOWN` for each query

    def means(self) -> dict[str, float]:
        return {name: float(np.nanmean(sample)) for name, sample in self.samples.items()}

    def worst_first(self) -> list[int]:
        """The queries that have a score. Many score 0, so their whole rankings order those."""
        order = np.lexsort([self.samples.get("spearman", self.by_query), self.by_query])
        return list(order[: np.isfinite(self.by_query).sum()].tolist())

    def estimates(self) -> dict[str, Estimate]:
        return {name: bootstrap(sample) for name, sample in self.samples.items()}


@dataclass(frozen=True)
class Standing:
    rank: int
    p_value: float | None  # that it is really as good as the leader; None for the leader


@dataclass(frozen=True)
class Disagreement:
    people: tuple[str, str]  # the pair that most people found the more alike
    machine: tuple[str, str]
    votes_for: int  # people's pair
    votes_against: int


class Scorer:
    """Prepares people's side once, for any number of rankers.

    Pair-of-pairs and triplet truths are scored by agreement alone, since nobody ranked anything.
    `between_blocks` is called often, and may raise to stop the work.

    >>> truth = Judgements.from_classes({"a": "wood", "b": "wood", "c": "stone", "d": "stone"})
    >>> Scorer(truth, [1]).score(1 - truth.similarity).means()["g@1"]
    1.0
    """

    def __init__(
        self,
        truth: Judgements,
        depths: Sequence[int] = DEPTHS,
        between_blocks: Callable[[], None] = lambda: None,
    ) -> None:
        if (
            not 1 <= len(depths) <= MAX_DEPTHS
            or not 1 <= min(depths) <= max(depths) <= MAX_TEXTURES
        ):
            raise JudgementError(f"give up to {MAX_DEPTHS} values of N, each 1 to {MAX_TEXTURES:,}")
        if len(truth) < 3:
            raise JudgementError(f"scoring needs 3 judged textures, and there are {len(truth)}")
        self.truth = truth
        self._depths = depths
        self._between_blocks = between_blocks
        if truth.has_trials:
            self.measures: list[str] = [truth.form]
            prefers = bool(len(self._trials))
        else:
            self.measures = measure_names(dict.fromkeys(depths))
            # One query's list says nothing about how alike another's textures are.
            self.measures += [] if truth.form == "rankings" else [PAIR_OF_PAIRS]
            prefers = any(people.has_preference.any() for _, people in self._each_block())
        if not prefers:
            raise JudgementError("the judgements prefer no texture to another, so nothing scores")
        self.headline = self.measures[0]

    def _each_block(self) -> Iterator[tuple[slice, People]]:
        count = len(self.truth)
        for block in query_blocks(count, count):
            self._between_blocks()
            yield block, People.of(self.truth.similarity, np.arange(count)[block])

    @cached_property
    def _blocks(self) -> list[tuple[slice, People]]:
        return list(self._each_block())

    @cached_property
    def _trials(self) -> Integers:
        truth = self.truth
        if truth.has_trials:
            return trials.majority(truth.trials)
        return trials.derive_trials(truth.similarity)

    def score(self, distances: NDArray[Any], measures: Sequence[str] | None = None) -> Scores:
        """`distances` is n x n, in the order of the truth's ids; infinity is "not retrieved".

        A measure that cannot be taken on any query is left out.
        """
        count = len(self.truth)
        if distances.shape != (count, count):
            raise JudgementError(f"{count} textures are judged, but {distances.shape} are ranked")
        names = dict.fromkeys([self.headline, *(self.measures if measures is None else measures)])
        of_trials = self.truth.form if self.truth.has_trials else PAIR_OF_PAIRS
        samples = {name: np.empty(count) for name in names if name != of_trials}
        nearest = []
        for block, people in self._blocks:
            self._between_blocks()
            rankings = Rankings.of(people, distances[block])
            for name, sample in samples.items():
                sample[block] = score_block(rankings, name)
            nearest += _heads(rankings.order, rankings.retrieved.sum(axis=1))

        if self.truth.has_trials:
            agreement = trials.trial_agreement(distances, self._trials)
            if np.isnan(agreement).all():  # a ranker that decides nothing is as good as a coin
                agreement[:] = 0.5
            samples[of_trials] = agreement
            by_query = trials.by_texture(agreement, self._trials, count)
        else:
            by_query = samples[self.headline]
        if of_trials in names.keys() - samples and np.isfinite(distances).all():
            # Derived trials are as many as we like, so the unit of evidence stays the texture.
            agreement = trials.trial_agreement(distances, self._trials)
            samples[of_trials] = trials.by_texture(agreement, self._trials[:, :1], count)
        taken = {name: sample for name, sample in samples.items() if not np.isnan(sample).all()}
        return Scores(taken, by_query, nearest)

    @cached_property
    def chance(self) -> dict[str, float]:
        """What a random ranking scores: exact where that is known, otherwise simulated."""
        chance = dict.fromkeys(self.measures, 0.5)
        simulated = []
        for name in chance:
            if measure := MEASURES.get(name.partition("@")[0]):
                if measure.chance is None:
                    simulated.append(name)
                else:
                    chance[name] = measure.chance
        if not simulated:
            return chance

        random = np.random.default_rng(0)
        usable = np.flatnonzero(np.concatenate([p.has_preference for _, p in self._blocks]))
        queries = np.resize(random.permutation(usable), _CHANCE_QUERIES)
        samples = np.empty((len(simulated), len(queries)))
        for block in query_blocks(len(queries), len(self.truth)):
            self._between_blocks()
            people = People.of(self.truth.similarity, queries[block])
            rankings = Rankings.of(people, random.random(people.ahead.shape))
            samples[:, block] = [score_block(rankings, name) for name in simulated]
        means = np.nansum(samples, axis=1) / np.isfinite(samples).sum(axis=1).clip(1)
        return chance | dict(zip(simulated, means.tolist(), strict=True))

    @cached_property
    def ceiling(self) -> dict[str, float]:
        """What half of the participants score against the other half. It may be empty."""

        def score(half: Judgements, distances: Floats) -> dict[str, float]:
            return Scorer(half, self._depths, self._between_blocks).score(distances).means()

        return noise_ceiling(self.truth, score)

    def disagreements(self, scores: Scores) -> Iterator[Disagreement]:
        """The real trials that a ranker answers unlike most people, the clearest majority first."""
        if not self.truth.has_trials:
            return
        decided, votes = trials.tally(self.truth.trials)
        missed = np.flatnonzero(scores.samples[self.headline] == 0)
        for trial in missed[np.argsort(votes[missed, 1] - votes[missed, 0], kind="stable")]:
            a, b, c, d = (self.truth.ids[place] for place in decided[trial])
            yield Disagreement((a, b), (c, d), *votes[trial].tolist())

    @cached_property
    def people_nearest(self) -> list[list[int]]:
        """People's top `SHOWN` for each query, or as many as they listed."""
        return [
            head
            for _, people in self._blocks
            for head in _heads(np.argsort(people.ahead, kind="stable"), people.listed[:, 0])
        ]

    def leaderboard(self, rankers: Sequence[Scores]) -> list[Standing]:
        """Each ranker's place by the headline measure, and a paired test against the leader."""
        samples = [scores.samples[self.headline] for scores in rankers]
        leader, *others = np.argsort([-np.nanmean(s) for s in samples], kind="stable").tolist()
        p_values = holm([paired_p_value(samples[leader], samples[other]) for other in others])
        standings = {leader: Standing(1, None)}
        for rank, (other, p_value) in enumerate(zip(others, p_values, strict=True), 2):
            standings[other] = Standing(rank, p_value)
        return [standings[index] for index in range(len(rankers))]


def distances_from(ranking: Judgements, ids: Sequence[str]) -> Floats:
    """Ranked lists or a matrix made elsewhere, as distances between `ids`."""
    known = set(ranking.ids)
    places = [place for place, name in enumerate(ids) if name in known]
    similarity = ranking.subset(ids[place] for place in places).similarity
    if ranking.form == "rankings":
        similarity[similarity == 0] = np.nan
    distances = np.full((len(ids), len(ids)), np.inf)
    distances[np.ix_(places, places)] = np.where(np.isnan(similarity), np.inf, -similarity)
    return distances


def _heads(order: Integers, lengths: Integers) -> list[list[int]]:
    rows = order[:, :SHOWN].tolist()
    return [row[:length] for row, length in zip(rows, lengths.tolist(), strict=True)]
