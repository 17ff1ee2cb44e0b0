"""TIFF through tifffile, which keeps every sample type and layout."""

import io
import math
import struct
from itertools import islice

import numpy as np
from PIL import TiffImagePlugin
from tifffile import COMPRESSION, PHOTOMETRIC, TIFF, TiffFile, TiffPage

from texsim_features.reading import pillow
from texsim_features.reading.formats.tiff_colour import COLOUR_CHANNELS, interpreted
from texsim_features.reading.limits import check_sample_bytes
from texsim_features.reading.samples import Raster

PAGES_SEARCHED = 4

_PLAIN_COMPRESSIONS = (
    COMPRESSION.NONE,
    COMPRESSION.LZW,
    COMPRESSION.ADOBE_DEFLATE,
    COMPRESSION.DEFLATE,
    COMPRESSION.PACKBITS,
    COMPRESSION.LZMA,
    COMPRESSION.ZSTD,
)
_ESSENTIAL_TAGS = (
    "BitsPerSample",
    "SampleFormat",
    "ExtraSamples",
    "ColorMap",
    "JPEGTables",
    "StripByteCounts",
    "TileByteCounts",
)


def size(content: bytes) -> tuple[int, int]:
    with TiffFile(io.BytesIO(content)) as file:
        page = _main_page(file)
        tile_bytes = math.prod(page.chunks) * page.dtype.itemsize if page.dtype else 0
        check_sample_bytes(max(page.nbytes, tile_bytes))
        return int(page.imagewidth), int(page.imagelength)


def read(content: bytes) -> Raster:
    with TiffFile(io.BytesIO(content)) as file:
        page = _main_page(file)
        _check_whole(page, content)
        if _suits_tifffile(page):
            pixels = pillow.upright(interpreted(page), page.tags.valueof("Orientation"))
            return Raster(pixels, page.iccprofile)
        # Pillow turns a TIFF upright as it loads.
        image = TiffImagePlugin.TiffImageFile(io.BytesIO(_starting_at(page, content)))
        if math.prod(image.size) != page.imagewidth * page.imagelength:
            raise ValueError("its tags disagree about its size")
        return Raster(pillow.samples(image), page.iccprofile)


def _suits_tifffile(page: TiffPage) -> bool:
    """The rest is for Pillow: JPEG, fax and subsampled YCbCr."""
    if page.photometric == PHOTOMETRIC.YCBCR and page.subsampling != (1, 1):
        return False
    return page.compression in _PLAIN_COMPRESSIONS and page.photometric in COLOUR_CHANNELS


def _main_page(file: TiffFile) -> TiffPage:
    """The first page, unless that is marked as a preview of one below it or after it."""
    for page in islice(file.pages, PAGES_SEARCHED):
        if not page.aspage().is_reduced:
            return page.aspage()
        for below in islice(page.aspage().pages or (), PAGES_SEARCHED):
            if not below.aspage().is_reduced:
                return below.aspage()
    return file.pages.first


def _starting_at(page: TiffPage, content: bytes) -> bytes:
    """The file with this page as its first, since Pillow cannot seek to a SubIFD."""
    layout = page.parent.tiff
    pointer = struct.pack(layout.offsetformat, page.offset)
    return content[: len(pointer)] + pointer + content[2 * len(pointer) :]


def _check_whole(page: TiffPage, content: bytes) -> None:
    """tifffile drops a tag that it cannot read and assumes a default, which garbles the pixels."""
    layout = page.parent.tiff
    (count,) = struct.unpack_from(layout.tagnoformat, content, page.offset)
    first = page.offset + layout.tagnosize
    codes = np.ndarray(count, f"{layout.byteorder}u2", content, first, (layout.tagsize,))
    for name in _ESSENTIAL_TAGS:
        if TIFF.TAGS[name] in codes and name not in page.tags:
            raise ValueError(f"its {name} tag cannot be read")
    if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))) > len(content):
        raise ValueError("its pixel data runs past the end of the file")
