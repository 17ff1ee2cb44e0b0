"""PNG through libpng, which is faster than Pillow and keeps 16-bit colour."""

import struct
from collections.abc import Iterator

import imagecodecs

from texsim_features.reading.pillow import exif_orientation, upright
from texsim_features.reading.samples import Pixels

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")


def size(content: bytes) -> tuple[int, int]:
    kind, width, height = struct.unpack_from(">4sII", content, 12)
    if kind != b"IHDR":
        raise ValueError("it does not begin with a header chunk")
    return width, height


def read(content: bytes) -> Pixels:
    # libpng would inflate text and profiles that we do not use, and log a warning for many.
    essentials = bytearray(SIGNATURE)
    exif = b""
    for kind, chunk in _chunks(content):
        if kind in _PIXEL_CHUNKS:
            essentials += chunk
        elif kind == b"eXIf":
            exif = bytes(chunk[8:-4])
    return upright(imagecodecs.png_decode(essentials), exif_orientation(exif))


def _chunks(content: bytes) -> Iterator[tuple[bytes, memoryview]]:
    start, kind = len(SIGNATURE), b""
    while kind != b"IEND" and start + 12 <= len(content):
        length, kind = struct.unpack_from(">I4s", content, start)
        yield kind, memoryview(content)[start : start + length + 12]
        start += length + 12
