"""What an alpha channel means, and an opaque picture in which hidden colour plays no part."""

import cv2
import numpy as np

from texsim_features.reading.limits import ImageError
from texsim_features.reading.samples import Pixels, bands, full_scale, rescaled

BACKDROP_CELLS = 128
# Colour that varies less than half an 8-bit step is one ink.
ONE_INK_DEVIATION = 0.002
INK_SAMPLES = 100_000
# A mesh has more holes than a margin or a few flaws make, and more area than stray pixels.
MESH_RIMS, MESH_OPEN_SHARE = 4, 0.1
# A cut-out is partly transparent only along its rims; a height or roughness map nearly everywhere.
MAP_PARTIAL_SHARE = 0.5


def opacity_of(alpha: Pixels) -> Pixels | None:
    """As uint8 with the most opaque pixel at 255, or None if all are alike."""
    least, most = float(alpha.min()), float(alpha.max())
    if not (np.isfinite(least) and np.isfinite(most)):
        raise ImageError("the image's alpha channel has non-finite values (NaN or infinity)")
    if most <= 0:
        raise ImageError("the image is fully transparent")
    if least == most:
        return None
    if alpha.dtype == np.uint8 and most == 255:
        return np.ascontiguousarray(alpha)
    return np.maximum(rescaled(alpha, 0, most, np.uint8), alpha > 0)


def is_packed_map(colour: Pixels, opacity: Pixels) -> bool:
    """Whether alpha holds another map, so that the colour is real even where alpha is zero."""
    if not _is_mostly_partial(opacity) or _is_one_ink(colour, opacity):
        return False
    hidden = opacity == 0
    # An editor that takes the map for transparency wipes the colour under its zeros.
    return not hidden.any() or not _is_one_ink(colour, hidden)


def is_pattern(colour: Pixels, opacity: Pixels) -> bool:
    """Whether the picture is in the opacity: one ink, or lace, netting or a grille."""
    if _is_one_ink(colour, opacity):
        return True
    return _is_mesh(opacity) and not _is_mostly_partial(opacity)


def on_contrasting_ground(colour: Pixels, opacity: Pixels) -> Pixels:
    white = full_scale(colour)
    mean, _ = cv2.meanStdDev(colour, mask=opacity)
    ground = white if mean.mean() < white / 2 else 0
    result = np.empty_like(colour)
    for band in bands(*opacity.shape):
        weight = opacity[band, :, None] / np.float32(255)
        blend = colour[band] * weight + ground * (1 - weight)
        result[band] = np.clip(blend, 0, 1) if result.dtype.kind == "f" else np.rint(blend)
    return result


def filled_in(colour: Pixels, visible: Pixels) -> Pixels:
    """Hidden pixels continue the visible colour smoothly, so that a hole's rim is no edge."""
    coarse = _filled(_coarse(colour, visible))
    coarse = np.clip(coarse, 0, 1) if colour.dtype.kind == "f" else np.rint(coarse)
    result = cv2.resize(coarse.astype(colour.dtype), visible.shape[::-1]).reshape(colour.shape)
    np.copyto(result, colour, where=visible[..., None])
    return result


def _is_mostly_partial(opacity: Pixels) -> bool:
    return bool(np.mean((opacity > 0) & (opacity < 250)) > MAP_PARTIAL_SHARE)


def _is_one_ink(colour: Pixels, where: Pixels) -> bool:
    """Also true if any of it is NaN, which is no colour."""
    places = np.flatnonzero(where)
    places = places[:: len(places) // INK_SAMPLES + 1]
    values = colour[np.unravel_index(places, where.shape)].astype(float)
    with np.errstate(all="ignore"):
        # Floats have no fixed white, and a shallow height map is more than one ink.
        white = np.abs(values).max() if colour.dtype.kind == "f" else full_scale(colour)
        return not values.std(axis=0).max() > ONE_INK_DEVIATION * white


def _is_mesh(opacity: Pixels) -> bool:
    """Whether the average row or column crosses many rims."""
    holes = opacity < 128
    rims = (np.count_nonzero(np.diff(lines)) / len(lines) for lines in (holes, holes.T))
    return bool(holes.mean() > MESH_OPEN_SHARE and max(rims) > MESH_RIMS)


def _coarse(colour: Pixels, visible: Pixels) -> Pixels:
    """Cell means of the colour where it is visible, with the visible share as a last channel."""
    down, across = (min(side, BACKDROP_CELLS) for side in visible.shape)
    edges = np.arange(down + 1) * len(visible) // down
    cells = []
    for band in map(slice, edges[:-1], edges[1:]):
        weight = visible[band, :, None].astype(np.float32)
        weighted = np.dstack([colour[band] * weight, weight])
        cells.append(cv2.resize(weighted, (across, 1), interpolation=cv2.INTER_AREA))
    return np.concatenate(cells)


def _filled(weighted: Pixels) -> Pixels:
    """Pull-push interpolation: what a cell lacks comes from the next coarser level."""
    rows, columns = weighted.shape[:2]
    colour, weight = weighted[..., :-1], weighted[..., -1:]
    if rows == columns == 1:
        return np.asarray(colour / weight)
    half = cv2.resize(weighted, ((columns + 1) // 2, (rows + 1) // 2), interpolation=cv2.INTER_AREA)
    around = cv2.resize(_filled(half), (columns, rows)).reshape(colour.shape)
    return np.asarray(colour + (1 - weight) * around)
