"""Colour and opacity -> an opaque picture in which hidden colour plays no part."""

import cv2
import numpy as np

from texsim_features.reading.limits import ImageError
from texsim_features.reading.samples import Pixels, bands, full_scale, rescaled, standard_samples

BACKDROP_CELLS = 128
# Visible colour that varies less than half an 8-bit step is one ink.
ONE_INK_DEVIATION = 0.002
# A mesh has more holes than a margin or a few flaws make, and more area than stray pixels.
MESH_RIMS, MESH_OPEN_SHARE = 4, 0.1


def flattened(colour: Pixels, alpha: Pixels) -> Pixels:
    """Lay `colour` (rows x columns x channels) over a backdrop made from its visible part."""
    least, most = float(alpha.min()), float(alpha.max())
    if not (np.isfinite(least) and np.isfinite(most)):
        raise ImageError("the image's alpha channel has non-finite values (NaN or infinity)")
    if most <= 0:
        raise ImageError("the image is fully transparent")
    if least == most:
        return standard_samples(colour)

    visible = alpha > 0
    # Hidden values must not sway the choice of range either.
    any_visible = colour[np.unravel_index(visible.argmax(), visible.shape)]
    colour = standard_samples(np.where(visible[..., None], colour, any_visible))
    colour = np.ascontiguousarray(colour)
    opacity = rescaled(alpha, 0, most, np.uint16)

    result = _backdrop(colour, opacity)
    for band in bands(*alpha.shape):
        weight = opacity[band, :, None] / np.float32(65535)
        blend = colour[band] * weight + result[band] * (1 - weight)
        result[band] = np.clip(blend, 0, 1) if result.dtype.kind == "f" else np.rint(blend)
    return standard_samples(result)


def _backdrop(colour: Pixels, opacity: Pixels) -> Pixels:
    """A contrasting ground if the opacity is the pattern.

    Otherwise a smooth continuation of the visible colour, so that a hole's rim is no edge.
    """
    white = full_scale(colour)
    mean, deviation = cv2.meanStdDev(colour, mask=(opacity > 0).view(np.uint8))
    if deviation.max() < ONE_INK_DEVIATION * white or _is_mesh(opacity):
        return np.full_like(colour, white if mean.mean() < white / 2 else 0)
    coarse = _filled(_coarse(colour, opacity))
    coarse = coarse if colour.dtype.kind == "f" else np.rint(coarse)
    return cv2.resize(coarse.astype(colour.dtype), opacity.shape[::-1]).reshape(colour.shape)


def _is_mesh(opacity: Pixels) -> bool:
    """Whether the average row or column crosses many rims, as in lace, netting or a grille."""
    holes = opacity < 1 << 15
    rims = (np.count_nonzero(np.diff(lines)) / len(lines) for lines in (holes, holes.T))
    return bool(holes.mean() > MESH_OPEN_SHARE and max(rims) > MESH_RIMS)


def _coarse(colour: Pixels, opacity: Pixels) -> Pixels:
    """Cell means of colour times opacity, with the mean opacity as a last channel."""
    down, across = (min(side, BACKDROP_CELLS) for side in opacity.shape)
    edges = np.arange(down + 1) * len(opacity) // down
    cells = []
    for band in map(slice, edges[:-1], edges[1:]):
        weight = opacity[band, :, None] / np.float32(65535)
        weighted = np.dstack([colour[band] * weight, weight])
        cells.append(cv2.resize(weighted, (across, 1), interpolation=cv2.INTER_AREA))
    return np.concatenate(cells)


def _filled(weighted: Pixels) -> Pixels:
    """Pull-push interpolation: what a cell lacks in opacity comes from the next coarser level."""
    rows, columns = weighted.shape[:2]
    colour, weight = weighted[..., :-1], weighted[..., -1:]
    if rows == columns == 1:
        return np.asarray(colour / weight)
    half = cv2.resize(weighted, ((columns + 1) // 2, (rows + 1) // 2), interpolation=cv2.INTER_AREA)
    around = cv2.resize(_filled(half), (columns, rows)).reshape(colour.shape)
    return np.asarray(colour + (1 - weight) * around)
