"""The formats that Pillow reads: JPEG, WebP, BMP, GIF, Netpbm and some kinds of TIFF."""

import io
import struct
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageFile, PpmImagePlugin

from texsim_features.reading.samples import Pixels, bands, rescaled

Plugin = Callable[[io.BytesIO], ImageFile.ImageFile]


def size(plugin: Plugin, content: bytes) -> tuple[int, int]:
    return plugin(io.BytesIO(content)).size


def webp_size(content: bytes) -> tuple[int, int]:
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


def read(plugin: Plugin, content: bytes) -> Pixels:
    image = plugin(io.BytesIO(content))
    return upright(samples(image), exif_orientation(image.info.get("exif", b"")))


def read_netpbm(content: bytes) -> Pixels:
    image = PpmImagePlugin.PpmImageFile(io.BytesIO(content))
    codec, _, offset, arguments = image.tile[0]
    if codec != "ppm" or not isinstance(arguments, tuple):
        return samples(image)
    # Pillow would scale these samples one at a time in Python, and cut colour to 8 bits.
    white = arguments[-1]
    shape = (image.height, image.width, len(image.getbands()))
    stored = np.ndarray(shape, ">u2" if white > 255 else "u1", content, offset)
    return rescaled(stored, 0, white, np.uint16 if white > 255 else np.uint8)


def samples(image: Image.Image) -> Pixels:
    """Grey or RGB, with alpha last if there is any."""
    image.load()
    if image.mode == "CMYK":
        image = _printed(image)
    elif image.has_transparency_data:
        image = image.convert("RGBA")
    elif image.mode not in ("L", "RGB", "I", "I;16", "I;16B", "F"):
        image = image.convert("L" if image.mode == "1" else "RGB")
    width, height = image.size
    if width * height <= 1 << 22:
        return np.asarray(image)
    # Exporting a large image whole would hold two more copies of it.
    corner = np.asarray(image.crop((0, 0, 1, 1)))
    pixels = np.empty((height, width, *corner.shape[2:]), corner.dtype)
    for band in bands(height, width):
        pixels[band] = image.crop((0, band.start, width, band.stop))
    return pixels


def _printed(inks: Image.Image) -> Image.Image:
    """What the inks look like: by the file's profile, if it has a usable one."""
    with suppress(ImageCms.PyCMSError):
        profile = io.BytesIO(inks.info.get("icc_profile") or b"")
        screen = ImageCms.createProfile("sRGB")
        return ImageCms.buildTransform(profile, screen, "CMYK", "RGB").apply(inks)
    return inks.convert("RGB")


def exif_orientation(block: bytes) -> object:
    """The orientation tag. Viewers show a picture with damaged EXIF as it is stored; so do we."""
    exif = Image.Exif()
    with suppress(SyntaxError, ValueError, struct.error):
        exif.load(block)
        return exif.get(ExifTags.Base.Orientation)
    return None


def upright(pixels: Pixels, orientation: object) -> Pixels:
    """Undo an EXIF or TIFF orientation, 1 to 8."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    return pixels
