"""The 2-D map: textures on a grid, each beside those that it is near."""

import math
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from texsim.v1.browsing import Mosaic
from texsim_server.collections.collection import Collection
from texsim_server.serving.cancellation import checkpoint

MAX_TILES = 384
ASPECT = 2
ROUNDS = 16
LAST_RADIUS = 0.8  # in cells


def mosaic_of(collection: Collection, features: Mapping[str, float], ids: Sequence[str]) -> Mosaic:
    """Of those of these textures that the ranker has a vector of."""
    ranker = collection.ranker(features)
    snapshot = collection.snapshot(ranker.features)
    keys = sorted(key for key in map(snapshot.table.key_of, ids) if key is not None)
    is_ranked = np.any([snapshot.index(f).contains(keys) for f in ranker.features], axis=0)
    keys = list(compress(keys, is_ranked))
    columns = max(math.ceil(math.sqrt(ASPECT * len(keys))), 1)
    with collection.analysis_slot():
        order = grid_order(ranker.distances(snapshot, keys), columns)
    return Mosaic(columns, [snapshot.table.id_of(keys[place]) for place in order])


def grid_order(distances: NDArray[Any], columns: int) -> list[int]:
    """Which item goes in each cell, row by row.

    Each round gives every cell the item nearest to the cell's surroundings, no item twice. The
    surroundings shrink from much of the grid to the adjoining cells.
    """
    from scipy.optimize import linear_sum_assignment  # scipy loads slowly

    if not len(distances):
        return []
    order = np.arange(len(distances))
    cells = np.stack(np.divmod(order, columns), axis=1)
    apart = np.square(cells[:, None] - cells).sum(axis=2).astype(np.float32)
    scaled = (distances / (distances.max() or 1)).astype(np.float32)
    for radius in np.geomspace(max(columns / 3, 1), LAST_RADIUS, ROUNDS).tolist():
        checkpoint()
        # The floor keeps clear of subnormal numbers, which are very slow to multiply.
        weights = np.exp(np.maximum(-apart / (2 * radius**2), -20))
        weights /= weights.sum(axis=1, keepdims=True)
        costs = weights @ scaled[order]
        _, order = linear_sum_assignment(costs - costs.mean(axis=0))  # the same, twice as fast
    return list(order.tolist())
