"""Pillow's images -> arrays."""

import io
import struct
from contextlib import suppress

import numpy as np
from PIL import ExifTags, Image, ImageCms

from texsim_features.reading.samples import Pixels, Raster, bands


def raster(image: Image.Image) -> Raster:
    return described(samples(image), image)


def described(pixels: Pixels, header: Image.Image) -> Raster:
    """Pixels with the orientation and the profile that Pillow found in their file."""
    orientation = exif_orientation(header.info.get("exif", b""))
    return Raster(upright(pixels, orientation), header.info.get("icc_profile"))


def samples(image: Image.Image) -> Pixels:
    """Grey or RGB, with alpha last if there is any."""
    image.load()
    if image.mode == "CMYK":
        image = _printed(image)
    elif image.has_transparency_data:
        image = image.convert("LA" if image.mode in ("L", "LA") else "RGBA")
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
