"""Fit a collection's ranker to its own judgements, on top of the shipped model."""

from collections.abc import Sequence
from itertools import combinations, compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

from texsim_evaluation.errors import JudgementError
from texsim_evaluation.judgements import Integers, Judgements
from texsim_evaluation.learning.held_out import FOLDS, deal_folds, honest_squared_distances, record
from texsim_evaluation.learning.regression import fit_stage
from texsim_evaluation.learning.targets import target_points
from texsim_evaluation.measures import query_scores
from texsim_evaluation.measures.trials import trial_agreement
from texsim_features import Feature, FeatureError, Model
from texsim_features.look import encoding
from texsim_features.perceptual import backbone, ranker
from texsim_numerics.vectors import Floats

MIN_TEXTURES, MAX_TEXTURES = 8, 1500
MIN_TRIALS = 10
# What the new stage may weigh in squared distance, where the shipped one weighs 1.
SHARES = (0.03, 0.1, 0.3, 1, 3)
# The judged textures cannot show the harm that a few of them do to the rest of a collection, so
# with this many the shares are halved.
_FEW = 20
_PULL = 2  # towards the relevance that the shipped model gives each group of statistics
_FARTHEST_COPY = 0.075  # reaches a re-encoded or rescaled file, and few other textures
_NEAR = 0.1  # of the median squared distance, so that a uniform collection is not all copies
_TOLERANCE = 0.005  # a smaller gain in score counts as none


class TrainedRanker(NamedTuple):
    model: Model
    measure: str
    before: float  # the current model, on textures it has not seen
    after: float  # the new one, cross-validated
    better: bool  # by more than twice the standard error of the gain, so not by luck


def train_ranker(feature: Feature, samples: Sequence[Any], judgements: Judgements) -> TrainedRanker:
    """`samples[i]` is `feature.sample` of the texture `judgements.ids[i]`.

    The new model is the shipped one plus a stage fitted here, in place of any earlier one.
    Raises a ValueError if the judgements are too few to learn from.
    """
    current = feature.model
    if current is None or not ranker.stages(current):
        raise FeatureError(
            f"{feature.name} cannot learn from judgements; `look` and `perceptual` can"
        )
    if "backbone" in current:
        backbone.check(current)
    kept = _most_judged(judgements)
    statistics = np.stack([ranker.joined(samples[index]) for index in kept])
    read = encoding.read if feature.name == "look" else ranker.read
    validation = _NestedCrossValidation(
        ranker.with_stage(current, "own", {}),
        read(current, statistics),
        judgements.subset(judgements.ids[index] for index in kept),
    )
    before = validation.honest_scores(current)
    if np.isfinite(before).sum() < MIN_TEXTURES / 2:
        raise JudgementError("too few of the judgements call some textures more alike than others")
    model = validation.learn()
    after = validation.honest_scores(model)
    gains = (after - before)[np.isfinite(before)]
    better = bool(gains.mean() > max(2 * gains.std(ddof=1) / np.sqrt(len(gains)), _TOLERANCE))
    measure = "trial agreement" if judgements.has_trials else "g@10"
    return TrainedRanker(model, measure, _mean(before), _mean(after), better)


def _most_judged(judgements: Judgements) -> Integers:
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


def _copy_groups(appearance: Floats) -> Integers:
    """One number for all the files of one picture, which would give each other's answers away."""
    squared = pdist(appearance, "sqeuclidean")
    farthest = _FARTHEST_COPY * np.sum(appearance**2, axis=1).max()
    tree = hierarchy.linkage(squared, "complete")
    groups: Integers = hierarchy.fcluster(
        tree, min(farthest, _NEAR * np.median(squared)), "distance"
    )
    return groups


class _NestedCrossValidation:
    """Fits and scores a new stage. A fold's share is chosen on the other four."""

    def __init__(self, prior: Model, reading: ranker.Reading, judgements: Judgements) -> None:
        self.prior, self.reading, self.judgements = prior, reading, judgements
        self.appearance, self.z = reading
        self.vectors = ranker.assembled(prior, reading)
        self.prior_distances, _ = honest_squared_distances(prior, self.vectors)
        self.folds = deal_folds(_copy_groups(self.appearance))
        self.shares = np.array(SHARES, np.float32) * len(self.z) / (len(self.z) + _FEW)
        if self.folds.max() < FOLDS - 1:
            raise JudgementError(
                f"training needs {FOLDS} images that differ; near copies count once"
            )

    def learn(self) -> Model:
        folds = range(FOLDS)
        outer = [self._places(fold) for fold in folds]
        inner = {frozenset(pair): self._places(*pair) for pair in combinations(folds, 2)}
        without = []
        for fold in folds:
            others = {other: inner[frozenset((fold, other))] for other in folds if other != fold}
            without.append(self._best_weight(others) * outer[fold])

        weight = self._best_weight(dict(enumerate(outer)))
        stage = self._fit_without()
        final = ranker.placed(stage, self.z)
        memory = record(self.appearance[None], [_FARTHEST_COPY], self.folds, final, without)
        # Folds choose different weights, and a trial compares distances from two folds.
        spreads = [self._spread(places) for places in (weight * final, *without)]
        stretch = np.float32(spreads[0]) / np.array(spreads[1:], np.float32)
        stage = {**stage, **memory, "weight": weight, "stretch": stretch}
        return ranker.with_stage(self.prior, "own", stage)

    def honest_scores(self, model: Model) -> NDArray[np.float64]:
        distances, _ = honest_squared_distances(model, ranker.assembled(model, self.reading))
        return _scores(distances, self.judgements)

    def _fit_without(self, *folds: int) -> Model:
        rows = ~np.isin(self.folds, folds)
        targets = target_points(self._among(rows), self.vectors[rows])
        relevance = self.prior["shipped relevance"]
        return fit_stage(self.z[None, rows], self.prior["groups"], targets, relevance, _PULL)

    def _places(self, *folds: int) -> Floats:
        return ranker.placed(self._fit_without(*folds), self.z)

    def _best_weight(self, places_without: dict[int, Floats]) -> Floats:
        """The least weight that scores well. Each fold is placed by a stage that never saw it."""
        rows = np.isin(self.folds, list(places_without))
        learned = np.empty((rows.sum(), rows.sum()), np.float32)
        for fold, places in places_without.items():
            queries = self.folds[rows] == fold
            learned[queries] = ranker.squared_distances(places[rows][queries], places[rows])
        prior, judgements = self.prior_distances[np.ix_(rows, rows)], self._among(rows)
        scores = np.array([_mean(_scores(prior + s * learned, judgements)) for s in self.shares])
        as_good = scores >= scores.max() - _TOLERANCE
        return np.asarray(np.sqrt(self.shares[as_good][0]))

    def _spread(self, places: Floats) -> float:
        return float(self.vectors.var(axis=0).sum() + places.var(axis=0).sum())

    def _among(self, rows: NDArray[np.bool_]) -> Judgements:
        return self.judgements.subset(compress(self.judgements.ids, rows))


def _scores(distances: Floats, judgements: Judgements) -> NDArray[np.float64]:
    """Agreement with each trial, or else each query's G@10: NaN if people ranked nothing."""
    if judgements.has_trials:
        return np.nan_to_num(trial_agreement(distances, judgements.trials), nan=0.5)
    return query_scores(distances, judgements.similarity, ["g@10"])["g@10"]


def _mean(scores: NDArray[np.float64]) -> float:
    return float(np.nansum(scores) / max(np.isfinite(scores).sum(), 1))
