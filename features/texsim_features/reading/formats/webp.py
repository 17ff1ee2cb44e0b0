"""WebP through Pillow."""

import io
import struct

from PIL.WebPImagePlugin import WebPImageFile

from texsim_features.reading import pillow
from texsim_features.reading.samples import Raster


def size(content: bytes) -> tuple[int, int]:
    """Read here because Pillow allocates the canvas as it opens a WebP file."""
    kind = content[12:16]
    if kind == b"VP8X":
        width, height = struct.unpack_from("3s3s", content, 24)
        return int.from_bytes(width, "little") + 1, int.from_bytes(height, "little") + 1
    if kind == b"VP8L":
        (bits,) = struct.unpack_from("<I", content, 21)
        return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    if kind == b"VP8 ":
        width, height = struct.unpack_from("<HH", content, 26)
        return width & 0x3FFF, height & 0x3FFF
    raise ValueError("it does not begin with a header chunk")


def read(content: bytes) -> Raster:
    return pillow.raster(WebPImageFile(io.BytesIO(content)))
