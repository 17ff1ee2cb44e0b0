"""Fit one more stage on top of a ranker, by nested cross-validation, and judge the gain."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

from texsim_evaluation.errors import JudgementError
from texsim_evaluation.judgements import Integers, Judgements
from texsim_evaluation.learning.held_out import FOLDS, deal_folds, record
from texsim_evaluation.learning.targets import target_points
from texsim_evaluation.measures import query_scores
from texsim_evaluation.measures.trials import trial_agreement
from texsim_features import Model
from texsim_features.perceptual import ranker
from texsim_numerics.vectors import Floats

MIN_TEXTURES, MAX_TEXTURES = 8, 1500
MIN_TRIALS = 10
# The judged textures cannot show the harm that a few of them do to the rest of a collection, so
# with this many the shares are halved.
_FEW = 20
_NEAR = 0.1  # of the median squared distance, so that a uniform collection is not all copies
_TOLERANCE = 0.005  # a smaller gain in score counts as none

Scores = NDArray[np.float64]
OnProgress = Callable[[int, int], object]  # takes the fits done so far, and how many there are


class TrainedRanker(NamedTuple):
    model: Model
    measure: str
    before: float  # the current ranker, on textures it has not seen
    after: float  # the new one, cross-validated
    better: bool  # by more than twice the standard error of the gain, so not by luck

    @classmethod
    def judged(
        cls, model: Model, before: Scores, after: Scores, judgements: Judgements
    ) -> "TrainedRanker":
        measure = "trial agreement" if judgements.has_trials else "g@10"
        return cls(model, measure, _mean(before), _mean(after), is_gain(before, after))


def is_gain(before: Scores, after: Scores) -> bool:
    gains = (after - before)[np.isfinite(before)]
    return bool(gains.mean() > max(2 * gains.std(ddof=1) / np.sqrt(len(gains)), _TOLERANCE))


def most_judged(judgements: Judgements) -> Integers:
    """The positions of the textures to learn from: all those judged, up to the limit."""
    comparisons = np.isfinite(judgements.similarity) & ~np.eye(len(judgements), dtype=bool)
    counts = (comparisons | comparisons.T).sum(axis=1)
    shuffled = np.random.default_rng(0).permutation(np.flatnonzero(counts))
    if len(shuffled) < MIN_TEXTURES:
        raise JudgementError(f"{len(shuffled)} textures are judged; training needs {MIN_TEXTURES}")
    if 0 < len(judgements.trials) < MIN_TRIALS:
        raise JudgementError(
            f"there are {len(judgements.trials)} trials; training needs {MIN_TRIALS}"
        )
    return np.sort(shuffled[np.argsort(-counts[shuffled], kind="stable")][:MAX_TEXTURES])


def scores(distances: NDArray[Any], judgements: Judgements) -> Scores:
    """Agreement with each trial, or else each query's G@10: NaN if people ranked nothing."""
    if judgements.has_trials:
        return np.nan_to_num(trial_agreement(distances, judgements.trials), nan=0.5)
    return query_scores(distances, judgements.similarity, ["g@10"])["g@10"]


def scores_to_beat(distances: NDArray[Any], judgements: Judgements) -> Scores:
    """The current ranker's. Raises if they are too few to show a gain."""
    found = scores(distances, judgements)
    if np.isfinite(found).sum() < MIN_TEXTURES / 2:
        raise JudgementError("too few of the judgements call some textures more alike than others")
    return found


@dataclass(frozen=True, eq=False)
class NestedFit:
    """How much the stage weighs when a fold is scored is chosen on the other four folds."""

    judgements: Judgements
    vectors: Floats  # by the ranker that the stage is added to
    squared_distances: Floats  # by that ranker, had it not seen the query
    z: Floats  # what the stage reads
    fit: Callable[[Floats, Floats], Model]  # takes rows of `z`, and their targets
    cues: Sequence[Floats]  # as for `target_points`
    shares: tuple[float, ...]  # what the stage may weigh in a squared distance, ascending
    appearance: Floats  # by which copies are recognised
    farthest_copy: float  # as for `held_out.record`

    def stage(self, on_progress: OnProgress | None = None) -> Model:
        """Fitted to all the textures, with the record that gives its held-out distances."""
        folds = range(FOLDS)
        omissions = [*combinations(folds, 1), *combinations(folds, 2)]
        places = {}
        for done, omitted in enumerate(omissions):
            if on_progress:
                on_progress(done, len(omissions) + 1)
            places[frozenset(omitted)] = ranker.placed(self._fit_without(*omitted), self.z)
        outer = {fold: places[frozenset([fold])] for fold in folds}
        without = []
        for fold in folds:
            inner = {other: places[frozenset([fold, other])] for other in folds if other != fold}
            without.append(self._best_weight(inner) * outer[fold])

        weight = self._best_weight(outer)
        stage = self._fit_without()
        final = ranker.placed(stage, self.z)
        memory = record(self.appearance[None], [self.farthest_copy], self._folds, final, without)
        # Folds choose different weights, and a trial compares distances from two folds.
        spreads = [self._spread(each) for each in (weight * final, *without)]
        stretch = np.float32(spreads[0]) / np.array(spreads[1:], np.float32)
        return {**stage, **memory, "weight": weight, "stretch": stretch}

    @cached_property
    def _folds(self) -> Integers:
        """The files of one picture share a fold, as they would give each other's answers away."""
        squared = pdist(self.appearance, "sqeuclidean")
        farthest = self.farthest_copy * np.sum(self.appearance**2, axis=1).max()
        tree = hierarchy.linkage(squared, "complete")
        groups = hierarchy.fcluster(tree, min(farthest, _NEAR * np.median(squared)), "distance")
        if groups.max() < FOLDS:
            raise JudgementError(
                f"training needs {FOLDS} images that differ; near copies count once"
            )
        return deal_folds(groups)

    def _fit_without(self, *folds: int) -> Model:
        rows = ~np.isin(self._folds, folds)
        cues = [cue[rows] for cue in self.cues]
        return self.fit(self.z[rows], target_points(self._among(rows), self.vectors[rows], cues))

    def _best_weight(self, places_without: dict[int, Floats]) -> Floats:
        """The least weight that scores well. Each fold is placed by a stage that never saw it."""
        rows = np.isin(self._folds, list(places_without))
        learned = np.empty((rows.sum(), rows.sum()), np.float32)
        for fold, places in places_without.items():
            queries = self._folds[rows] == fold
            learned[queries] = ranker.squared_distances(places[rows][queries], places[rows])
        prior, judgements = self.squared_distances[np.ix_(rows, rows)], self._among(rows)
        shares = np.array(self.shares, np.float32) * len(self.z) / (len(self.z) + _FEW)
        means = np.array([_mean(scores(prior + share * learned, judgements)) for share in shares])
        return np.asarray(np.sqrt(shares[means >= means.max() - _TOLERANCE][0]))

    def _spread(self, places: Floats) -> float:
        return float(self.vectors.var(axis=0).sum() + places.var(axis=0).sum())

    def _among(self, rows: NDArray[np.bool_]) -> Judgements:
        return self.judgements.subset(compress(self.judgements.ids, rows))


def _mean(found: Scores) -> float:
    return float(np.nansum(found) / max(np.isfinite(found).sum(), 1))
