"""TIFF through tifffile, which keeps every sample type and layout."""

import io
import math
import struct
from itertools import islice

import numpy as np
from PIL import Image, TiffImagePlugin
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TIFF, TiffFile, TiffPage

from texsim_features.reading import pillow
from texsim_features.reading.limits import MAX_PIXELS, ImageTooLarge
from texsim_features.reading.samples import Pixels, bands, full_scale, rescaled

# The largest image, in four channels of float32.
MAX_SAMPLE_BYTES = 16 * MAX_PIXELS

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
_COLOUR_CHANNELS: dict[int, int] = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.SEPARATED: 4,
}


def size(content: bytes) -> tuple[int, int]:
    with TiffFile(io.BytesIO(content)) as file:
        page = _main_page(file)
        tile_bytes = math.prod(page.chunks) * page.dtype.itemsize if page.dtype else 0
        if max(page.nbytes, tile_bytes) > MAX_SAMPLE_BYTES:
            raise ImageTooLarge(
                f"the image ({page.imagewidth} x {page.imagelength} pixels) or one of its tiles "
                f"is past the limit of {MAX_SAMPLE_BYTES:,} bytes of samples"
            )
        return int(page.imagewidth), int(page.imagelength)


def read(content: bytes) -> Pixels:
    with TiffFile(io.BytesIO(content)) as file:
        page = _main_page(file)
        _check_whole(page, content)
        if page.compression in _PLAIN_COMPRESSIONS and page.photometric in _COLOUR_CHANNELS:
            return pillow.upright(_interpreted(page), page.tags.valueof("Orientation"))
        # Palette, YCbCr, Lab, JPEG and fax. Pillow turns a TIFF upright as it loads.
        image = TiffImagePlugin.TiffImageFile(io.BytesIO(content))
        image.seek(page.index)
        if math.prod(image.size) != page.imagewidth * page.imagelength:
            raise ValueError("its tags disagree about its size")
        return pillow.samples(image)


def _main_page(file: TiffFile) -> TiffPage:
    """The first page, unless that is marked as a preview of one that follows."""
    pages = (page.aspage() for page in islice(file.pages, 4))
    return next((page for page in pages if not page.is_reduced), file.pages.first)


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


def _interpreted(page: TiffPage) -> Pixels:
    """Grey or RGB, with straight alpha last if there is any."""
    stored = _stored(page)
    count = _COLOUR_CHANNELS[page.photometric]
    extras = list(page.extrasamples)
    if page.photometric == PHOTOMETRIC.MINISBLACK and extras[:2] == [EXTRASAMPLE.UNSPECIFIED] * 2:
        # GDAL writes RGB deeper than 8 bits as grey with two more bands.
        count, extras = 3, extras[2:]
    colour, alpha = stored[..., :count], stored[..., count : count + 1]
    if extras[:1] == [EXTRASAMPLE.UNSPECIFIED]:
        alpha = alpha[..., :0]
    if extras[:1] == [EXTRASAMPLE.ASSOCALPHA]:
        _unmultiply(colour, alpha)

    if page.photometric == PHOTOMETRIC.MINISWHITE:
        colour = 1 - colour if colour.dtype.kind == "f" else ~colour
    elif page.photometric == PHOTOMETRIC.SEPARATED:
        inks = Image.frombytes(
            "CMYK", (page.imagewidth, page.imagelength), _as_bytes(colour).tobytes()
        )
        inks.info["icc_profile"] = page.iccprofile
        colour, alpha = pillow.samples(inks), _as_bytes(alpha)
    return np.dstack([colour, alpha]) if alpha.size else colour


def _stored(page: TiffPage) -> Pixels:
    """Rows x columns x samples, planar or not, with odd bit depths filling their type."""
    planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
    stored = planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, -1)
    if stored.dtype.kind == "u" and page.bitspersample < 8 * stored.itemsize:
        return rescaled(stored, 0, 2**page.bitspersample - 1, stored.dtype.type)
    return stored


def _unmultiply(colour: Pixels, alpha: Pixels) -> None:
    white = full_scale(colour)
    for band in bands(*colour.shape[:2]):
        straight = colour[band] / np.where(alpha[band] > 0, alpha[band] / white, 1)
        colour[band] = straight if colour.dtype.kind == "f" else np.rint(straight).clip(max=white)


def _as_bytes(pixels: Pixels) -> Pixels:
    return pixels if pixels.dtype == np.uint8 else rescaled(pixels, 0, full_scale(pixels), np.uint8)
