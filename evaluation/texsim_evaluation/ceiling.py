"""The noise ceiling: how well one half of the participants agrees with the other half."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from texsim_evaluation.answers import Answers, Floats, Integers
from texsim_evaluation.errors import JudgementError
from texsim_evaluation.judgements import Judgements
from texsim_evaluation.measures.trials import majority, trial_keys
from texsim_evaluation.pooling import pooled
from texsim_evaluation.rankings import Mask

# Gives the mean of each measure for a truth and a matrix of distances.
ScoreMeans = Callable[[Judgements, Floats], Mapping[str, float]]

MIN_OVERLAP = 0.25  # the share of the pairs or trials that both halves must have judged
_MAX_SPLITS = 10
_WORK = 500_000  # cells or answers over all splits: a large study is steady after fewer


def noise_ceiling(truth: Judgements, score: ScoreMeans) -> dict[str, float]:
    """By measure, the mean over seeded splits. Empty if too little was judged twice."""
    random = np.random.default_rng(0)
    size = len(truth.trials) if truth.has_trials else truth.similarity.size
    splits = int(np.clip(_WORK // size, 1, _MAX_SPLITS))
    if truth.has_trials:
        scores = list(_trial_agreements(truth, splits, random))
    elif truth.answers is not None and truth.participant_count > 1:
        halves = (_first_half(truth.answers.who, random) for _ in range(splits))
        scores = [_agreement(truth, truth.answers, half, score, random) for half in halves]
    else:
        return {}
    names = dict.fromkeys(name for split in scores for name in split)
    return {name: float(np.mean([s[name] for s in scores if name in s])) for name in names}


def _first_half(who: Integers, random: np.random.Generator) -> Mask:
    people = random.permutation(np.unique(who))
    return np.isin(who, people[: (len(people) + 1) // 2])


def _agreement(
    truth: Judgements,
    answers: Answers,
    half: Mask,
    score: ScoreMeans,
    random: np.random.Generator,
) -> Mapping[str, float]:
    """One half's pooled answers, as a ranker, against the other's."""
    try:
        ranker, judges = pooled(answers.rows(half)), pooled(answers.rows(~half))
        judges[np.isnan(ranker)] = np.nan
        if _pair_count(judges) < MIN_OVERLAP * _pair_count(truth.similarity):
            return {}
        # The ranker's ties go by chance, as the order of the ids may say something.
        distances = np.nan_to_num(1 - ranker) + 1e-9 * random.random(ranker.shape)
        return score(replace(truth, similarity=judges, answers=None), distances)
    except JudgementError:  # a half compared nothing, or preferred nothing
        return {}


def _pair_count(similarity: Floats) -> int:
    return int(np.isfinite(similarity).sum() - np.isfinite(similarity.diagonal()).sum())


def _trial_agreements(
    truth: Judgements, splits: int, random: np.random.Generator
) -> Iterator[Mapping[str, float]]:
    """Where the participants are not known, each answer counts as another person's."""
    distinct = len(np.unique(trial_keys(truth.trials)))
    if distinct == len(truth.trials):
        return
    who: Integers = np.arange(len(truth.trials))
    if truth.answers is not None and truth.participant_count:
        who = truth.answers.who
    for _ in range(splits):
        half = _first_half(who, random)
        first, second = majority(truth.trials[half]), majority(truth.trials[~half])
        _, in_first, in_second = np.intersect1d(
            trial_keys(first), trial_keys(second), return_indices=True
        )
        if len(in_first) >= MIN_OVERLAP * distinct:
            agreed = (first[in_first] == second[in_second]).all(axis=1)
            yield {truth.form: float(agreed.mean())}
