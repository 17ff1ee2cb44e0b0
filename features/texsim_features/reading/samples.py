"""Samples of any numeric type -> uint8, uint16 or float32 in 0..1."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[Any]

# Not 14: a true 16-bit picture of something dark often stays below a quarter of white.
SENSOR_DEPTHS = (8, 10, 12, 16)
_BAND_PIXELS = 1 << 20


@dataclass(frozen=True)
class Raster:
    """What a file holds: upright grey or RGB samples, then straight alpha if there is any."""

    samples: Pixels
    profile: bytes | None = None  # ICC
    is_linear: bool = False  # floats that measure light, with white at about 1
    is_reduced: bool = False  # decoded at less than its size


def bands(rows: int, columns: int) -> Iterator[slice]:
    """Runs of rows, short enough that the temporaries of a large image stay small."""
    step = max(_BAND_PIXELS // columns, 1)
    return (slice(top, min(top + step, rows)) for top in range(0, rows, step))


def full_scale(pixels: Pixels) -> int:
    """The value of white."""
    return int(np.iinfo(pixels.dtype).max) if pixels.dtype.kind in "iu" else 1


def rescaled(pixels: Pixels, black: float, white: float, dtype: type[np.generic]) -> Pixels:
    """Map `black`..`white` onto the whole range of `dtype`."""
    result = np.empty(pixels.shape, dtype)
    # Halving keeps the span of the most extreme doubles finite.
    span = white / 2 - black / 2
    for band in bands(*pixels.shape[:2]):
        unit = np.clip((pixels[band].astype(np.float64) / 2 - black / 2) / span, 0, 1)
        result[band] = unit if result.dtype.kind == "f" else np.rint(unit * full_scale(result))
    return result


def at_full_scale(pixels: Pixels, depth: int) -> Pixels:
    """Unsigned samples of `depth` bits, made to fill their type."""
    if pixels.dtype.kind == "u" and depth < 8 * pixels.itemsize:
        return rescaled(pixels, 0, 2**depth - 1, pixels.dtype.type)
    return pixels


def unmultiply(colour: Pixels, alpha: Pixels) -> None:
    """Turn premultiplied colour into straight colour, in place."""
    white = full_scale(colour)
    for band in bands(*colour.shape[:2]):
        straight = colour[band] / np.where(alpha[band] > 0, alpha[band] / white, 1)
        colour[band] = straight if colour.dtype.kind == "f" else np.rint(straight).clip(max=white)


def without_unused_alpha(pixels: Pixels) -> Pixels:
    """For formats whose writers leave a fourth channel at zero when they have no use for it."""
    has_alpha = pixels.ndim == 3 and pixels.shape[2] in (2, 4)
    return pixels[..., :-1] if has_alpha and not pixels[..., -1].any() else pixels


def standard_samples(pixels: Pixels) -> Pixels:
    """Choose the type from the values, so that a picture is the same in any wider container."""
    if pixels.dtype == np.uint8:
        return pixels
    low, high = float(pixels.min()), float(pixels.max())
    if low >= 0 and high <= 1:
        if pixels.dtype.kind == "f":
            return pixels.astype(np.float32, copy=False)
        return np.where(pixels, np.uint8(255), np.uint8(0))
    if low >= 0 and high <= 65535:
        whole = pixels.astype(np.uint16, copy=False)
        if pixels.dtype.kind != "f" or np.array_equal(whole, pixels):
            return _at_full_depth(whole, int(high))
    if low / 2 == high / 2:
        return np.full(pixels.shape, 0.5, np.float32)
    return rescaled(pixels, low, high, np.float32)


def _at_full_depth(pixels: Pixels, high: int) -> Pixels:
    """Cameras write 10 or 12 bits into 16, and editors widen 8 bits by repeating the byte."""
    depth = next(depth for depth in SENSOR_DEPTHS if high < 1 << depth)
    if depth == 8:
        return pixels.astype(np.uint8)
    if depth < 16 and not _repeats_bytes(pixels):
        pixels = rescaled(pixels, 0, (1 << depth) - 1, np.uint16)
    return pixels.astype(np.uint8) if _repeats_bytes(pixels) else pixels


def _repeats_bytes(pixels: Pixels) -> bool:
    return not any((pixels[band] % 257).any() for band in bands(*pixels.shape[:2]))
