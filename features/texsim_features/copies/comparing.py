"""Two fingerprints -> whether one is a copy of the other. They are aligned, and then compared."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from texsim_features.copies.fingerprints import SIDE, Fingerprint, Plane, luma_of

CELLS = 12  # across a sketch
MARGIN = 0.08  # of a picture, at each edge, that its own sketch leaves out
LEAST_CORRELATION = 0.6  # of sketches, to try aligning the pictures
STARTS = 3
REFINEMENTS = 8
DAMPING = 0.7  # finite differences make a fine weave's slopes too gentle, and so the steps too long
GREATEST_SHIFT = 0.22  # of an edge, as a share of the picture
GREATEST_MISFIT = 0.55
NOISE_A_STEP = 0.15
_INNER = np.s_[5:-5, 5:-5]  # the pixels that are compared
_AS_IT_IS = np.eye(2, 3, dtype=np.float32)

# Along one axis, where a copy's sketch may lie in the picture that it was cropped from.
_SPANS = np.array(
    [
        (MARGIN + start / 30, 1 - MARGIN - end / 30)
        for start, end in product(range(-2, 6), repeat=2)
        if 0 <= start + end <= 5
    ]
)
_WHOLE = int(np.abs(_SPANS - (MARGIN, 1 - MARGIN)).sum(axis=1).argmin())


def _averaging_weights() -> NDArray[np.float32]:
    """For each span and cell, a Gaussian over the pixels."""
    cell = (_SPANS[:, 1:] - _SPANS[:, :1]) / CELLS
    centres = _SPANS[:, :1] + cell * (np.arange(CELLS) + 0.5)
    offsets = ((np.arange(SIDE) + 0.5) / SIDE - centres[..., None]) / cell[..., None]
    weights = np.exp(-0.5 * (offsets / 0.5) ** 2)
    return np.asarray(weights / weights.sum(axis=2, keepdims=True), np.float32)


_WEIGHTS = _averaging_weights()


@dataclass(frozen=True)
class Match:
    difference: float  # root mean square, in 255ths of white
    is_sure: bool  # False if the pictures are so faint that compression could hide what differs


class Miniature:
    """A fingerprint, with what its comparisons share."""

    def __init__(self, fingerprint: Fingerprint) -> None:
        self.luma = luma_of(fingerprint)
        self.chroma = cv2.resize(fingerprint["chroma"].astype(np.float32), (SIDE, SIDE))
        self.detail = _detail(self.luma)
        self.coarseness = float(fingerprint["coarseness"])
        side = min(fingerprint["width"], fingerprint["height"])
        # What rounding and compression may have added to the detail. Shrinking averages it out.
        self.noise = 0.1 * min(self.coarseness, 1) + NOISE_A_STEP * self.coarseness * min(
            SIDE / side, 1
        )

    @cached_property
    def outline(self) -> Plane:
        return _blurred(self.detail, 1.8)

    @cached_property
    def sketch(self) -> Plane:
        return _of_unit_length((_WEIGHTS[_WHOLE] @ self.detail @ _WEIGHTS[_WHOLE].T).ravel())

    @cached_property
    def sketches_of_crops(self) -> Plane:
        weights = _WEIGHTS.reshape(-1, SIDE)
        cells = (weights @ self.detail @ weights.T).reshape(len(_SPANS), CELLS, len(_SPANS), CELLS)
        return _of_unit_length(cells.swapaxes(1, 2).reshape(-1, CELLS**2))


def match(whole: Miniature, part: Miniature) -> Match | None:
    """Whether `part` shows all or most of `whole`."""
    unsure = []
    for placement in _placements(whole, part):
        found = _compared(whole, part, placement)
        if found and found.is_sure:
            return found
        unsure += [found] if found else []
    return min(unsure, key=lambda found: found.difference, default=None)


def _placements(whole: Miniature, part: Miniature) -> Iterator[Plane]:
    """Affine maps from the pixels of `part` to those of `whole`, the likeliest first."""
    yield _AS_IT_IS
    correlations = whole.sketches_of_crops @ part.sketch
    for best in np.argsort(-correlations)[:STARTS]:
        if correlations[best] < LEAST_CORRELATION:
            return
        (top, bottom), (left, right) = _SPANS[list(divmod(best, len(_SPANS)))]
        scales = np.array([right - left, bottom - top]) / (1 - 2 * MARGIN)
        shifts = SIDE * ((left, top) - MARGIN * scales) + (scales - 1) / 2
        placement = np.column_stack([np.diag(scales), shifts]).astype(np.float32)
        # The outline comes first, as a fine weave also fits one thread farther on.
        placement = _refined(whole.outline, part.outline, placement)
        yield _refined(whole.detail, part.detail, placement)


def _refined(whole: Plane, part: Plane, placement: Plane) -> Plane:
    """Scale and shift along each axis, by the Gauss-Newton method (Lucas and Kanade, 1981)."""
    down, across = np.array(np.gradient(part))[:, *_INNER]
    rows, columns = np.indices(part.shape, np.float32)[:, *_INNER]
    effects = np.stack([across * columns, across, down * rows, down]).reshape(4, -1)
    solver = np.linalg.pinv((effects @ effects.T).astype(np.float64)) @ effects
    for _ in range(REFINEMENTS):
        residual = (_placed(whole, placement) - part)[_INNER].ravel()
        scale_x, shift_x, scale_y, shift_y = DAMPING * solver @ residual
        step = np.array([[scale_x, 0, shift_x], [0, scale_y, shift_y]], np.float32)
        placement = placement - step
        if np.abs(step @ (SIDE / 2, SIDE / 2, 1)).max() + SIDE * np.abs(step[:, :2]).max() < 0.03:
            break
    return placement


def _compared(whole: Miniature, part: Miniature, placement: Plane) -> Match | None:
    corners = placement @ np.array([[0, SIDE], [0, SIDE], [1, 1]]) / SIDE
    if not np.abs(corners - (0, 1)).max() < GREATEST_SHIFT:
        return None
    luma = _placed(whole.luma, placement)
    lighter = (luma - part.luma)[_INNER]
    tint = (_placed(whole.chroma, placement) - part.chroma)[_INNER].reshape(-1, 2)
    drift = 0.6 + 0.15 * max(whole.coarseness, part.coarseness)
    if (
        abs(lighter.mean()) > drift / 2 + 0.02 * part.luma.std()
        or np.hypot(*tint.mean(axis=0)) > drift
    ):
        return None
    if tint.std() > drift + 0.25 * part.chroma.std(axis=(0, 1)).max():
        return None

    # Resampling disturbs a picture where it is steep. The allowance grows slowly with the slope,
    # so that the joints of tiles and planks do not excuse their faces.
    detail = _detail(luma)
    common = (detail + part.detail) / 2
    down, across = np.gradient(common)
    slopes = np.sqrt(_blurred(down**2 + across**2, 1)[_INNER]) + 1e-6
    allowed = np.minimum(slopes / 2, 2 * slopes**2)
    squares = _apart_from_sharpness(detail - part.detail, common) ** 2
    if np.mean(squares / (allowed + whole.noise**2 + part.noise**2)) > GREATEST_MISFIT:
        return None
    is_sure = bool(np.mean(squares / allowed) < GREATEST_MISFIT)
    return Match(float(np.sqrt(np.mean(lighter**2) + np.mean(tint**2))), is_sure)


def _apart_from_sharpness(difference: Plane, picture: Plane) -> Plane:
    """A little more blur adds a multiple of the Laplacian. Only the inner pixels are given."""
    laplacian = np.asarray(cv2.Laplacian(picture, cv2.CV_32F))[_INNER]
    share = np.sum(difference[_INNER] * laplacian) / (np.sum(laplacian**2) + 1e-9)
    return np.asarray(difference[_INNER] - np.clip(share, -0.5, 0.5) * laplacian, np.float32)


def _placed(plane: NDArray[Any], placement: Plane) -> Plane:
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    placed = cv2.warpAffine(plane, placement, (SIDE, SIDE), None, flags, cv2.BORDER_REFLECT)
    return np.asarray(placed, np.float32)


def _detail(luma: Plane) -> Plane:
    return _blurred(luma, 0.7) - _blurred(luma, 4)


def _blurred(plane: Plane, sigma: float) -> Plane:
    return np.asarray(cv2.GaussianBlur(plane, (0, 0), sigma), np.float32)


def _of_unit_length(rows: Plane) -> Plane:
    lengths = np.sqrt(np.einsum("...i,...i", rows, rows))
    return np.asarray(rows / np.maximum(lengths, 1e-9)[..., None], np.float32)
