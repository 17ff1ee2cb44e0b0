"""How much each group of statistics matters: the weights that make the judgements most likely."""

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, optimize

from texsim_evaluation.judgements import Integers
from texsim_features.perceptual.ranker import likeness, squared_distances
from texsim_numerics.vectors import Floats

_TEXTURES = 400  # enough to settle a few dozen weights
_DIMENSIONS = 8
_STEPS = 25
_USUAL_NOISE = 0.04
_USUAL_DISTANCE = 1.5


def fit_relevance(
    z: Floats, groups: Integers, targets: Floats, prior: Floats, pull: float
) -> tuple[Floats, float]:
    """The weight of each group's squared distance, and the noise variance, of a Gaussian process.

    `groups` gives the group of each column of `z`. The weights are drawn to the proportions of
    `prior`, with `pull` as the precision of their logarithms.
    """
    step = -(-len(z) // _TEXTURES)
    z, y = z[::step], targets[::step, :_DIMENSIONS].astype(np.float64)
    parts = (z[:, groups == group] for group in range(len(prior)))
    distances = np.stack([squared_distances(part, part).ravel() for part in parts])
    typical = float(prior @ distances.mean(axis=1))
    if not (y.any() and typical):
        return prior, _USUAL_NOISE

    start = np.log([*(prior * _USUAL_DISTANCE / typical), _USUAL_NOISE])
    best = optimize.minimize(
        _improbability,
        start,
        args=(start, pull, distances, y),
        jac=True,
        method="L-BFGS-B",
        bounds=optimize.Bounds(start - 3, start + 4),
        options={"maxiter": _STEPS},
    )
    return np.exp(best.x[:-1]).astype(np.float32), float(np.exp(best.x[-1]))


def _improbability(
    logs: NDArray[np.float64],
    start: NDArray[np.float64],
    pull: float,
    distances: Floats,
    y: NDArray[np.float64],
) -> tuple[float, NDArray[np.float64]]:
    """The negative log posterior, with the signal's variance solved for, and its gradient."""
    count, weights, noise = len(y), np.exp(logs[:-1]), np.exp(logs[-1])
    kernel = likeness(weights.astype(np.float32) @ distances).reshape(count, count)
    factor = linalg.cholesky(kernel + noise * np.eye(count), lower=True)
    inverse = linalg.cho_solve((factor, True), np.eye(count))
    dual = inverse @ y
    misfit = np.sum(dual * y)
    variances = np.sum(y * y, axis=0)
    columns = variances.sum() ** 2 / np.sum(variances**2)  # two classes give one, not eight

    value = columns * (count / 2 * np.log(misfit) + np.log(np.diag(factor)).sum())
    by_kernel = columns / 2 * (inverse - count / misfit * dual @ dual.T)
    by_weight = -weights * (distances @ (by_kernel * kernel**2).astype(np.float32).ravel())
    moved = logs - start
    gradient = np.append(by_weight, noise * np.trace(by_kernel)) + pull * moved
    return value + pull / 2 * moved @ moved, gradient
