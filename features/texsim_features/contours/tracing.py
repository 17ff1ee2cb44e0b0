"""Edges -> one-pixel curves -> ordered points.

Maps here hold 0 or 1 inside an empty one-pixel frame. Kernels address them by flat position.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from texsim_features.contours.canny import edges
from texsim_features.picture import Level
from texsim_numerics.compiling import inlined, kernel

Map = NDArray[np.uint8]
Integers = NDArray[np.int32]

# Freeman's chain codes as (row, column) steps: east first, then anticlockwise.
MOVES = np.array([(0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)])

# Tables indexed by a pixel's neighbours, one bit for each chain code.
_SET = (np.arange(256)[:, np.newaxis] >> np.arange(8) & 1).astype(bool)
_SIDE, _CORNER, _NEXT_SIDE = _SET[:, ::2], _SET[:, 1::2], np.roll(_SET[:, ::2], -1, axis=1)
_COUNT = _SET.sum(axis=1).astype(np.uint8)
_FIRST = _SET.argmax(axis=1).astype(np.uint8)
# An elbow is spare if its neighbours stay connected without it (Yokoi's connectivity number is 1).
_SPARE = (_SIDE & _NEXT_SIDE).any(axis=1) & ((~_SIDE & (_CORNER | _NEXT_SIDE)).sum(axis=1) == 1)


class Contours(NamedTuple):
    """Contour i is `points[starts[i] : starts[i + 1]]`; a point is (row, column)."""

    points: Integers
    starts: Integers


def skeleton(level: Level) -> Map:
    """The framed map of the level's thinned edges."""
    return thinned(edges(level))


def contours(level: Level) -> Contours:
    return traced(level.shared(skeleton))


def thinned(edge_map: Map) -> Map:
    """Frame a map of edges, and remove the pixels that an 8-connected curve does not need."""
    framed = np.bitwise_and(cv2.copyMakeBorder(edge_map, 1, 1, 1, 1, cv2.BORDER_CONSTANT), 1)
    _thin(framed.ravel(), framed.shape[1])
    return np.asarray(framed, np.uint8)


def traced(framed: Map) -> Contours:
    """Delete branch points, then follow every curve from one end. Loops are opened at the top."""
    return Contours(*_trace(framed.flatten(), framed.shape[1]))


@kernel
def _positions(pixels: Map) -> NDArray[np.uint32]:
    positions = np.empty(len(pixels), np.uint32)
    count = np.uint64(0)
    for position in range(len(pixels)):
        positions[count] = position
        count += pixels[position]
    return positions[:count]


@inlined
def _neighbours(pixels: Map, position: int, width: int) -> np.uint8:
    bits = 0
    for code in range(8):
        bits |= pixels[np.uint64(position + MOVES[code, 0] * width + MOVES[code, 1])] << code
    return np.uint8(bits)


@kernel
def _thin(pixels: Map, width: int) -> None:
    for position in _positions(pixels):
        pixels[position] = not _SPARE[_neighbours(pixels, position, width)]


@kernel
def _trace(pixels: Map, width: int) -> tuple[Integers, Integers]:
    """Erases `pixels` as it goes."""
    positions = _positions(pixels)
    unbranched = np.empty(len(positions), np.uint8)
    for i in range(len(positions)):
        unbranched[i] = _COUNT[_neighbours(pixels, positions[i], width)] <= 2
    for i in range(len(positions)):
        pixels[positions[i]] = unbranched[i]

    # Curves start from their ends. Whatever those leave is a loop, and may start anywhere.
    origins = np.empty(2 * len(positions), np.uint32)
    ends = 0
    for position in positions:
        origins[ends] = position
        ends += _COUNT[_neighbours(pixels, position, width)] <= 1
    for i in range(len(positions)):
        origins[ends + i] = positions[i]

    points = np.empty((len(positions), 2), np.int32)
    starts = np.zeros(len(positions) + 1, np.int32)
    length, count = 0, 0
    for origin in origins[: ends + len(positions)]:
        if not pixels[origin]:
            continue
        y, x = origin // width, origin % width
        while True:
            points[length, 0], points[length, 1] = y - 1, x - 1
            length += 1
            onward = _neighbours(pixels, y * width + x, width)
            pixels[y * width + x] = 0
            if not onward:
                break
            y, x = y + MOVES[_FIRST[onward], 0], x + MOVES[_FIRST[onward], 1]
        count += 1
        starts[count] = length
    return points[:length], starts[: count + 1]
