"""OpenEXR through its own library."""

import io
from collections.abc import Collection

import numpy as np
import OpenEXR

from texsim_features.reading import profiles
from texsim_features.reading.limits import check_sample_bytes
from texsim_features.reading.samples import Raster, without_unused_alpha

# A renderer's names for the finished picture, among its other passes.
_MAIN_LAYERS = ("", "combined", "beauty", "rgba")


def size(content: bytes) -> tuple[int, int]:
    """Of the first part. The library reads every channel of every part, so all are counted."""
    sizes, sample_count = [], 0
    for part in OpenEXR.File(io.BytesIO(content), header_only=True).parts:
        if part.type() not in (OpenEXR.scanlineimage, OpenEXR.tiledimage):
            raise ValueError("it holds deep data")
        first, last = part.header["dataWindow"]
        width, height = (int(end) - int(start) + 1 for start, end in zip(first, last, strict=True))
        sizes.append((width, height))
        sample_count += width * height * len(part.header["channels"])
    check_sample_bytes(4 * sample_count)
    return sizes[0]


def read(content: bytes) -> Raster:
    parts = OpenEXR.File(io.BytesIO(content), separate_channels=True).parts
    if not parts:
        raise ValueError("its pixel data cannot be decoded")
    channels, header = parts[0].channels, parts[0].header
    names = _picture_channels(channels)
    # Alpha is premultiplied by the standard, but maps packed into it are not, and dividing by
    # those would ruin the colour. Left alone, a true cut-out only has a darker rim.
    pixels = without_unused_alpha(np.dstack([channels[name].pixels for name in names]))
    profile = None
    if points := header.get("chromaticities"):
        profile = profiles.of_chromaticities((*points[6:], *points[:6]), gamma=1)
    is_light = len(names) > 2 or names[0].rpartition(".")[2] == "Y"
    return Raster(pixels, profile, is_linear=is_light)


def _picture_channels(names: Collection[str]) -> list[str]:
    """RGB or luminance, with alpha if there is any; failing those, the first channel."""
    layers = sorted({name[:-1] for name in names})
    layers.sort(key=lambda layer: layer.rstrip(".").rpartition(".")[2].lower() not in _MAIN_LAYERS)
    for layer in layers:
        for letters in ("RGBA", "RGB", "YA", "Y"):
            wanted = [layer + letter for letter in letters]
            if all(name in names for name in wanted):
                return wanted
    return [min(names)]
