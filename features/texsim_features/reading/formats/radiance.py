"""Radiance HDR through imagecodecs."""

import re

import imagecodecs
import numpy as np

from texsim_features.reading.samples import Raster

_RESOLUTION = re.compile(rb"\n\n([-+])Y (\d+) ([-+])X (\d+)\n")
_MAX_HEADER_BYTES = 1 << 16


def size(content: bytes) -> tuple[int, int]:
    resolution = _resolution(content)
    return int(resolution[4]), int(resolution[2])


def read(content: bytes) -> Raster:
    resolution = _resolution(content)
    if b"FORMAT=32-bit_rle_xyze" in content[: resolution.start()]:
        raise ValueError("it holds XYZ, not RGB")
    width, height = size(content)
    # The decoder's own header parser takes only the plainest form.
    header = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y %d +X %d\n" % (height, width)
    light = imagecodecs.rgbe_decode(header + content[resolution.end() :])
    if resolution[1] == b"+":
        light = np.flipud(light)
    if resolution[3] == b"-":
        light = np.fliplr(light)
    return Raster(light, is_linear=True)


def _resolution(content: bytes) -> re.Match[bytes]:
    found = _RESOLUTION.search(content, 0, _MAX_HEADER_BYTES)
    if not found:
        raise ValueError("its header does not give its rows and columns")
    return found
