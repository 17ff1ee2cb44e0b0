"""Slow, obvious twin of SDoCS, from traced contours onwards."""

import math
from itertools import combinations, pairwise, product

import numpy as np


def segments(contour, length, angles):
    """(row, column, orientation bin) for each segment of one contour."""
    arc = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(contour, axis=0), axis=1))])
    cuts = [contour[np.abs(arc - k * length).argmin()] for k in range(int(arc[-1] // length) + 1)]
    found = []
    for tail, head in pairwise(cuts):
        degrees = round(math.degrees(math.atan2(tail[0] - head[0], head[1] - tail[1])), 6)
        middle = np.ceil((tail + head) / 2).astype(int)
        found.append((*middle, math.floor(degrees * angles / 180 + 0.5) % angles))
    return found


def shape_histogram(segmented, length, angles):
    histograms = []
    for contour in segmented:
        counts = np.zeros((angles // 2 + 1, 32))
        for a, b in combinations(contour, 2):
            difference = min((a[2] - b[2]) % angles, (b[2] - a[2]) % angles)
            counts[difference, min(int(math.dist(a[:2], b[:2]) / length), 31)] += 1
        if counts.any():
            histograms.append(counts / counts.sum())
    return np.mean(histograms, axis=0)


def orientation_auras(segmented, length, angles):
    everything = [segment for contour in segmented for segment in contour]
    at = {(y, x): orientation for y, x, orientation in everything}
    displacements = [d for d in product(range(-length, length + 1), repeat=2) if d >= (0, 0)]
    counts = np.zeros((len(displacements), angles, angles))
    for y, x, orientation in everything:
        for index, (dy, dx) in enumerate(displacements):
            if (y + dy, x + dx) in at:
                counts[index, orientation, at[y + dy, x + dx]] += 1
    return counts / counts.sum()


def sdocs(contours, length, angles):
    segmented = [segments(contour, length, angles) for contour in contours]
    parts = [part(segmented, length, angles) for part in (shape_histogram, orientation_auras)]
    return np.concatenate(parts, axis=None)
