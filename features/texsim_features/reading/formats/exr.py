"""OpenEXR through its own library."""

import io
from collections import defaultdict
from collections.abc import Collection
from typing import Any

import Imath
import numpy as np
import OpenEXR

from texsim_features.reading import profiles
from texsim_features.reading.limits import check_sample_bytes
from texsim_features.reading.samples import Raster, without_unused_alpha

# A renderer's names for the finished picture, among its other passes.
_MAIN_LAYERS = ("", "combined", "beauty", "rgba")
_LETTERS = {"red": "R", "green": "G", "blue": "B", "alpha": "A"}
_MOST_LINES_A_BLOCK = 256


def size(content: bytes) -> tuple[int, int]:
    header = _header(content)
    first, last = header["dataWindow"]
    width, height = (int(end) - int(start) + 1 for start, end in zip(first, last, strict=True))
    # A block is decoded with all its channels, wanted or not.
    tile = header.get("tiles")
    block_pixels = tile.xSize * tile.ySize if tile else width * _MOST_LINES_A_BLOCK
    check_sample_bytes(4 * block_pixels * len(header["channels"]))
    return width, height


def read(content: bytes) -> Raster:
    header, (width, height) = _header(content), size(content)
    names = _picture_channels([channel.name for channel in header["channels"]])
    # OpenEXR.File would read every channel, and print its errors to standard output.
    file = OpenEXR.InputFile(io.BytesIO(content))
    planes = file.channels(names, Imath.PixelType(Imath.PixelType.FLOAT))
    pixels = np.dstack([np.frombuffer(each, np.float32).reshape(height, width) for each in planes])
    # Alpha is premultiplied by the standard, but maps packed into it are not, and dividing by
    # those would ruin the colour. Left alone, a true cut-out only has a darker rim.
    pixels = without_unused_alpha(pixels)
    profile = None
    if points := header.get("chromaticities"):
        profile = profiles.of_chromaticities((*points[6:], *points[:6]), gamma=1)
    is_light = len(names) > 2 or names[0].rpartition(".")[2] == "Y"
    return Raster(pixels, profile, is_linear=is_light)


def _header(content: bytes) -> Any:
    """Of the first part."""
    part = OpenEXR.File(io.BytesIO(content), header_only=True).parts[0]
    if part.type() not in (OpenEXR.scanlineimage, OpenEXR.tiledimage):
        raise ValueError("it holds deep data")
    return part.header


def _picture_channels(names: Collection[str]) -> list[str]:
    """RGB or luminance, with alpha if there is any; failing those, the first channel."""
    layers: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for name in sorted(names):
        layer, _, channel = name.rpartition(".")
        layers[layer][_LETTERS.get(channel.lower(), channel.upper())] = name
    for layer in sorted(layers, key=lambda each: each.split(".")[-1].lower() not in _MAIN_LAYERS):
        for letters in ("RGBA", "RGB", "YA", "Y"):
            if set(letters) <= layers[layer].keys():
                return [layers[layer][letter] for letter in letters]
    return [min(names)]
