"""Chooses the part of a cut-out to describe, so that its transparent surround plays no part."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from texsim_features.decoding import ImageError

CELLS = 256  # along the longer side, of the grid on which the part is sought
FLAW_CELLS = 5  # narrower holes are flaws, which decoding has filled with the colours around them
NEARLY_WHOLE = 0.98  # of the visible pixels' bounding box
LEAST_SHARE = 0.25  # of what is visible, for a rectangle to stand for all of it


def visible_part(pixels: NDArray[Any], opacity: NDArray[np.uint8]) -> NDArray[Any]:
    """A large rectangle inside the visible shape, or else the smallest around it."""
    left, top, width, height = cv2.boundingRect(np.ascontiguousarray(opacity))
    if width == 0:
        raise ImageError("the region is fully transparent")
    box = np.s_[top : top + height, left : left + width]
    pixels, visible = pixels[box], opacity[box] > 0
    area = np.count_nonzero(visible)
    if area >= NEARLY_WHOLE * visible.size:
        return pixels

    cells = _visible_cells(visible)
    rows, columns = _inner_rectangle(cells)
    inner = pixels[_scaled(rows, height / len(cells)), _scaled(columns, width / cells.shape[1])]
    return inner if inner.shape[0] * inner.shape[1] >= LEAST_SHARE * area else pixels


def _visible_cells(visible: NDArray[np.bool_]) -> NDArray[Any]:
    scale = min(CELLS / max(visible.shape), 1)
    shape = [max(round(side * scale), 1) for side in visible.shape]
    shares = cv2.resize(visible * np.uint8(255), shape[::-1], interpolation=cv2.INTER_AREA)
    closed = cv2.morphologyEx(shares, cv2.MORPH_CLOSE, np.ones((FLAW_CELLS, FLAW_CELLS), np.uint8))
    return np.asarray(closed == 255, np.uint8)


def _inner_rectangle(cells: NDArray[Any]) -> tuple[slice, slice]:
    """The largest square of visible cells, stretched as far as it will go."""
    clearance = cv2.distanceTransform(np.pad(cells, 1), cv2.DIST_C, 3)[1:-1, 1:-1]
    reach = int(clearance.max()) - 1
    if reach < 0:
        return slice(0, 0), slice(0, 0)
    centres = np.argwhere(clearance == clearance.max())
    row, column = centres[len(centres) // 2]
    columns = _run_around(cells[row - reach : row + reach + 1].T, column)
    return _run_around(cells[:, columns], row), columns


def _run_around(lines: NDArray[Any], place: int) -> slice:
    """The unbroken run of wholly visible lines that holds the one at `place`."""
    gaps = np.flatnonzero(~lines.all(axis=1))
    return slice(gaps[gaps < place].max(initial=-1) + 1, gaps[gaps > place].min(initial=len(lines)))


def _scaled(span: slice, factor: float) -> slice:
    return slice(round(span.start * factor), round(span.stop * factor))
