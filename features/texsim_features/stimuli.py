"""Images that keep one property of a texture and lose the rest (Dong 2014, chapters 7 and 8)."""

import zlib
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from texsim_features.contours import contour_map
from texsim_features.picture import Level, Picture

Pixels = NDArray[np.uint8]

BLOCK, GRID = 19, 3  # the side of a block and the thickness of the lines between, in pixels
GREEN = (0, 255, 0)
DEVIATION = 32  # grey levels, so that black and white are four deviations from the mean


def phase_randomised(grey: NDArray[Any], random: np.random.Generator) -> Pixels:
    """The image's power spectrum with the phases of white noise."""
    phases = _phases(fft.rfft2(random.standard_normal(grey.shape, np.float32)))
    return _standardised(fft.irfft2(np.abs(_centred_spectrum(grey)) * phases, grey.shape))


def power_uniformised(grey: NDArray[Any]) -> Pixels:
    """The image's phases with the same power at every frequency that it contains."""
    return _standardised(fft.irfft2(_phases(_centred_spectrum(grey)), grey.shape))


def blocked(grey: Pixels) -> Pixels:
    """The image in RGB, under a green grid."""
    pixels = np.dstack([grey] * 3)
    rows, columns = (np.arange(side) % (BLOCK + GRID) >= BLOCK for side in grey.shape)
    pixels[rows] = pixels[:, columns] = GREEN
    return pixels


def block_shuffled(grey: Pixels, random: np.random.Generator) -> Pixels:
    """As `blocked`, in random order. Blocks that an edge cuts short move along that edge."""
    period = BLOCK + GRID
    shuffled = grey.copy()
    rows, columns = (side - side % period for side in grey.shape)
    for strip in np.vsplit(shuffled, [rows]):
        for part in filter(np.size, np.hsplit(strip, [columns])):
            height, width = (min(side, period) for side in part.shape)
            cells = part.reshape(-1, height, part.shape[1] // width, width).swapaxes(1, 2)
            moved = random.permutation(cells.reshape(-1, height, width))
            part[:] = moved.reshape(cells.shape).swapaxes(1, 2).reshape(part.shape)
    return blocked(shuffled)


def contours(grey: NDArray[Any]) -> Pixels:
    """White contours, one pixel wide, on black."""
    return contour_map(Level(grey.astype(np.float32))).astype(np.uint8) * np.uint8(255)


KINDS: dict[str, Callable[[Pixels, np.random.Generator], Pixels]] = {
    "original": lambda grey, _: grey,
    "phase-randomised": phase_randomised,
    "power-uniformised": lambda grey, _: power_uniformised(grey),
    "blocked": lambda grey, _: blocked(grey),
    "block-shuffled": block_shuffled,
    "contours": lambda grey, _: contours(grey),
}


def stimulus(picture: Picture, kind: str, seed: int = 0) -> Pixels:
    """One of `KINDS`, made from the picture in grey at its working size and a standard contrast.

    >>> import skimage.data
    >>> stimulus(Picture.open(skimage.data.brick(), 256), "block-shuffled").shape
    (256, 256, 3)
    """
    if kind not in KINDS:
        raise ValueError(f"unknown kind of stimulus {kind!r}; use {', '.join(KINDS)}")
    grey = _standardised(picture.level(0).grey)
    # Each texture gets its own noise: with the same phases, any two would be correlated.
    return KINDS[kind](grey, np.random.default_rng([seed, zlib.crc32(grey.tobytes())]))


def _standardised(image: NDArray[Any]) -> Pixels:
    z = Level(np.ascontiguousarray(image, np.float32)).z
    pixels: Pixels = (128 + DEVIATION * z).round().clip(0, 255).astype(np.uint8)
    return pixels


def _centred_spectrum(grey: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(fft.rfft2(grey - grey.mean(dtype=np.float64)))


def _phases(spectrum: NDArray[Any]) -> NDArray[Any]:
    """Unit vectors, or 0 where there is only rounding noise."""
    magnitudes = np.abs(spectrum)
    return np.asarray(np.sign(spectrum) * (magnitudes > 1e-10 * magnitudes.max()))
