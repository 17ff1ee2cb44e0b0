"""Filter banks and integral transforms beside other libraries, for `benchmarks.peers`.

A peer is handed its masks ready made. No library has the banks that are defined by their transfer
functions, so those have no row.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import cv2
import mahotas
import numpy as np
import pyrtools
from numpy.typing import NDArray
from scipy import signal
from skimage.filters import gabor
from skimage.transform import radon

from benchmarks.comparison import Case, on_level
from texsim_features import Level
from texsim_features.filters import gaussian_masks
from texsim_features.filters.gabor import fogel_sagi_masks, jain_farrokhnia_masks
from texsim_features.filters.small_masks import DCT_VECTORS, LAWS_VECTORS

Array = NDArray[Any]


def cases(level: Level) -> Iterator[Case]:
    z = level.z

    def case(name: str, peers: dict[str, Callable[[], object]]) -> Case:
        return Case(f"`{name}`", on_level(name, level), peers)

    for name, vectors in (("dct", DCT_VECTORS), ("laws", LAWS_VECTORS)):
        pairs = list(product(np.array(vectors, np.float32), repeat=2))
        masks = [np.outer(*pair) for pair in pairs]
        peers: dict[str, Callable[[], object]] = {
            "OpenCV `sepFilter2D`": partial(_separable_energies, z, pairs),
            "OpenCV `filter2D`": partial(_energies, z, masks),
            "mahotas `convolve`": partial(_mahotas_energies, z, masks),
        }
        yield case(name, peers)
    yield case("eigenfilter", {"OpenCV `mulTransposed`, `eigen`": partial(_patch_eigenvalues, z)})
    yield case(
        "gabor-energy",
        {
            "OpenCV `filter2D`": partial(_energies, z, list(fogel_sagi_masks(8 / 3))),
            "scikit-image `gabor`": partial(_scikit_gabor_energies, z),
        },
    )
    octaves = range(int(np.log2(min(z.shape))) - 3)
    banks = {
        "gabor-jf-sd": [_trimmed(m) for octave in octaves for m in jain_farrokhnia_masks(octave)],
        "lm": list(gaussian_masks.leung_malik_masks()),
        "schmid": list(gaussian_masks.schmid_masks()),
        "rfs": list(gaussian_masks.root_masks()),
    }
    for name, masks in banks.items():
        yield case(name, {"OpenCV `filter2D`": partial(_energies, z, masks)})
    yield case("mr8", {"OpenCV `filter2D`": partial(_maximum_energies, z, banks["rfs"])})
    pyramid = partial(pyrtools.pyramids.SteerablePyramidFreq, z, 4, 3, is_complex=True)
    yield case("jscw", {"pyrtools, the pyramid alone": pyramid})
    padded = np.pad(z, ((0, len(z) // 2), (len(z) // 2,) * 2))
    yield case(
        "acf",
        {
            "OpenCV `matchTemplate`": partial(cv2.matchTemplate, padded, z, cv2.TM_CCORR),
            "SciPy `correlate`": partial(signal.correlate, z, z, method="fft"),
        },
    )
    sums = partial(radon, z, np.arange(0, 180, 5), circle=False, preserve_range=True)
    yield case("trace-transform", {"scikit-image `radon`, the sums alone": sums})


def _trimmed(mask: Array) -> Array:
    return mask[np.ix_(mask.any(axis=1), mask.any(axis=0))]


def _energy(response: Array) -> float:
    return cv2.norm(response, cv2.NORM_L2SQR) / response.size


def _energies(z: Array, masks: list[Array]) -> list[float]:
    return [_energy(cv2.filter2D(z, -1, mask)) for mask in masks]


def _separable_energies(z: Array, pairs: list[tuple[Array, ...]]) -> list[float]:
    return [_energy(cv2.sepFilter2D(z, -1, across, down)) for down, across in pairs]


def _mahotas_energies(z: Array, masks: list[Array]) -> list[float]:
    return [_energy(mahotas.convolve(z, mask, "wrap")) for mask in masks]


def _scikit_gabor_energies(z: Array) -> list[float]:
    return [
        sum(map(_energy, gabor(z, frequency, angle, sigma_x=8 / 3, sigma_y=8 / 3)))
        for frequency, angle in product((1 / 4, 1 / 8), np.radians([0, 45, 90, 135]))
    ]


def _maximum_energies(z: Array, masks: list[Array]) -> list[float]:
    groups = [masks[start : start + 6] for start in range(0, 36, 6)]
    maps = (np.max([np.abs(cv2.filter2D(z, -1, m)) for m in group], axis=0) for group in groups)
    return [*map(_energy, maps), *_energies(z, masks[36:])]


def _patch_eigenvalues(z: Array) -> object:
    patches = np.array([np.roll(z, shift, (0, 1)).ravel() for shift in np.ndindex(3, 3)])
    return cv2.eigen(cv2.mulTransposed(patches, False, scale=1 / z.size))[1]
