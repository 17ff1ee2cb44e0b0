"""The size and shape of a texture's marks: its bright patches, dark patches and strong edges."""

import cv2
import numpy as np
from numpy.typing import NDArray

from texsim_features.perceptual.groups import Named
from texsim_features.perceptual.spectrum import FLOOR
from texsim_numerics.compiling import kernel
from texsim_numerics.vectors import Floats


def blob_statistics(z: Floats, edge_strength: Floats) -> Named:
    band = cv2.GaussianBlur(z, (5, 5), 0.7) - cv2.GaussianBlur(z, (19, 19), 3)
    threshold = 0.7 * band.std() + FLOOR / 10
    yield "patch shapes", _shapes(band > threshold) + _shapes(band < -threshold)
    yield "edge shapes", _shapes(edge_strength > 1.3 * edge_strength.mean() + FLOOR / 10)


def _shapes(mask: NDArray[np.bool_]) -> NDArray[np.float64]:
    """The number of connected regions, and the mean and spread by area of six of their traits."""
    count, labels = cv2.connectedComponents(mask.view(np.uint8), connectivity=4)
    sums = _region_sums(np.asarray(labels, np.int32), count)
    sums[0, 0] = 1  # the background stands in as one dot, so that there is always a region
    area, perimeter, *moments = sums[sums[:, 0] > 0].T
    x, y, xx, yy, xy = moments / area
    xx, yy, xy = xx - x * x + 1 / 12, yy - y * y + 1 / 12, xy - x * y
    size, stretch = xx + yy, np.sqrt((xx - yy) ** 2 + 4 * xy * xy)
    length, width, log_area = np.log(size + stretch) / 2, np.log(size - stretch) / 2, np.log(area)
    fill, thickness = log_area - length - width, np.log(area / (perimeter + 1))
    traits = np.stack([log_area, length - width, fill, length, thickness, (xx - yy) / size])

    weights = area / area.sum()
    means = traits @ weights
    spreads = np.sqrt((traits - means[:, None]) ** 2 @ weights)
    alignment = np.hypot(means[-1], 2 * xy / size @ weights)
    return np.concatenate([[np.log(len(area)), alignment], means, np.log(spreads + 0.03)])


@kernel
def _region_sums(labels: NDArray[np.int32], count: int) -> NDArray[np.float64]:
    """For each label: area, perimeter and the sums of x, y, xx, yy and xy, borders left out."""
    sums = np.zeros((count, 7))
    for y in range(1, labels.shape[0] - 1):
        above, row, below = labels[y - 1], labels[y], labels[y + 1]
        for x in range(1, len(row) - 1):
            label = row[x]
            if label:
                sums[label, 0] += 1
                sums[label, 1] += (
                    (row[x - 1] == 0) + (row[x + 1] == 0) + (above[x] == 0) + (below[x] == 0)
                )
                sums[label, 2] += x
                sums[label, 3] += y
                sums[label, 4] += x * x
                sums[label, 5] += y * y
                sums[label, 6] += x * y
    return sums
