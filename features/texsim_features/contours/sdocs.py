"""SDoCS: spatial distributions of contour segments."""

from dataclasses import replace

import numpy as np

from texsim_features.contours.segments import contour_segments, orientation_auras, shape_histogram
from texsim_features.contours.tracing import contours
from texsim_features.definition import FeatureSet, Parameter
from texsim_features.picture import Level
from texsim_numerics.vectors import SparseVector, Vector, join

LENGTHS = (3, 5, 7, 9, 11)


def _at_length(level: Level, length: int, angles: int) -> Vector:
    """The long-range histogram, then the short-range aura matrices. Each part sums to 1."""
    rows, starts = contour_segments(level.shared(contours), length, angles)
    shapes = SparseVector.from_dense(shape_histogram(rows, starts, length, angles).ravel())
    height, width = level.grey.shape
    auras = SparseVector.from_dense(orientation_auras(rows, height, width, length, angles).ravel())
    return join([shapes, replace(auras, values=auras.values / auras.values.sum(dtype=np.float64))])


def _describe(level: Level, angles: int = 36, segment: int | str = "all") -> Vector:
    lengths = LENGTHS if segment == "all" else [int(segment)]
    return join([level.shared(_at_length, length, angles) for length in lengths])


SDOCS = FeatureSet(
    summary="Positions and orientations of contour segments, along contours and between them",
    source="Dong 2014, chapter 9",
    metric="chi-square",
    describe=_describe,
    parameters={
        "angles": Parameter(36, "orientation bins", choices=(18, 36)),
        "segment": Parameter(5, "segment length in pixels", choices=(*LENGTHS, "all")),
    },
    departures="The thesis gives no Canny settings, distance bins or weighting of the two parts. "
    "Aura matrices that mirror others are left out; the one for no displacement is kept.",
)

PMIF = FeatureSet(
    summary="Another name for sdocs:segment=all, not an independent method",
    source="Dong and Chantler 2014",
    metric="chi-square",
    describe=_describe,
    departures="PMIF appears to be SDoCS under its published name; its settings may differ.",
)
