"""JPEG 2000 through imagecodecs' OpenJPEG, which keeps 16-bit colour and applies a profile."""

import io
import struct

import imagecodecs
from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile

from texsim_features.reading import pillow
from texsim_features.reading.limits import check_sample_bytes
from texsim_features.reading.samples import Raster, at_full_scale

_CODESTREAM = b"\xff\x4f\xff\x51"


def size(content: bytes) -> tuple[int, int]:
    width, height, channels, _ = _layout(content)
    check_sample_bytes(4 * width * height * channels)
    return width, height


def read(content: bytes) -> Raster:
    *_, channels, depth = _layout(content)
    # imagecodecs does not say whether a fourth channel is alpha or black ink.
    if channels == 4 and (image := Jpeg2KImageFile(io.BytesIO(content))).mode == "CMYK":
        return pillow.raster(image)
    return Raster(at_full_scale(imagecodecs.jpeg2k_decode(content, planar=False), depth))


def _layout(content: bytes) -> tuple[int, int, int, int]:
    """Width, height, channels and depth by the codestream, which is what the decoder obeys."""
    start = 0 if content.startswith(_CODESTREAM) else _codestream_start(content)
    right, bottom, left, top, channels, depth = struct.unpack_from(">8x4I16xHB", content, start)
    return right - left, bottom - top, channels, (depth & 0x7F) + 1


def _codestream_start(content: bytes) -> int:
    start = 0
    while True:
        length, kind, long_length = struct.unpack_from(">I4sQ", content, start)
        if kind == b"jp2c":
            return start + (16 if length == 1 else 8)
        start += max(long_length if length == 1 else length, 8)
