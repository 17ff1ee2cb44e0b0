"""An image file -> a picture of all of it that any browser can show."""

import io
from functools import partial

import cv2
from PIL import Image

from texsim_features.decoding import read_image
from texsim_features.thumbnails import thumbnail

SIDE, MAX_SIDE = 640, 4096


def preview(content: bytes, full_size: bool = False) -> bytes:
    """An upright JPEG of the whole image, so a region drawn on it is the server's own."""
    decoded = read_image(content, least_side=MAX_SIDE if full_size else SIDE)
    rows, columns = decoded.pixels.shape[:2]
    side = min(max(rows, columns), MAX_SIDE) if full_size else SIDE
    method = cv2.INTER_AREA if max(rows, columns) > side else cv2.INTER_CUBIC
    # Squeezed square and back, to get a thumbnail's tones without its crop.
    squeeze = partial(cv2.resize, dsize=(side, side), interpolation=method)
    opacity = None if decoded.opacity is None else squeeze(decoded.opacity)
    square = thumbnail(squeeze(decoded.pixels), side, opacity)
    width, height = (max(round(each * side / max(rows, columns)), 1) for each in (columns, rows))
    if width == height:
        return square
    file = io.BytesIO()
    Image.open(io.BytesIO(square)).resize((width, height)).save(file, "JPEG", quality=90)
    return file.getvalue()
