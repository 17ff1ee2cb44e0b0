"""TGA through Pillow."""

import io

from PIL.TgaImagePlugin import TgaImageFile

from texsim_features.reading import pillow
from texsim_features.reading.samples import Raster, without_unused_alpha


def size(content: bytes) -> tuple[int, int]:
    return TgaImageFile(io.BytesIO(content)).size


def read(content: bytes) -> Raster:
    return Raster(without_unused_alpha(pillow.samples(TgaImageFile(io.BytesIO(content)))))
