"""PNG through OpenCV, which is faster than Pillow and keeps 16-bit colour.

imagecodecs is as fast, but leaks the whole picture each time a file turns out to be damaged.
"""

import struct
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress

import cv2
import numpy as np

from texsim_features.reading import profiles
from texsim_features.reading.pillow import exif_orientation, upright
from texsim_features.reading.samples import Raster, full_scale

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")
_DESCRIBING_CHUNKS = (b"eXIf", b"tRNS", b"cICP", b"iCCP", b"sRGB", b"gAMA", b"cHRM")
_MAX_PROFILE_BYTES = 1 << 24
_DEPTH_AT, _COLOUR_TYPE_AT = 24, 25
_GREY_AND_ALPHA = 4


def size(content: bytes) -> tuple[int, int]:
    kind, width, height = struct.unpack_from(">4sII", content, 12)
    if kind != b"IHDR":
        raise ValueError("it does not begin with a header chunk")
    return width, height


def read(content: bytes) -> Raster:
    # libpng would inflate text that we do not use, and log a warning for many.
    essentials = bytearray(SIGNATURE)
    bodies = {}
    for kind, chunk in _chunks(content):
        if kind in _PIXEL_CHUNKS:
            essentials += chunk
        if kind in _DESCRIBING_CHUNKS:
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
    return Raster(upright(pixels, exif_orientation(bodies.get(b"eXIf", b""))), _profile(bodies))


def _profile(bodies: Mapping[bytes, bytes]) -> bytes | None:
    """The chunks are tried in the standard's order. A damaged one leaves the picture sRGB."""
    with suppress(zlib.error, struct.error):
        if b"cICP" in bodies:
            return profiles.of_code_points(*struct.unpack_from("BB", bodies[b"cICP"]))
        if b"iCCP" in bodies:
            _, _, compressed = bodies[b"iCCP"].partition(b"\0\0")
            return zlib.decompressobj().decompress(compressed, _MAX_PROFILE_BYTES)
        if b"gAMA" in bodies and b"sRGB" not in bodies:
            (exponent,) = _fractions(bodies[b"gAMA"], 1)
            points = _fractions(bodies[b"cHRM"], 8) if b"cHRM" in bodies else profiles.SRGB_POINTS
            # Many programs write a gamma of 2.2 to mean sRGB.
            means_srgb = np.allclose(
                (exponent, *points), (1 / 2.2, *profiles.SRGB_POINTS), atol=0.01
            )
            if exponent and not means_srgb:
                return profiles.of_chromaticities(points, gamma=1 / exponent)
    return None


def _fractions(body: bytes, count: int) -> tuple[float, ...]:
    return tuple(value / 100_000 for value in struct.unpack(f">{count}I", body))


def _chunks(content: bytes) -> Iterator[tuple[bytes, memoryview]]:
    start, kind = len(SIGNATURE), b""
    while kind != b"IEND":
        if start + 12 > len(content):
            raise ValueError("it stops before its last chunk")
        length, kind = struct.unpack_from(">I4s", content, start)
        yield kind, memoryview(content)[start : start + length + 12]
        start += length + 12
