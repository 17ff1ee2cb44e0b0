"""PBM, PGM and PPM through Pillow."""

import io

import numpy as np
from PIL.PpmImagePlugin import PpmImageFile

from texsim_features.reading import pillow
from texsim_features.reading.samples import Raster, rescaled


def size(content: bytes) -> tuple[int, int]:
    return PpmImageFile(io.BytesIO(content)).size


def read(content: bytes) -> Raster:
    image = PpmImageFile(io.BytesIO(content))
    codec, _, offset, arguments = image.tile[0]
    if codec != "ppm" or not isinstance(arguments, tuple):
        return pillow.raster(image)
    # Pillow would scale these samples one at a time in Python, and cut colour to 8 bits.
    white = arguments[-1]
    shape = (image.height, image.width, len(image.getbands()))
    stored = np.ndarray(shape, ">u2" if white > 255 else "u1", content, offset)
    return Raster(rescaled(stored, 0, white, np.uint16 if white > 255 else np.uint8))
