"""Measures of a whole ranking."""

import numpy as np

from texsim_evaluation.judgements import Floats, Integers
from texsim_evaluation.rankings import Mask, Rankings


def spearman(rankings: Rankings) -> Floats:
    """Pearson's correlation of the two ranks; tied textures share their mean rank."""
    middle = (rankings.people.candidates + 1) / 2
    mean_rank = rankings.ahead + (rankings.in_machine_order(rankings.people.tied) + 1) / 2
    people = (mean_rank - middle) * _is_candidate(rankings)
    machine = (rankings.machine_rank - middle) * _is_candidate(rankings)
    spread = np.sqrt(np.vecdot(people, people) * np.vecdot(machine, machine))
    scores: Floats = np.vecdot(people, machine) / spread
    return scores


def kendall(rankings: Rankings) -> Floats:
    """Tau-b: (concordant - discordant) / sqrt(all pairs x the pairs people did not tie)."""
    pairs, untied = _pair_counts(rankings)
    return (untied - 2 * _inversions(rankings.people_rank)) / np.sqrt(pairs * untied)


def derived_triplet_agreement(rankings: Rankings) -> Floats:
    """The share that is concordant, of every (query, a, b) in which people prefer a or b."""
    _, untied = _pair_counts(rankings)
    return 1 - _inversions(rankings.people_rank) / untied


def footrule(rankings: Rankings) -> Floats:
    """1 - sum |r - r'| / floor(candidates^2 / 2), so that higher is better here too."""
    moves = np.abs(rankings.people_rank - rankings.machine_rank)
    total = np.sum(moves, axis=1, where=_is_candidate(rankings))
    scores: Floats = 1 - total / (rankings.people.candidates[:, 0] ** 2 // 2)
    return scores


def _is_candidate(rankings: Rankings) -> Mask:
    return rankings.machine_rank <= rankings.people.candidates


def _pair_counts(rankings: Rankings) -> tuple[Floats, Floats]:
    candidates = rankings.people.candidates[:, 0]
    pairs = candidates * (candidates - 1) / 2
    return pairs, pairs - (rankings.people.tied - 1).sum(axis=1) / 2


def _inversions(ranks: Integers) -> Integers:
    """How many pairs in each row are out of order: a merge sort of all rows at once."""
    rows, length = ranks.shape
    width = 1 << (length - 1).bit_length()
    keys = np.tile(2 * np.arange(1, width + 1, dtype=np.int32), (rows, 1))
    keys[:, :length] = 2 * ranks.astype(np.int32)
    inversions = np.zeros(rows, np.int64)
    for level in range(width.bit_length() - 1):
        half = 1 << level
        # The low bit marks a run's right half. Merging moves each of its keys one place to the
        # left for each inversion.
        in_right_half = (np.arange(width, dtype=np.int32) >> level) & 1
        merged = np.sort((keys | in_right_half).reshape(-1, 2 * half)).reshape(rows, width)
        inversions += (in_right_half - (merged & 1)) @ np.arange(width)
    return inversions
