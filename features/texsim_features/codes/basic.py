"""The original local binary pattern: one bit for each pixel of the 3 x 3 square."""

import numpy as np
from numpy.typing import NDArray

from texsim_features.definition import FeatureSet
from texsim_features.picture import Level
from texsim_numerics.compiling import strict_kernel
from texsim_numerics.vectors import Floats

# A neighbour within this fraction of the centre ties with it, and a tie sets the bit. The margin
# is above float32 rounding, which varies by processor, and below one step of a 16-bit image.
TIE = np.float32(4e-6)


@strict_kernel
def count_codes(grey: Floats) -> NDArray[np.int64]:
    """How often each code occurs. Bit 0 is the top left neighbour, and the rest go clockwise."""
    width = grey.shape[1] - 2
    codes = np.empty(width, np.uint8)
    # Runs of one code would each wait for the last increment, so four tallies take turns.
    tallies = np.zeros((4, 256), np.uint32)
    for y in range(grey.shape[0] - 2):
        above, middle, below = grey[y], grey[y + 1], grey[y + 2]
        for x in range(width):
            least = middle[x + 1] - TIE * abs(middle[x + 1])
            codes[x] = (
                (above[x] >= least)
                | (above[x + 1] >= least) << 1
                | (above[x + 2] >= least) << 2
                | (middle[x + 2] >= least) << 3
                | (below[x + 2] >= least) << 4
                | (below[x + 1] >= least) << 5
                | (below[x] >= least) << 6
                | (middle[x] >= least) << 7
            )
        for group in range(width // 4):
            for turn in range(4):
                tallies[turn, codes[4 * group + turn]] += 1
        for code in codes[width - width % 4 :]:
            tallies[0, code] += 1
    counts = np.zeros(256, np.int64)
    for turn in range(4):
        for code in range(256):
            counts[code] += tallies[turn, code]
    return counts


def _describe(level: Level) -> NDArray[np.float64]:
    counts = count_codes(level.grey)
    return counts / int(counts.sum())


LBP_BASIC = FeatureSet(
    summary="Histogram of the 256 binary patterns of a 3 x 3 square",
    source="Ojala, Pietikäinen and Harwood 1996",
    metric="chi-square",
    describe=_describe,
)
