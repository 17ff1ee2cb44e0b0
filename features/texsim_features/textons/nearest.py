"""The nearest texton to each of many vectors.

The nearest t to v has the least |t|^2 / 2 - t.v, so this is a matrix product. Done here, a tile at
a time, the products never leave the cache, no BLAS threads start, and the GIL stays released.
"""

import numpy as np
from numpy.typing import NDArray

from texsim_features.alignment import aligned
from texsim_numerics.compiling import inlined, kernel
from texsim_numerics.vectors import Floats

Labels = NDArray[np.uint16]
Six = tuple[float, float, float, float, float, float]

# A tile's 4 x 6 weights fit in vector registers while it sweeps the sites.
TEXTONS, DIMENSIONS, SITES = 4, 6, 192


def nearest_textons(vectors: Floats, textons: Floats, scale: Floats) -> Labels:
    """For each column of `vectors`, once divided by `scale`, the nearest row of `textons`."""
    count, dimensions = textons.shape
    weights = np.zeros(
        (count + -count % TEXTONS, dimensions + -dimensions % DIMENSIONS), np.float32
    )
    weights[:count, :dimensions] = -textons / scale
    offsets = np.full(len(weights), np.inf, np.float32)
    offsets[:count] = np.einsum("td,td->t", textons, textons) / 2
    return _cheapest(weights, offsets, np.ascontiguousarray(vectors))


@kernel
def _cheapest(weights: Floats, offsets: Floats, vectors: Floats) -> Labels:
    labels = np.empty(vectors.shape[1], np.uint16)
    block = aligned(weights.shape[1], SITES // 2).view(np.float32).ravel()
    costs = aligned(TEXTONS, SITES // 2).view(np.float32).ravel()
    least, nearest = np.empty(SITES, np.float32), np.zeros(SITES, np.int32)
    for first in range(0, len(labels), SITES):
        sites = min(SITES, len(labels) - first)
        for d in range(len(vectors)):
            _copy(vectors[d, first:], block[d * SITES :], sites)
        least[:] = np.inf
        for t in range(0, len(weights), TEXTONS):
            for k in range(TEXTONS):
                for site in range(SITES):
                    costs[k * SITES + site] = offsets[t + k]
            for d in range(0, weights.shape[1], DIMENSIONS):
                _add_tile(weights, t, d, block[d * SITES :], costs)
            for k in range(TEXTONS):
                for site in range(SITES):
                    cost = costs[k * SITES + site]
                    nearer = cost < least[site]
                    least[site] = cost if nearer else least[site]
                    nearest[site] = np.int32(t + k) if nearer else nearest[site]
        _copy(nearest, labels[first:], sites)
    return labels


@inlined
def _copy(source: NDArray[np.generic], target: NDArray[np.generic], length: int) -> None:
    for i in range(length):
        target[i] = source[i]


@inlined
def _add_tile(weights: Floats, t: int, d: int, block: Floats, costs: Floats) -> None:
    first, second = _six(weights[t], d, 1), _six(weights[t + 1], d, 1)
    third, fourth = _six(weights[t + 2], d, 1), _six(weights[t + 3], d, 1)
    for site in range(SITES):
        vector = _six(block, site, SITES)
        costs[site] = _plus_dot(costs[site], first, vector)
        costs[SITES + site] = _plus_dot(costs[SITES + site], second, vector)
        costs[2 * SITES + site] = _plus_dot(costs[2 * SITES + site], third, vector)
        costs[3 * SITES + site] = _plus_dot(costs[3 * SITES + site], fourth, vector)


@inlined
def _six(a: Floats, i: int, step: int) -> Six:
    return a[i], a[i + step], a[i + 2 * step], a[i + 3 * step], a[i + 4 * step], a[i + 5 * step]


@inlined
def _plus_dot(total: float, a: Six, b: Six) -> float:
    return total + a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3] + a[4] * b[4] + a[5] * b[5]
