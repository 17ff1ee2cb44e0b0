"""Multi-scale autoconvolution: the expected value of f(aX + bY + cZ), where a + b + c = 1.

X, Y and Z are independent positions drawn with density f. The density of their weighted sum is a
convolution of three scaled copies of f, so it is a product in the Fourier domain.
"""

from functools import lru_cache

import cv2
import numpy as np
from scipy import fft

from texsim_features.definition import FeatureSet, Parameter
from texsim_features.filters.second_order import Complexes, Doubles
from texsim_features.picture import Level
from texsim_features.quantisers import uniform_levels

# Every a <= b <= c in quarters from -1, except (0, 0, 1), which mixes nothing.
WEIGHTS = [
    (a / 4, b / 4, 1 - (a + b) / 4)
    for a in range(-4, 2)
    for b in range(a, (4 - a) // 2 + 1)
    if (a, b) != (0, 0)
]
SCALES = sorted({weight for weights in WEIGHTS for weight in weights})


def _expectations(level: Level, side: int) -> Doubles:
    # The transform is affine invariant, so squeezing an oblong image into a square is harmless.
    rows, columns = (min(length, side) for length in level.z.shape)
    grey = level.shared(uniform_levels, 256).astype(np.float32)
    f = np.asarray(cv2.resize(grey, (columns, rows), interpolation=cv2.INTER_AREA)) / 255
    half = 3 * columns // 2 + 1
    across = _scaled_transforms(columns)[:, :half].transpose(0, 2, 1)
    spectra = dict(zip(SCALES, _scaled_transforms(rows) @ (f / f.sum() @ across), strict=True))
    image = spectra[1] * f.sum() / (9 * f.size)
    image[:, 1 : (3 * columns + 1) // 2] *= 2  # these columns stand for their mirror images too
    return np.array(
        [np.vdot(image, spectra[a] * spectra[b] * spectra[c]).real for a, b, c in WEIGHTS]
    )


@lru_cache(maxsize=10)
def _scaled_transforms(length: int) -> Complexes:
    """For each scale, the DFT of each pixel's mass once moved, on an axis three times as long."""
    period = 3 * length
    positions = np.multiply.outer(SCALES, np.arange(length) - length // 2)[:, None]
    distances = np.abs((np.arange(period)[:, None] - positions + period / 2) % period - period / 2)
    transforms: Complexes = fft.fft(np.maximum(1 - distances, 0).astype(np.float32), axis=1)
    return transforms


MSA = FeatureSet(
    summary="Multi-scale autoconvolution: 29 affine invariants of the image as a density",
    source="Rahtu et al. 2005",
    metric="euclidean",
    describe=_expectations,
    parameters={"side": Parameter(64, "larger levels are averaged down to this", bounds=(16, 256))},
    departures="Works on grey levels from 0 to 1, because the formula divides by the image's sum, "
    "which normalising makes 0. A level is first averaged down to `side` pixels each way, because "
    "the convolutions blur most finer detail. On Pertex, 64 in place of 256 typically moves a "
    "value by a tenth of its spread between textures.",
)
