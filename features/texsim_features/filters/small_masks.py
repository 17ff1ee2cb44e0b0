"""Banks of 3 x 3 and 5 x 5 masks."""

import numpy as np

from texsim_features.definition import FeatureSet
from texsim_features.filters.banks import MaskBank
from texsim_features.filters.second_order import Doubles, autocorrelation
from texsim_features.picture import Level

DCT_VECTORS = [[1, 1, 1], [1, 0, -1], [1, -2, 1]]
LAWS_VECTORS = [
    [1, 4, 6, 4, 1],  # level
    [-1, -2, 0, 2, 1],  # edge
    [-1, 0, 2, 0, -1],  # spot
    [-1, 2, 0, -2, 1],  # wave
    [1, -4, 6, -4, 1],  # ripple
]


def _outer_products(vectors: list[list[int]]) -> MaskBank:
    return MaskBank(np.array([np.outer(down, across) for down in vectors for across in vectors]))


def _patch_eigenvalues(level: Level) -> Doubles:
    """An eigenfilter's energy is its eigenvalue, so no mask need be applied."""
    rows, columns = np.indices((3, 3)).reshape(2, -1, 1)
    # eigvalsh reads the lower triangle alone, where no lag points upwards.
    covariance = autocorrelation(level, 2)[rows - rows.T, 2 + columns - columns.T]
    return np.maximum(np.linalg.eigvalsh(covariance, "L")[::-1], 0)


DCT = FeatureSet(
    summary="Energies of the nine 3 x 3 cosine masks",
    source="Ng et al. 1992",
    metric="euclidean",
    describe=_outer_products(DCT_VECTORS).energies,
)
LAWS = FeatureSet(
    summary="Energies of the 25 level, edge, spot, wave and ripple masks",
    source="Laws 1980",
    metric="euclidean",
    describe=_outer_products(LAWS_VECTORS).energies,
)
EIGENFILTER = FeatureSet(
    summary="Energies of the image's own principal 3 x 3 masks, largest first",
    source="Ade 1983",
    metric="euclidean",
    describe=_patch_eigenvalues,
)
