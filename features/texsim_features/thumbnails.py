"""Pixels -> a small picture to show."""

import io
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from texsim_features.picture import central_part, resized

QUALITY = 85
ROUNDING_NOISE = 1e-4


def thumbnail(pixels: NDArray[Any], side: int = 256) -> bytes:
    """A `side` x `side` JPEG of the central square of decoded pixels (see `decode`)."""
    square = resized(central_part(pixels, aspect=1), side)
    if square.dtype != np.uint8:
        # Height maps and scans often use a sliver of their range, which would show as flat grey.
        low, high = max(float(square.min()), 0), float(square.max())
        white = 65535 if square.dtype == np.uint16 else 1
        if not ROUNDING_NOISE * high < high - low < white / 8:
            low, high = 0, white
        square = cv2.convertScaleAbs((square.clip(low, high) - low) / (high - low), alpha=255)
    file = io.BytesIO()
    Image.fromarray(square).save(file, "JPEG", quality=QUALITY)
    return file.getvalue()
