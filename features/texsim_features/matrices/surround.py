"""The surrounding region dependence method: how many pixels in two rings are darker."""

import numpy as np

from texsim_features.definition import FeatureSet, Parameter
from texsim_features.matrices.pairs import Counts
from texsim_features.matrices.statistics import Values, ratio
from texsim_features.picture import Level
from texsim_features.quantisers import TIE
from texsim_numerics.compiling import strict_kernel
from texsim_numerics.vectors import Floats


@strict_kernel
def _count_darker(z: Floats, margin: np.float32) -> Counts:
    """17 x 25 counts, by how many pixels at chessboard distance 2 and at 3 are darker."""
    width = max(z.shape[1] - 6, 0)
    cells = np.zeros(width, np.uint32)
    counts = np.zeros(17 * 25, np.uint32)
    for y in range(z.shape[0] - 6):
        centre = z[y + 3][3:]
        for down in range(7):
            for across in range(7):
                ring = max(abs(down - 3), abs(across - 3))
                if ring < 2:
                    continue
                surround, step = z[y + down][across:], np.uint32(25 if ring == 2 else 1)
                for x in range(width):
                    cells[x] += step if centre[x] - surround[x] > margin else np.uint32(0)
        for x in range(width):
            counts[cells[x]] += 1
            cells[x] = 0
    return counts.reshape(17, 25)


def _describe(level: Level, margin: float) -> Values:
    counts = _count_darker(level.z, np.float32(margin + TIE))
    reciprocal = ratio(np.ones(counts.shape), counts)
    i, j = np.indices(counts.shape)
    return np.array([np.sum(weights * reciprocal) for weights in (j**2, i**2, (i + j) ** 2, i * j)])


SRDM = FeatureSet(
    summary="Weighted sums over the counts of darker pixels in two surrounding rings",
    source="Kim and Park 1999",
    metric="euclidean",
    describe=_describe,
    parameters={
        "margin": Parameter(0.2, "how much darker, in standard deviations", bounds=(0, 3)),
    },
)
