"""The largest level of a DirectDraw Surface. Pillow decodes the block-compressed kinds."""

import io
import struct

import imagecodecs
import numpy as np
from PIL.DdsImagePlugin import DdsImageFile

from texsim_features.reading import pillow
from texsim_features.reading.samples import Pixels, Raster, rescaled, without_unused_alpha

_KIND_AT, _HEADER_BYTES, _DX10_HEADER_BYTES = 84, 128, 148
# DXGI formats. Pillow knows BC1 to BC3, but not by the numbers of their sRGB twins.
_WITHOUT_SRGB = {72: 71, 75: 74, 78: 77}
_BC6H = (95, 96)
_PLAIN = {
    2: ("<f4", "RGBA"),
    6: ("<f4", "RGB"),
    10: ("<f2", "RGBA"),
    11: ("<u2", "RGBA"),
    41: ("<f4", "R"),
    54: ("<f2", "R"),
    56: ("<u2", "R"),
    61: ("u1", "R"),
    87: ("u1", "BGRA"),
    88: ("u1", "BGRX"),
    91: ("u1", "BGRA"),
    93: ("u1", "BGRX"),
}
_DXGI_OF_DIRECT3D_9 = {36: 11, 111: 54, 113: 10, 114: 41, 116: 2}


def size(content: bytes) -> tuple[int, int]:
    height, width = struct.unpack_from("<II", content, 12)
    return width, height


def read(content: bytes) -> Raster:
    pixels = without_unused_alpha(_samples(content))
    return Raster(pixels, is_linear=pixels.dtype.kind == "f" and pixels.shape[2] > 1)


def _samples(content: bytes) -> Pixels:
    width, height = size(content)
    if content.startswith(b"DX10", _KIND_AT):
        start, kind = _DX10_HEADER_BYTES, struct.unpack_from("<I", content, _HEADER_BYTES)[0]
    else:
        (old_kind,) = struct.unpack_from("<I", content, _KIND_AT)
        start, kind = _HEADER_BYTES, _DXGI_OF_DIRECT3D_9.get(old_kind)

    if kind in _PLAIN:
        dtype, order = _PLAIN[kind]
        stored = np.ndarray((height, width, len(order)), dtype, content, start)
        return stored[..., [order.index(channel) for channel in "RGBA" if channel in order]]
    if kind in _BC6H:
        return _high_range_blocks(content[start:], width, height, is_signed=kind == _BC6H[1])
    if kind in _WITHOUT_SRGB:
        patched = struct.pack("<I", _WITHOUT_SRGB[kind])
        content = content[:_HEADER_BYTES] + patched + content[_HEADER_BYTES + 4 :]
    image = DdsImageFile(io.BytesIO(content))
    codec, _, _, arguments = image.tile[0]
    if codec == "dds_rgb" and isinstance(arguments, tuple):
        return _masked_channels(content, *arguments)
    return pillow.samples(image)


def _high_range_blocks(blocks: bytes, width: int, height: int, is_signed: bool) -> Pixels:
    """Pillow would cut BC6H's linear light to 8 bits."""
    rows, columns = height + -height % 4, width + -width % 4
    if len(blocks) < rows * columns:
        raise ValueError("its pixel data runs past the end of the file")
    light: Pixels = imagecodecs.bcn_decode(blocks, -6 if is_signed else 6, shape=(rows, columns, 3))
    return light[:height, :width]


def _masked_channels(content: bytes, bit_count: int, masks: tuple[int, ...]) -> Pixels:
    """Pillow would unpack these one pixel at a time in Python."""
    width, height = size(content)
    stored = np.ndarray((height, width, bit_count // 8), np.uint8, content, _HEADER_BYTES)
    words = np.zeros((height, width, 4), np.uint8)
    words[..., : stored.shape[2]] = stored
    packed = words.view("<u4")
    return np.dstack([rescaled(packed & mask, 0, mask or 1, np.uint8) for mask in masks])
