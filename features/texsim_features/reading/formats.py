"""The file formats that are read. A file's first bytes choose one; its name does not."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PIL.BmpImagePlugin import BmpImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PpmImagePlugin import PpmImageFile
from PIL.WebPImagePlugin import WebPImageFile

from texsim_features.reading import pillow, png, tiff
from texsim_features.reading.limits import ImageError
from texsim_features.reading.samples import Pixels


@dataclass(frozen=True)
class Format:
    """`size` reads only the header; `read` gives upright grey or RGB, then alpha if any."""

    name: str
    suffixes: tuple[str, ...]
    signature: bytes  # a regular expression
    size: Callable[[bytes], tuple[int, int]]
    read: Callable[[bytes], Pixels]


def _by_pillow(
    name: str, suffixes: tuple[str, ...], signature: bytes, plugin: pillow.Plugin
) -> Format:
    size, read = partial(pillow.size, plugin), partial(pillow.read, plugin)
    return Format(name, suffixes, signature, size, read)


def _netpbm(name: str, suffixes: tuple[str, ...], signature: bytes) -> Format:
    return Format(name, suffixes, signature, partial(pillow.size, PpmImageFile), pillow.read_netpbm)


FORMATS = (
    Format("PNG", (".png",), png.SIGNATURE, png.size, png.read),
    _by_pillow("JPEG", (".jpg", ".jpeg", ".jpe", ".jfif"), rb"\xff\xd8\xff", JpegImageFile),
    Format("TIFF", (".tif", ".tiff"), rb"II[*+]\x00|MM\x00[*+]", tiff.size, tiff.read),
    Format(
        "WebP", (".webp",), rb"RIFF....WEBP", pillow.webp_size, partial(pillow.read, WebPImageFile)
    ),
    _by_pillow("BMP", (".bmp",), rb"BM", BmpImageFile),
    _by_pillow("GIF", (".gif",), rb"GIF8[79]a", GifImageFile),
    _netpbm("PBM", (".pbm",), rb"P[14]\s"),
    _netpbm("PGM", (".pgm",), rb"P[25]\s"),
    _netpbm("PPM", (".ppm", ".pnm"), rb"P[36]\s"),
)


def format_of(content: bytes) -> Format:
    if not content:
        raise ImageError("the file is empty")
    for candidate in FORMATS:
        if re.match(candidate.signature, content, re.DOTALL):
            return candidate
    names = ", ".join(candidate.name for candidate in FORMATS)
    raise ImageError(f"not an image in a supported format ({names})")
