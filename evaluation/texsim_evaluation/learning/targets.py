"""Judgements of any form -> a point for each texture, for the regression to aim at."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special

from texsim_evaluation.judgements import Integers, Judgements
from texsim_evaluation.learning.subspaces import leading_eigenvectors, principal_axes
from texsim_evaluation.measures.trials import derive_trials
from texsim_features.perceptual.ranker import likeness, squared_distances
from texsim_numerics.vectors import Floats

DIMENSIONS = 40
# The width of the affinity, as a share of the mean dissimilarity. Trials mostly compare pairs that
# are far apart, which a narrow one would make all alike.
_WIDTH, _WIDTH_FOR_TRIALS = 0.85, 1.8

_MAX_TRIALS = 30_000
_TRIALS_A_PAIR = 3
_MAP_DIMENSIONS = 12
_SLACK = 0.1  # the variance of a move that no neighbour shares
_STEPS = 40
_MIX_PULL = 0.1
_FLAT = 1e-3  # a part with less variance, such as hue among grey images, is rounding error


def target_points(judgements: Judgements, vectors: Floats, cues: Sequence[Floats] = ()) -> Floats:
    """Where judgements leave gaps, the textures start from `vectors`, and from those of `cues`
    that people seem to have gone by."""
    one_way = (1 - judgements.similarity).astype(np.float32)
    stated = (np.fmin(one_way, one_way.T) + np.fmax(one_way, one_way.T)) / 2
    if len(judgements.trials):
        trials, width = judgements.trials, _WIDTH_FOR_TRIALS
    elif np.isnan(stated).any():
        pairs = int(np.isfinite(stated).sum() - len(stated)) // 2
        count = min(_TRIALS_A_PAIR * pairs, _MAX_TRIALS)
        trials, width = derive_trials(judgements.similarity, count), _WIDTH
    else:
        return _affinity_components(stated, _WIDTH)
    trials = np.random.default_rng(0).permutation(trials)[:_MAX_TRIALS]
    points = _ordinal_map(trials, _best_mix(trials, [vectors, *cues]) if cues else vectors)
    return _affinity_components(np.sqrt(squared_distances(points, points)), width)


def _affinity_components(dissimilarity: Floats, relative_width: float) -> Floats:
    """The principal components of a Gaussian affinity, with a mean squared length of 1.

    Unlike classical scaling, this spends its dimensions on near neighbours, which a search returns.
    """
    others = dissimilarity[~np.eye(len(dissimilarity), dtype=bool)]
    width = relative_width * (others.mean() - others.min())
    if width < 1e-6:
        return np.zeros((len(dissimilarity), 1), np.float32)
    affinity = np.exp(-((np.maximum(dissimilarity - others.min(), 0) / width) ** 2))
    affinity -= affinity.mean(axis=0)
    affinity -= affinity.mean(axis=1, keepdims=True)
    values, vectors = leading_eigenvectors(affinity, DIMENSIONS)
    points: Floats = vectors * np.sqrt(values * len(vectors) / values.sum())
    return points


def _best_mix(trials: Integers, parts: Sequence[Floats]) -> Floats:
    """The parts end to end, weighted by a logistic regression so that the trials come out right.

    With few trials, the first part stands alone.
    """
    parts = [part / np.sqrt(2 * part.var(axis=0).sum() + _FLAT) for part in parts]
    a, b, c, d = trials.T
    distances = (np.sqrt(squared_distances(part, part)) for part in parts)
    excesses = np.column_stack([each[a, b] - each[c, d] for each in distances])
    start = np.eye(len(parts))[0]

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        excess, moved = excesses @ weights, weights - start
        value = np.logaddexp(0, excess).sum() + _MIX_PULL * moved @ moved
        return value, special.expit(excess) @ excesses + 2 * _MIX_PULL * moved

    bounds = optimize.Bounds(0, np.inf)
    weights = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    mixed = [weight * part for weight, part in zip(weights, parts, strict=True) if weight]
    return np.hstack(mixed or parts[:1], dtype=np.float32)


def _ordinal_map(trials: Integers, vectors: Floats) -> Floats:
    """Move the textures until the trials come out right. Those that look alike move together."""
    centred = vectors - vectors.mean(axis=0)
    centred /= np.sqrt(np.sum(centred**2) / len(centred)) + np.float32(1e-6)
    start: Floats = centred @ principal_axes(centred, _MAP_DIMENSIONS)
    if not (len(trials) and start.size):
        return start
    together = likeness(squared_distances(centred, centred)) + _SLACK * np.eye(len(start))
    mixing = np.linalg.cholesky(together).astype(np.float32)
    identity = sparse.eye_array(len(start), dtype=np.float32, format="csr")
    nearer, farther = (identity[trials[:, k]] - identity[trials[:, k + 1]] for k in (0, 2))

    def points(moves: NDArray[np.float64]) -> Floats:
        moved: Floats = start + mixing @ moves.reshape(start.shape).astype(np.float32)
        return moved

    def loss(moves: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        placed = points(moves)
        short, long = nearer @ placed, farther @ placed
        excess = np.einsum("ij,ij->i", short, short) - np.einsum("ij,ij->i", long, long)
        slope = 2 * special.expit(excess)[:, None]
        gradient = mixing.T @ (nearer.T @ (slope * short) - farther.T @ (slope * long))
        value = np.logaddexp(0, excess).sum(dtype=np.float64) + moves @ moves
        return value, gradient.ravel() + 2 * moves

    best = optimize.minimize(
        loss, np.zeros(start.size), jac=True, method="L-BFGS-B", options={"maxiter": _STEPS}
    )
    return points(best.x)
