"""JPEG through libjpeg-turbo. Its simplejpeg binding reports data that stops early."""

import io
import math
import re
from dataclasses import replace

import numpy as np
import simplejpeg
from PIL.JpegImagePlugin import JpegImageFile

from texsim_features.reading import pillow
from texsim_features.reading.limits import ImageTooLarge, StoredImage
from texsim_features.reading.samples import Pixels, Raster

# Encoders write about ten, and each is a pass over the whole picture.
MAX_SCANS = 100
REDUCTIONS = (8, 4, 2)
_END = b"\xff\xd9"
_SCAN_HEADER = re.compile(
    rb"\xff\xda\x00(?:\x08\x01..|\x0a\x02.{4}|\x0c\x03.{6}|\x0e\x04.{8})(...)", re.S
)
_AC_COEFFICIENTS = 63
_PADDING = b"\x5a\xa5" * 64
_COLOUR_SPACES = {"L": "GRAY", "RGB": "RGB"}


def size(content: bytes) -> tuple[int, int]:
    return JpegImageFile(io.BytesIO(content)).size


def read(content: bytes, least_side: int | None = None) -> Raster:
    file = io.BytesIO(content)
    header = JpegImageFile(file)
    data_start = file.tell()
    is_new = not isinstance(content, StoredImage)
    if is_new and header.info.get("progressive"):
        _check_scans(_up_to_end(content, data_start)[data_start:], len(header.getbands()))

    shorter = min(header.size)
    reduction = next((each for each in REDUCTIONS if shorter >= each * (least_side or shorter)), 1)
    pixels = _strictly(content, header, reduction)
    if pixels is None:
        body = _up_to_end(content, data_start)
        # A decoder that has all it needs never looks at what follows.
        if is_new and not np.array_equal(_leniently(body), _leniently(body + _PADDING)):
            raise ValueError("its data stops before the picture is complete")
        pixels = _leniently(body, reduction)
    return replace(pillow.described(pixels, header), is_reduced=reduction > 1)


def _strictly(content: bytes, header: JpegImageFile, reduction: int) -> Pixels | None:
    """None for CMYK, and for any flaw, down to a stray byte between two segments."""
    if header.mode not in _COLOUR_SPACES:
        return None
    width, height = (math.ceil(side / reduction) for side in header.size)
    space = _COLOUR_SPACES[header.mode]
    try:
        return np.asarray(
            simplejpeg.decode_jpeg(content, space, min_height=height, min_width=width)
        )
    except ValueError:
        return None


def _up_to_end(content: bytes, data_start: int) -> bytes:
    end = content.find(_END, data_start)
    if end >= 0:
        return content[:end].rstrip(b"\xff")
    # An interrupted copy can leave the rest of the file as zeros, which would pass for data.
    return content.rstrip(b"\0") if content.endswith(bytes(64)) else content.rstrip(b"\xff")


def _check_scans(data: bytes, channels: int) -> None:
    """A progressive file cut between two scans decodes without complaint, but blurred."""
    scans = _SCAN_HEADER.findall(data)
    if len(scans) > MAX_SCANS:
        raise ImageTooLarge(f"the JPEG file has {len(scans):,} scans; the limit is {MAX_SCANS}")
    finished = sum(last - first + 1 for first, last, bits in scans if first and not bits & 15)
    if finished < _AC_COEFFICIENTS * channels:
        raise ValueError("its data stops before the last scan")


def _leniently(body: bytes, reduction: int = 1) -> Pixels:
    image = JpegImageFile(io.BytesIO(body + _END))
    image.draft(None, (image.width // reduction, image.height // reduction))
    return pillow.samples(image)
