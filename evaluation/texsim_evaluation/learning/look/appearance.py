"""Fit the pattern and palette axes of `look`. No judgement is used."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy import linalg

from texsim_evaluation.learning.look.sources import Sources
from texsim_evaluation.learning.subspaces import leading_eigenvectors
from texsim_features import Model, Picture
from texsim_features.look.encoding import colour_likeness, split
from texsim_features.look.statistics import look_statistics
from texsim_features.perceptual.colour import quantile_means
from texsim_numerics.vectors import Floats

PATTERN_AXES, PALETTE_AXES = 128, 24

_PRINCIPAL_AXES = 512
_LEAST_SPREAD = 0.2  # of its group's: a response that hardly varies here may do so elsewhere
# How hard to shrink other differences between views, beside those between retakes.
_SECOND_PHOTOGRAPH_STRENGTH = 0.5
_RECOLOURING_STRENGTH = 0.12  # the palette tells hues apart, so the pattern need not
_EVENING = 0.2  # 0 leaves the axes' variances as they are, and 1 makes them equal
_KNOWN_COLOURS = 256


def fit_appearance(sources: Sources, whitening: float) -> Model:
    """A `whitening` of 1 halves the variance of an average direction in which retakes differ."""
    return {**_pattern(sources, whitening), **_palette(sources)}


def _pattern(sources: Sources, strength: float) -> Model:
    """The axes along which textures differ most, for how little views of one texture do."""
    sets = [split(views)[0] for views in sources.views()]
    rows = np.concatenate([views[view] for views in sets for view in (0, 1)])
    mean, scale = rows.mean(axis=0), _scale(rows)
    principal = _principal_axes((rows - mean) / scale)
    first, second, pertex, swatches = (
        np.tensordot(views - mean, principal / scale[:, None], 1) for views in sets
    )

    retaken = [_scatter(views[1:] - views[0]) for views in (first, pertex, swatches[:-1])]
    within = np.mean(retaken, axis=0)
    within += _RECOLOURING_STRENGTH * _scatter(swatches[-1] - swatches[0])
    within += _SECOND_PHOTOGRAPH_STRENGTH * _scatter(second[0] - first[0])
    variances, directions = linalg.eigh(within)
    whitening = directions / np.sqrt(1 + strength * variances)

    # Each set counts the same, however many images it has.
    kinds = [np.concatenate(views[:2]) for views in (first, second, pertex, swatches)]
    centre = np.mean([kind.mean(axis=0) for kind in kinds], axis=0)
    total = np.mean([(kind - centre).T @ (kind - centre) / len(kind) for kind in kinds], axis=0)
    variances, directions = leading_eigenvectors(whitening.T @ total @ whitening, PATTERN_AXES)
    axes = principal @ whitening @ directions / variances ** (_EVENING / 2)

    steps = np.abs(axes).max(axis=0) / 127  # whole numbers of these are stored in one byte each
    return {
        "mean": mean + scale * (principal @ centre),
        "scale": scale,
        "pattern axes": np.round(axes / steps),
        "pattern weights": steps,
    }


def _scale(rows: Floats) -> Floats:
    """Standardises each response, and gives each group its share of the variance."""
    groups = look_statistics(Picture(np.zeros((1, 1), np.uint8)))
    shares = {name: _share(name) for name in groups if name not in ("colour", "direction")}
    ends = np.cumsum([len(groups[name]) for name in shares])
    scales = []
    for variance, share in zip(np.split(rows.var(axis=0), ends[:-1]), shares.values(), strict=True):
        floored = variance + _LEAST_SPREAD**2 * variance.mean()
        scales.append(np.sqrt(floored * np.sum(variance / floored) / share))
    return np.concatenate(scales)


def _share(group: str) -> float:
    if group.startswith("dinov2"):
        return 0.5 if group.endswith("deviation") else 1.2
    block = int(group.split()[-1])
    return 0.1 if block <= 3 else 0.3 if block <= 10 else 0.75


def _principal_axes(centred: Floats) -> Floats:
    """By subspace iteration, since the whole covariance matrix would take minutes."""
    shape = centred.shape[1], min(_PRINCIPAL_AXES, *centred.shape)
    axes: Floats = np.random.default_rng(0).standard_normal(shape, np.float32)
    for _ in range(2):
        axes, _ = linalg.qr(centred.T @ (centred @ axes), mode="economic")
    return axes


def _scatter(differences: Floats) -> Floats:
    """Their second moments, scaled to a mean eigenvalue of 1."""
    rows = differences.reshape(-1, differences.shape[-1])
    scatter: Floats = rows.T @ rows / np.sum(rows * rows) * rows.shape[1]
    return scatter


def _palette(sources: Sources) -> Model:
    """Kernel principal components of colour distributions, with plain colours of every hue."""
    _, seen, _ = split(np.concatenate([sources.first[0], sources.swatches[0]]))
    some = np.random.default_rng(0).permutation(seen)[:_KNOWN_COLOURS]
    colours = np.concatenate([some, _plain_colours((0.1, 0.5, 0.9))])
    variances, axes = leading_eigenvectors(colour_likeness(colours, colours), PALETTE_AXES)
    return {"colours": colours, "palette axes": axes / np.sqrt(variances)}


def _plain_colours(levels: Sequence[float]) -> Floats:
    return np.stack([quantile_means(np.array([[rgb]], "f4")) for rgb in product(levels, repeat=3)])
