"""Files, bytes and arrays -> pixels."""

import io
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

ImageSource = str | os.PathLike[str] | bytes | NDArray[Any]


class ImageError(ValueError):
    """An image cannot be used; the message says why."""


def decode(image: ImageSource) -> NDArray[Any]:
    """Upright, opaque pixels: rows x columns (grey) or rows x columns x 3 (RGB).

    The type is uint8, uint16 or float32.
    """
    if isinstance(image, np.ndarray):
        return image if image.dtype in (np.uint8, np.uint16) else image.astype(np.float32)
    try:
        with Image.open(io.BytesIO(image) if isinstance(image, bytes) else image) as opened:
            return np.asarray(opened if opened.mode == "L" else opened.convert("RGB"))
    except OSError as error:
        raise ImageError(f"not a readable image: {error}") from error
