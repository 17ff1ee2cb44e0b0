"""An image file -> a picture of all of it that any browser can show."""

import io
from functools import partial

import cv2
from PIL import Image

from texsim_features.decoding import read_image
from texsim_features.thumbnails import thumbnail

SIDE = 640


def preview(content: bytes) -> bytes:
    """An upright JPEG whose longer side is `SIDE`, so a region drawn on it is the server's own."""
    decoded = read_image(content, least_side=SIDE)
    rows, columns = decoded.pixels.shape[:2]
    method = cv2.INTER_AREA if max(rows, columns) > SIDE else cv2.INTER_CUBIC
    # Squeezed square and back, to get a thumbnail's tones without its crop.
    squeeze = partial(cv2.resize, dsize=(SIDE, SIDE), interpolation=method)
    opacity = None if decoded.opacity is None else squeeze(decoded.opacity)
    square = thumbnail(squeeze(decoded.pixels), SIDE, opacity)
    width, height = (max(round(side * SIDE / max(rows, columns)), 1) for side in (columns, rows))
    if width == height:
        return square
    file = io.BytesIO()
    Image.open(io.BytesIO(square)).resize((width, height)).save(file, "JPEG", quality=90)
    return file.getvalue()
