"""GIF through Pillow."""

import io

from PIL.GifImagePlugin import GifImageFile

from texsim_features.reading import pillow
from texsim_features.reading.samples import Raster


def size(content: bytes) -> tuple[int, int]:
    return GifImageFile(io.BytesIO(content)).size


def read(content: bytes) -> Raster:
    return pillow.raster(GifImageFile(io.BytesIO(content)))
