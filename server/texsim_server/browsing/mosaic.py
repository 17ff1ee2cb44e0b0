"""The 2-D map: textures on a grid, each beside those that it is near."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from texsim.errors import Unavailable
from texsim.v1.browsing import Mosaic
from texsim.v1.textures import SearchOptions
from texsim_server.collections.collection import Collection
from texsim_server.collections.search import _weights
from texsim_server.serving.cancellation import checkpoint
from texsim_server.stores.protocol import Row

MAX_TILES = 384
ASPECT = 2
ROUNDS = 16
LAST_RADIUS = 0.8  # in cells


def sample_of(collection: Collection, count: int) -> list[Row]:
    """Keys are hashes, so the lowest are a fair sample, and one that seldom changes."""
    keys = collection.space().index().keys()
    if len(keys) > count:
        keys = np.partition(keys, count)[:count]
    rows = collection.store.rows_by_key(collection.scope, keys.tolist())
    return [rows[key] for key in sorted(rows)]


def mosaic_of(collection: Collection, features: Mapping[str, float], rows: Sequence[Row]) -> Mosaic:
    columns = max(math.ceil(math.sqrt(ASPECT * len(rows))), 1)
    weights = _weights(collection, SearchOptions(features))
    keys = [row.key for row in rows]
    distances = np.zeros((len(keys), len(keys)))
    with collection.core():
        try:
            for space, weight in weights.items():
                distances += weight / space.typical_distance() * space.index().distances(keys)
        except KeyError:
            raise Unavailable("the textures changed while they were mapped: try again") from None
        return Mosaic(columns, [rows[place].id for place in grid_order(distances, columns)])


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
