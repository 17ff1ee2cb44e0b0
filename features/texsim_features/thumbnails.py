"""Pixels -> a small picture to show."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray

from texsim_features.decoding import ImageSource, read_image
from texsim_features.picture import central_part, resized

SIDE = 256
QUALITY = 85
ROUNDING_NOISE = 1e-4
CHEQUER_SHADES, CHEQUERS_ACROSS = (255, 224), 32


def thumbnail_of(image: ImageSource, side: int = SIDE) -> bytes:
    """A `side` x `side` JPEG of the central square of an image."""
    decoded = read_image(image, least_side=side)
    return thumbnail(decoded.pixels, side, decoded.opacity)


def thumbnail(pixels: NDArray[Any], side: int = SIDE, opacity: NDArray[Any] | None = None) -> bytes:
    """The same from decoded pixels. What is transparent shows as a chequerboard."""
    from PIL import Image

    picture = Image.fromarray(_as_bytes(_central_square(pixels, side)))
    if opacity is not None:
        mask = Image.fromarray(_central_square(opacity, side))
        ground = Image.fromarray(_chequerboard(side)).convert(picture.mode)
        picture = Image.composite(picture, ground, mask)
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=QUALITY)
    return file.getvalue()


def _central_square(pixels: NDArray[Any], side: int) -> NDArray[Any]:
    return resized(central_part(pixels, aspect=1), side)


def _as_bytes(square: NDArray[Any]) -> NDArray[Any]:
    import cv2

    if square.dtype == np.uint8:
        return square
    # Height maps and scans often use a sliver of their range, which would show as flat grey.
    low, high = max(float(square.min()), 0), float(square.max())
    white = 65535 if square.dtype == np.uint16 else 1
    if not ROUNDING_NOISE * high < high - low < white / 8:
        low, high = 0, white
    unit = (square.clip(low, high) - low) / (high - low)
    return np.asarray(cv2.convertScaleAbs(unit, alpha=255))


def _chequerboard(side: int) -> NDArray[np.uint8]:
    rows, columns = np.indices((side, side)) * CHEQUERS_ACROSS // side
    return np.asarray(np.array(CHEQUER_SHADES, np.uint8)[(rows + columns) % 2])
