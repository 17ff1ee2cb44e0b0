"""Statistics of how long a grey level lasts along a line, and of how soon it comes back."""

from functools import partial

import cv2
import numpy as np

from texsim_features.definition import FeatureSet, Parameter
from texsim_features.matrices.pairs import Counts
from texsim_features.matrices.statistics import Values, energy, expectation, over_directions
from texsim_features.picture import Level
from texsim_features.quantisers import Labels, shares, uniform_levels
from texsim_numerics.compiling import strict_kernel

_RUNS, _GAPS = 0, 1


def _matrices(level: Level, greys: int) -> Counts:
    """Counts by direction, runs or gaps, length - 1 and grey level."""
    labels = level.shared(uniform_levels, greys)
    lines = (cv2.transpose(labels), 0), (labels, 1), (labels, 0), (labels, -1)
    return np.stack([_walk(np.asarray(rows, np.uint8), greys, across) for rows, across in lines])


@strict_kernel
def _walk(labels: Labels, greys: int, across: int) -> Counts:
    """Follow every line that moves `across` columns for each row down, all a row at a time."""
    rows, columns = labels.shape
    longest = max(rows, columns)
    # Index 0 takes the first sight of a grey level on a line, which ends no gap.
    reached = np.zeros((longest + 2, greys), np.uint32)
    gaps = np.zeros((longest + 1, greys), np.uint32)
    all_seen = np.zeros((rows + columns, greys), np.uint16)
    all_lengths = np.zeros(rows + columns, np.uint16)
    for y in range(rows):
        first_line = rows - y if across > 0 else -across * y
        last_seen, lengths = all_seen[first_line:], all_lengths[first_line:]
        for x in range(columns):
            grey = labels[y, x]
            seen = last_seen[x, grey]
            gap = np.uint16((y + 1 - seen) * (seen > 0))
            length = np.uint16(lengths[x] * (gap == 1) + 1)
            last_seen[x, grey], lengths[x] = y + 1, length
            gaps[gap, grey] += 1
            reached[length, grey] += 1
    counts = np.empty((2, longest, greys), np.uint32)
    for index in range(longest):
        for grey in range(greys):
            counts[_RUNS, index, grey] = reached[index + 1, grey] - reached[index + 2, grey]
            counts[_GAPS, index, grey] = gaps[index + 1, grey]
    return counts


def _galloway_statistics(kind: int, level: Level, greys: int) -> Values:
    counts = level.shared(_matrices, greys)[:, kind]
    by_grey, by_length = shares(counts.sum(axis=1)), shares(counts.sum(axis=2))
    squares = np.arange(1, counts.shape[1] + 1) ** 2
    short, long = expectation(by_length, 1 / squares), expectation(by_length, squares)
    density = counts.sum(axis=(1, 2)) / level.z.size
    return over_directions([short, long, energy(by_grey), energy(by_length), density])


_GREYS = {"greys": Parameter(16, "grey levels", bounds=(2, 64))}
_DEPARTURES = (
    "The two non-uniformities are divided by the squared count of runs or gaps. Divided by the "
    "count alone, they grow with the image's area: they swamp the other statistics and the "
    "coarser levels, and set a square and a wide crop of one texture far apart."
)

GLRLM = FeatureSet(
    summary="Statistics of grey-level run lengths",
    source="Galloway 1975",
    metric="euclidean",
    describe=partial(_galloway_statistics, _RUNS),
    parameters=_GREYS,
    version=2,
    departures=_DEPARTURES,
)
GLGLM = FeatureSet(
    summary="Statistics of the gaps between occurrences of a grey level",
    source="Wang, Albregtsen and Foyn 1994",
    metric="euclidean",
    describe=partial(_galloway_statistics, _GAPS),
    parameters=_GREYS,
    version=2,
    departures=_DEPARTURES,
)
