"""Contours cut into short straight segments, and how those lie relative to each other."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from texsim_features.contours.tracing import Contours, Integers
from texsim_numerics.compiling import kernel, strict_kernel

DISTANCES = 32  # distance bins, each one segment wide; the last is open
MOST_PAIRED = 2048  # segments of one contour
ROOT_TWO = 2**0.5

_PLACES = np.random.default_rng(0).random(MOST_PAIRED)


class Segments(NamedTuple):
    """Rows of (mid-point row, mid-point column, orientation bin), grouped as in `Contours`."""

    rows: Integers
    starts: Integers


def contour_segments(contours: Contours, length: int, angles: int) -> Segments:
    """Cut each contour at the points nearest to every `length` of arc, and take the chords."""
    reach = length + 2
    down, across = np.ogrid[-reach : reach + 1, -reach : reach + 1]
    half_turns = np.arctan2(-down, across) / np.pi
    # Bin 0 is centred on the horizontal. The nudge settles diagonals that fall on a bin's edge.
    orientations = np.floor(half_turns * angles + 0.5 + 1e-9).astype(np.int32) % angles
    return Segments(*_cut(contours.points, contours.starts, length, orientations))


@strict_kernel
def _cut(
    points: Integers, starts: Integers, length: int, orientations: Integers
) -> tuple[Integers, Integers]:
    reach = len(orientations) // 2
    rows = np.empty((int(len(points) * ROOT_TWO / length) + 1, 3), np.int32)
    row_starts = np.zeros(len(starts), np.int32)
    cuts = np.empty(len(rows) + 2, np.int64)
    count = 0
    for contour in range(len(starts) - 1):
        first, last = starts[contour], starts[contour + 1] - 1
        arc, made = 0.0, 0
        for i in range(first, last):
            diagonal = points[i + 1, 0] != points[i, 0] and points[i + 1, 1] != points[i, 1]
            step = ROOT_TWO if diagonal else 1.0
            cuts[made] = i  # kept if the next cut falls no later than half way along this step
            made += made * length <= arc + step / 2
            arc += step
        cuts[made] = last
        for piece in range(int(arc / length)):
            tail, head = cuts[piece], cuts[piece + 1]
            down, across = points[head, 0] - points[tail, 0], points[head, 1] - points[tail, 1]
            rows[count, 0] = points[tail, 0] + (down + 1) // 2
            rows[count, 1] = points[tail, 1] + (across + 1) // 2
            rows[count, 2] = orientations[reach + down, reach + across]
            count += 1
        row_starts[contour + 1] = count
    return rows[:count], row_starts


@strict_kernel
def shape_histogram(
    rows: Integers, starts: Integers, length: int, angles: int
) -> NDArray[np.float64]:
    """Orientation difference x distance over each contour's segment pairs, averaged over contours.

    The open bin is all of a contour's pairs less the near ones, so a long contour can skip most
    of its far pairs. A very long one is sampled, or a spiral would take quadratic time.
    """
    differences = angles // 2 + 1
    histogram = np.zeros((differences, DISTANCES))
    near = np.empty(differences, np.int64)
    horizon = (DISTANCES - 1) * length
    contours = 0
    for contour in range(len(starts) - 1):
        members, gap = _sampled(rows[starts[contour] : starts[contour + 1]])
        end = len(members)
        pairs = end * (end - 1) // 2
        if pairs == 0:
            continue
        contours += 1
        near[:] = 0
        any_far = False
        for i in range(end):
            j = i + 1
            while j < end:
                down, across = members[j, 0] - members[i, 0], members[j, 1] - members[i, 1]
                distance = np.sqrt(down * down + across * across)
                if distance < horizon:
                    difference = _difference(members[i, 2], members[j, 2], angles)
                    histogram[difference, int(distance / length)] += 1 / pairs
                    near[difference] += 1
                else:
                    any_far = True
                    j += int((distance - horizon) / (gap * (length + 3)))  # none can be near
                j += 1
        if any_far:
            every = _difference_counts(members, angles)
            for difference in range(differences):
                histogram[difference, -1] += (every[difference] - near[difference]) / pairs
    for difference in range(differences):
        for distance_bin in range(DISTANCES):
            histogram[difference, distance_bin] /= max(contours, 1)
    return histogram


@strict_kernel
def _sampled(rows: Integers) -> tuple[Integers, int]:
    """At most MOST_PAIRED of a contour's segments, and the most that two in turn lie apart.

    One comes from each equal stretch, at a random place, so no pattern keeps step with them.
    """
    if len(rows) <= MOST_PAIRED:
        return rows, 1
    chosen = np.empty((MOST_PAIRED, 3), np.int32)
    for k in range(MOST_PAIRED):
        first, end = k * len(rows) // MOST_PAIRED, (k + 1) * len(rows) // MOST_PAIRED
        for column in range(3):
            chosen[k, column] = rows[first + int(_PLACES[k] * (end - first)), column]
    return chosen, 2 * (len(rows) // MOST_PAIRED + 1)


@kernel
def _difference(a: int, b: int, angles: int) -> int:
    return min(abs(a - b), angles - abs(a - b))


@kernel
def _difference_counts(rows: Integers, angles: int) -> NDArray[np.int64]:
    """How many pairs of these segments have each orientation difference."""
    having = np.zeros(angles, np.int64)
    for i in range(len(rows)):
        having[rows[i, 2]] += 1
    counts = np.zeros(angles // 2 + 1, np.int64)
    for a in range(angles):
        counts[0] += having[a] * (having[a] - 1) // 2
        for b in range(a):
            counts[_difference(a, b, angles)] += having[a] * having[b]
    return counts


@kernel
def orientation_auras(rows: Integers, height: int, width: int, reach: int, angles: int) -> Integers:
    """Counts of segment pairs by displacement, first orientation and second orientation.

    Displacements run from (0, 0), where a segment meets itself, to the end of a raster scan of
    the window, `reach` each way. Of two segments with one mid-point, the later hides the earlier.
    """
    side, stride = 2 * reach + 1, width + 2 * reach
    placed = np.zeros((height + reach) * stride, np.uint8)  # orientation + 1 at each mid-point
    for i in range(len(rows)):
        placed[rows[i, 0] * stride + rows[i, 1] + reach] = rows[i, 2] + 1
    displacements = side * side // 2 + 1
    steps = np.empty(displacements, np.uint64)
    for d in range(displacements):
        steps[d] = (d + reach) // side * stride + (d + reach) % side - reach

    counts = np.zeros((displacements, angles, angles), np.int32)
    occupied = np.empty(displacements, np.uint32)
    for i in range(len(rows)):
        centre = np.uint64(rows[i, 0] * stride + rows[i, 1] + reach)
        found = np.uint64(0)
        for d in range(displacements):  # without a branch, which no processor could predict
            occupied[found] = d
            found += np.uint64(placed[centre + steps[d]] != 0)
        for k in range(found):
            counts[occupied[k], rows[i, 2], placed[centre + steps[occupied[k]]] - 1] += 1
    return counts
