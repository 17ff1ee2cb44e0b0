"""BMP through Pillow."""

import io

from PIL.BmpImagePlugin import BmpImageFile

from texsim_features.reading import pillow
from texsim_features.reading.samples import Raster


def size(content: bytes) -> tuple[int, int]:
    return BmpImageFile(io.BytesIO(content)).size


def read(content: bytes) -> Raster:
    return pillow.raster(BmpImageFile(io.BytesIO(content)))
