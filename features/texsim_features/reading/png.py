"""PNG through OpenCV, which is faster than Pillow and keeps 16-bit colour.

imagecodecs is as fast, but leaks the whole picture each time a file turns out to be damaged.
"""

import struct
from collections.abc import Iterator

import cv2
import numpy as np

from texsim_features.reading.pillow import exif_orientation, upright
from texsim_features.reading.samples import Pixels, full_scale

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")
_DEPTH_AT, _COLOUR_TYPE_AT = 24, 25
_GREY_AND_ALPHA = 4


def size(content: bytes) -> tuple[int, int]:
    kind, width, height = struct.unpack_from(">4sII", content, 12)
    if kind != b"IHDR":
        raise ValueError("it does not begin with a header chunk")
    return width, height


def read(content: bytes) -> Pixels:
    # libpng would inflate text and profiles that we do not use, and log a warning for many.
    essentials = bytearray(SIGNATURE)
    bodies = {}
    for kind, chunk in _chunks(content):
        if kind in _PIXEL_CHUNKS:
            essentials += chunk
        if kind in (b"eXIf", b"tRNS"):
            bodies[kind] = bytes(chunk[8:-4])
    pixels = cv2.imdecode(np.frombuffer(essentials, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise ValueError("its pixel data cannot be decoded")

    if content[_COLOUR_TYPE_AT] == _GREY_AND_ALPHA:
        pixels = pixels[..., 2:]
    elif pixels.ndim == 3:
        swap = cv2.COLOR_BGR2RGB if pixels.shape[2] == 3 else cv2.COLOR_BGRA2RGBA
        cv2.cvtColor(pixels, swap, dst=pixels)
    elif b"tRNS" in bodies:
        # OpenCV applies a colour key, but not a grey one.
        key = int.from_bytes(bodies[b"tRNS"]) * full_scale(pixels) // (2 ** content[_DEPTH_AT] - 1)
        pixels = np.dstack([pixels, pixels != key])
    return upright(pixels, exif_orientation(bodies.get(b"eXIf", b"")))


def _chunks(content: bytes) -> Iterator[tuple[bytes, memoryview]]:
    start, kind = len(SIGNATURE), b""
    while kind != b"IEND":
        if start + 12 > len(content):
            raise ValueError("it stops before its last chunk")
        length, kind = struct.unpack_from(">I4s", content, start)
        yield kind, memoryview(content)[start : start + length + 12]
        start += length + 12
