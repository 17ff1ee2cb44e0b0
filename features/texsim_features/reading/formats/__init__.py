"""The file formats that are read. A file's first bytes choose one; its name does not.

Each has a module here with `size(content)`, which reads only the header, and `read(content)`,
which gives a `Raster`. The module and its decoder load when the format is first met.
"""

import re
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType

from texsim_features.reading.limits import ImageError


@dataclass(frozen=True)
class Format:
    name: str
    module: str
    suffixes: tuple[str, ...]
    signature: bytes  # a regular expression

    @property
    def reader(self) -> ModuleType:
        return import_module(f"{__name__}.{self.module}")


JPEG = Format("JPEG", "jpeg", (".jpg", ".jpeg", ".jpe", ".jfif"), rb"\xff\xd8\xff")

# TGA has no signature, so it comes last: a palette flag, a type and a depth that go together.
_TGA_HEADER = rb".(\x00[\x02\x03\x0a\x0b]|\x01[\x01\x02\x09\x0a]).{13}[\x08\x10\x18\x20]"

FORMATS = (
    Format("PNG", "png", (".png",), rb"\x89PNG\r\n\x1a\n"),
    JPEG,
    Format("TIFF", "tiff", (".tif", ".tiff"), rb"II[*+]\x00|MM\x00[*+]"),
    Format("WebP", "webp", (".webp",), rb"RIFF....WEBP"),
    Format("AVIF", "avif", (".avif",), rb"....ftyp(avi[fs]|m[is]f1(....){1,8}?avi[fs])"),
    Format("HEIC", "heic", (".heic", ".heif", ".hif"), rb"....ftyp(he[iv][cxms]|m[is]f1)"),
    Format("JPEG XL", "jpeg_xl", (".jxl",), rb"\xff\x0a|\x00\x00\x00\x0cJXL "),
    Format(
        "JPEG 2000",
        "jpeg_2000",
        (".jp2", ".j2k", ".j2c", ".jpc", ".jpf", ".jpx"),
        rb"\x00\x00\x00\x0cjP  |\xff\x4f\xff\x51",
    ),
    Format("OpenEXR", "exr", (".exr",), rb"v/1\x01"),
    Format("Radiance HDR", "radiance", (".hdr", ".rgbe"), rb"#\?(RADIANCE|RGBE)"),
    Format("PSD", "psd", (".psd", ".psb"), rb"8BPS"),
    Format("DDS", "dds", (".dds",), rb"DDS \x7c\x00"),
    Format("BMP", "bmp", (".bmp",), rb"BM"),
    Format("GIF", "gif", (".gif",), rb"GIF8[79]a"),
    Format("PBM", "netpbm", (".pbm",), rb"P[14]\s"),
    Format("PGM", "netpbm", (".pgm",), rb"P[25]\s"),
    Format("PPM", "netpbm", (".ppm", ".pnm"), rb"P[36]\s"),
    Format("TGA", "tga", (".tga",), _TGA_HEADER),
)


def format_of(content: bytes) -> Format:
    if not content:
        raise ImageError("the file is empty")
    for candidate in FORMATS:
        if re.match(candidate.signature, content, re.DOTALL):
            return candidate
    names = ", ".join(candidate.name for candidate in FORMATS)
    raise ImageError(f"not an image in a supported format ({names})")
