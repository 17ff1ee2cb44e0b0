"""Agreement with trials: the share in which the distances pick the pair that people picked."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from texsim_evaluation.judgements import Floats, Integers

DERIVED_TRIALS = 200_000


def derive_trials(similarity: NDArray[Any], count: int = DERIVED_TRIALS, seed: int = 0) -> Integers:
    """Random pairs of pairs, the more alike pair first. Those that people tie are left out."""
    known = np.isfinite(similarity)
    np.fill_diagonal(known, False)
    cells = np.flatnonzero(known)
    first, second = np.random.default_rng(seed).choice(cells, (2, count if len(cells) else 0))
    margin = similarity.take(first) - similarity.take(second)
    winners = np.where(margin > 0, first, second)[margin != 0]
    losers = np.where(margin > 0, second, first)[margin != 0]
    return np.stack([*np.divmod(winners, len(known)), *np.divmod(losers, len(known))], axis=1)


def trial_keys(trials: Integers) -> Integers:
    """One number for each distinct trial, however it was answered."""
    pairs = np.sort(trials.reshape(-1, 2, 2), axis=2).astype(np.int64) @ [2**16, 1]
    return (np.sort(pairs) @ [2**32, 1]).astype(np.int64)


def majority(trials: Integers) -> Integers:
    """Each distinct trial once, as most people answered it. Even splits are left out."""
    return tally(trials)[0]


def tally(trials: Integers) -> tuple[Integers, Integers]:
    """The `majority`, and for each of its trials the votes for and against."""
    pairs = np.sort(trials.reshape(-1, 2, 2), axis=2)
    keys = pairs.astype(np.int64) @ [2**16, 1]
    votes = np.sign(keys[:, 1] - keys[:, 0])
    ascending = np.where(votes[:, None, None] > 0, pairs, pairs[:, ::-1]).reshape(-1, 4)
    _, first, which = np.unique(trial_keys(trials), return_index=True, return_inverse=True)
    margin = np.bincount(which, votes, len(first))
    answers = np.where(margin[:, None] > 0, ascending[first], ascending[first][:, [2, 3, 0, 1]])
    total, lead = np.bincount(which, minlength=len(first)), np.abs(margin).astype(np.int64)
    counts = np.stack([total + lead, total - lead], axis=1) // 2
    return answers[margin != 0], counts[margin != 0]


def trial_agreement(distances: NDArray[Any], trials: Integers) -> Floats:
    """For each trial 1 or 0, or NaN where the distances tie."""
    nearer, farther = distances[trials[:, 0], trials[:, 1]], distances[trials[:, 2], trials[:, 3]]
    return np.select([nearer < farther, nearer > farther], [1.0, 0.0], np.nan)


def by_texture(agreement: Floats, trials: Integers, count: int) -> Floats:
    """The mean agreement of the trials that each texture appears in."""
    decided = ~np.isnan(agreement)
    textures = trials[decided].ravel()
    agreed = np.bincount(textures, agreement[decided].repeat(trials.shape[1]), count)
    with np.errstate(invalid="ignore"):
        return agreed / np.bincount(textures, minlength=count)


def pair_of_pairs_agreement(
    distances: NDArray[Any], similarity: NDArray[Any], count: int = DERIVED_TRIALS, seed: int = 0
) -> float:
    """Agreement, from 0 to 1, with trials derived from a similarity matrix."""
    return float(np.nanmean(trial_agreement(distances, derive_trials(similarity, count, seed))))
