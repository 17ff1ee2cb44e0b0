"""Our feature sets beside the libraries that compute the same thing, on one 1024 x 1024 level.

    pip install --no-deps pyfeats pywavelets pyrtools
    python -m benchmarks.peers

One thread, processor time. Both sides start from the same level. A peer that needs grey levels
gets them from our quantiser, and is timed only as far as it goes towards our vector.
"""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import cv2
import mahotas.features
import numpy as np
import pyfeats
from numpy.typing import NDArray
from skimage.feature import graycomatrix, graycoprops, local_binary_pattern
from threadpoolctl import threadpool_limits

from benchmarks import peers_filters
from benchmarks.comparison import Case, on_level, print_table
from benchmarks.timing import pertex_images
from texsim_features import Level, Picture
from texsim_features.quantisers import equally_likely_levels, uniform_levels

DISTANCES = 1, 2, 4, 8
ANGLES = np.radians([0, 45, 90, 135])


def binary_patterns(level: Level) -> Iterator[Case]:
    pixels = level.grey.astype(np.uint8)

    def scikit_image(points: int, radius: int, method: str) -> dict[str, Any]:
        call = partial(local_binary_pattern, pixels, points, radius, method)
        return {f"scikit-image `local_binary_pattern({points}, {radius}, {method})`": call}

    def mahotas_lbp(points: int, radius: int) -> dict[str, Any]:
        return {"mahotas `lbp`": partial(mahotas.features.lbp, pixels, radius, points)}

    uniform = {"pyfeats `lbp_features`": partial(pyfeats.lbp_features, pixels, None, [16], [2])}
    peers = {
        "lbp-basic": scikit_image(8, 1, "default") | mahotas_lbp(8, 1),
        "lbp-df": scikit_image(8, 1, "default") | mahotas_lbp(8, 1),
        "lbp-riu2": scikit_image(16, 2, "uniform") | mahotas_lbp(16, 2) | uniform,
        "var": scikit_image(16, 2, "var"),
        "lbp-hf": scikit_image(16, 2, "nri_uniform"),
    }
    for name, calls in peers.items():
        yield Case(f"`{name}`", on_level(name, level), calls)


def gradients(level: Level) -> Iterator[Case]:
    z = level.z
    gaussian = cv2.getGaussianKernel(9, 1, cv2.CV_32F)
    derivative = gaussian * np.arange(-4, 5, dtype=np.float32)[:, None]

    def histogram(gx: NDArray[Any], gy: NDArray[Any]) -> object:
        magnitude, direction = cv2.cartToPolar(gx, gy)
        ranges = [np.log(0.01), np.log(2), 0, 2 * np.pi]
        return cv2.calcHist([cv2.log(magnitude), direction], [0, 1], None, [16, 16], ranges)

    def sobel() -> object:
        return histogram(cv2.Sobel(z, -1, 1, 0, scale=1 / 8), cv2.Sobel(z, -1, 0, 1, scale=1 / 8))

    def canny() -> object:
        gx = cv2.sepFilter2D(z, -1, derivative, gaussian)
        return histogram(gx, cv2.sepFilter2D(z, -1, gaussian, derivative))

    for name, call, peer in ("sobel", "Sobel", sobel), ("canny", "sepFilter2D", canny):
        peers = {f"OpenCV `{call}`, `cartToPolar`, `calcHist`": peer}
        yield Case(f"`gmag-gdir-{name}`", on_level(f"gmag-gdir-{name}", level), peers)


def matrices(level: Level) -> Iterator[Case]:
    def greys(count: int = 256) -> NDArray[Any]:
        return uniform_levels(level, count)

    def scikit_image_glcm() -> object:
        labels = equally_likely_levels(level, 32)
        counts = graycomatrix(labels, DISTANCES, ANGLES, 32, symmetric=True, normed=True)
        names = "ASM", "contrast", "correlation", "variance", "homogeneity", "entropy"
        return [graycoprops(counts, name) for name in names]

    def mahotas_glcm() -> object:
        labels = equally_likely_levels(level, 32)
        return [mahotas.features.haralick(labels, distance=distance) for distance in DISTANCES]

    peers: dict[str, dict[str, Any]] = {
        "glh": {"pyfeats `fos`": lambda: pyfeats.fos(greys(), None)},
        "glcm": {
            "scikit-image `graycomatrix`, `graycoprops`": scikit_image_glcm,
            "mahotas `haralick`": mahotas_glcm,
        },
        "glsdsh": {"scikit-image `graycomatrix`": lambda: graycomatrix(greys(), DISTANCES, ANGLES)},
        "gladh:distances=1": {
            "scikit-image `graycomatrix`": lambda: graycomatrix(greys(), [1], ANGLES),
            "pyfeats `glds_features`": lambda: pyfeats.glds_features(greys(), None),
        },
        "glrlm": {"pyfeats `glrlm_features`": lambda: pyfeats.glrlm_features(greys(16), None, 16)},
    }
    for spec, calls in peers.items():
        yield Case(f"`{spec}`", on_level(spec, level), calls)


def main() -> None:
    cv2.setNumThreads(1)
    threadpool_limits(1)
    warnings.simplefilter("ignore")  # the peers' own
    level = Picture.open(pertex_images()[100]).level(0)
    families = binary_patterns, gradients, matrices, peers_filters.cases
    print_table(case for family in families for case in family(level))


if __name__ == "__main__":
    main()
