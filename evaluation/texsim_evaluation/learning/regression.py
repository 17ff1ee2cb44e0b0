"""Fit one stage of a ranker: kernel ridge regression from statistics to target points."""

import numpy as np
from scipy import linalg

from texsim_evaluation.judgements import Integers
from texsim_evaluation.learning.relevance import fit_relevance
from texsim_evaluation.learning.subspaces import principal_axes, steadying
from texsim_evaluation.learning.views import COPIES
from texsim_features.definition import Model
from texsim_features.perceptual.ranker import likeness, squared_distances
from texsim_numerics.vectors import Floats

_AXES = 160
_STEADINESS = 0.5
_VIEW_NOISE = 0.3  # people judged the original, so an altered view is weaker evidence


def fit_stage(
    views: Floats, groups: Integers, targets: Floats, prior: Floats, pull: float
) -> Model:
    """`views` is views x textures x standardised statistics; the first view is the original."""
    relevance, noise = fit_relevance(views[0], groups, targets, prior, pull)
    projection = _projection(views, np.sqrt(relevance)[groups])
    return {"relevance": relevance, **fit_regression(views, projection, targets, noise)}


def fit_regression(views: Floats, projection: Floats, targets: Floats, noise: float) -> Model:
    count, textures, _ = views.shape
    centres = np.concatenate(views @ projection)
    kernel = likeness(squared_distances(centres, centres)).astype(np.float64)
    kernel[np.diag_indices_from(kernel)] += noise + _VIEW_NOISE * (
        np.arange(len(kernel)) >= textures
    )
    coefficients = linalg.cho_solve(linalg.cho_factor(kernel), np.tile(targets, (count, 1)))
    return {
        "projection": projection,
        "centres": centres,
        "coefficients": coefficients.astype(np.float32),
        "weight": np.ones((), np.float32),
    }


def _projection(views: Floats, weights: Floats) -> Floats:
    """Weigh the statistics, keep their main axes, and discount what copies disagree on."""
    axes = weights[:, None] * principal_axes(np.concatenate(views) * weights, _AXES)
    steady = axes @ steadying(views[:COPIES] @ axes, _STEADINESS)
    projection: Floats = steady * np.sqrt(_spread(views[0] @ axes) / _spread(views[0] @ steady))
    return projection


def _spread(rows: Floats) -> np.float32:
    return np.float32(rows.var(axis=0).sum())
