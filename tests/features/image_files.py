"""One picture, saved in the many ways that users' files are."""

import io
import itertools
import struct
import zlib

import imagecodecs
import numpy as np
import tifffile
from PIL import Image
from skimage import data

RGB = np.ascontiguousarray(data.astronaut()[40:136:2, 160:288:2])
GREY = np.ascontiguousarray(data.gravel()[:48, :64])
BITS = GREY > 128
POSTER = RGB // 64 * 85
DEEP = RGB.astype(np.uint16) * 256 + GREY[..., None]
INKS = np.dstack([255 - RGB, np.zeros_like(GREY)])
HOLE = np.full(GREY.shape, 255, np.uint8)
HOLE[10:30, 20:44] = 0


def saved(image, kind, **options):
    file = io.BytesIO()
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    image.save(file, kind, **options)
    return file.getvalue()


def tiff(*pages, **options):
    file = io.BytesIO()
    with tifffile.TiffWriter(
        file, byteorder=options.pop("byteorder", "<"), bigtiff=options.pop("bigtiff", False)
    ) as writer:
        for page in pages:
            writer.write(page, **options)
    return file.getvalue()


def tiff_with_preview(pixels):
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        writer.write(pixels[::4, ::4], subfiletype=1)
        writer.write(pixels)
    return file.getvalue()


def png_chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def png_with(chunk, pixels, position=33):
    content = imagecodecs.png_encode(pixels)
    return content[:position] + chunk + content[position:]


def netpbm(magic, white, body):
    return b"%s\n# a comment\n64 48\n%d\n" % (magic, white) + body


def palette(pixels):
    colours, indices = np.unique(pixels.reshape(-1, 3), axis=0, return_inverse=True)
    image = Image.fromarray(indices.reshape(pixels.shape[:2]).astype(np.uint8))
    image.putpalette(colours.tobytes())
    return image


def cmyk(inks):
    return Image.frombytes("CMYK", inks.shape[1::-1], inks.tobytes())


def neutral_press_profile():
    """A minimal ICC profile in which only the black ink leaves a mark."""
    ramp = bytes(range(256))
    corners = itertools.product((0, 1), repeat=4)
    table = b"".join(bytes([0 if black else 255, 128, 128]) for *_, black in corners)
    identity = (np.eye(3) * 65536).astype(">i4").tobytes()
    lut = b"mft1" + bytes(4) + bytes([4, 3, 2, 0]) + identity + ramp * 4 + table + ramp * 3
    header = struct.pack(">I4xI12s12x4s", 144 + len(lut), 0x02100000, b"prtrCMYKLab ", b"acsp")
    return header.ljust(128, b"\0") + struct.pack(">I4sII", 1, b"A2B0", 144, len(lut)) + lut


_OTHER_FRAME = {"save_all": True, "append_images": [Image.fromarray(255 - POSTER)]}
_LONG_TEXT = png_chunk(b"zTXt", b"XML\0\0" + zlib.compress(bytes(3_000_000)))

# name: (file, the pixels it must decode to)
LOSSLESS = {
    "png grey": (saved(GREY, "PNG"), GREY),
    "png rgb": (saved(RGB, "PNG"), RGB),
    "png 1-bit": (saved(BITS, "PNG"), BITS * np.uint8(255)),
    "png palette": (saved(palette(POSTER), "PNG"), POSTER),
    "png opaque alpha": (saved(np.dstack([RGB, np.full_like(GREY, 255)]), "PNG"), RGB),
    "png even alpha": (saved(np.dstack([GREY, np.full_like(GREY, 90)]), "PNG"), GREY),
    "png 16-bit rgb": (imagecodecs.png_encode(DEEP), DEEP),
    "png widened": (saved(GREY * np.uint16(257), "PNG"), GREY),
    "png dark widened": (saved(GREY // 8 * np.uint16(257), "PNG"), GREY // 8),
    "png animated": (saved(RGB, "PNG", **_OTHER_FRAME), RGB),
    "png long text": (png_with(_LONG_TEXT, GREY), GREY),
    "png damaged exif": (png_with(png_chunk(b"eXIf", b"nonsense"), GREY), GREY),
    "tiff lzw": (saved(RGB, "TIFF", compression="tiff_lzw"), RGB),
    "tiff fax": (saved(BITS, "TIFF", compression="group4"), BITS * np.uint8(255)),
    "tiff palette": (saved(palette(POSTER), "TIFF"), POSTER),
    "tiff cmyk": (saved(cmyk(INKS), "TIFF"), RGB),
    "tiff 16-bit cmyk": (tiff(INKS * np.uint16(257), photometric="separated"), RGB),
    "tiff white is zero": (tiff(255 - GREY, photometric="miniswhite"), GREY),
    "tiff 1-bit white is zero": (tiff(~BITS, photometric="miniswhite"), BITS * np.uint8(255)),
    "tiff 16-bit white is zero": (tiff(~DEEP[..., 0], photometric="miniswhite"), DEEP[..., 0]),
    "tiff 4-bit": (tiff(GREY >> 4, bitspersample=4), (GREY >> 4) * 17),
    "tiff planar": (tiff(np.moveaxis(DEEP, 2, 0), photometric="rgb", planarconfig=2), DEEP),
    "tiff tiled": (tiff(DEEP, tile=(32, 32), compression="zlib", predictor=True), DEEP),
    "tiff big-endian big": (tiff(DEEP, byteorder=">", bigtiff=True), DEEP),
    "tiff pages": (tiff(GREY, 255 - GREY), GREY),
    "tiff preview first": (tiff_with_preview(GREY), GREY),
    "tiff three grey bands": (tiff(DEEP, photometric="minisblack", planarconfig=1), DEEP),
    "tiff spare channel": (tiff(np.dstack([RGB, HOLE]), extrasamples=["unspecified"]), RGB),
    "tiff 32-bit": (tiff(GREY.astype(np.int32)), GREY),
    "tiff float": (tiff(RGB / np.float32(255), photometric="rgb"), RGB / np.float32(255)),
    "tiff float to 255": (tiff(GREY.astype(np.float64)), GREY),
    "webp": (saved(RGB, "WEBP", lossless=True), RGB),
    "webp animated": (saved(RGB, "WEBP", lossless=True, **_OTHER_FRAME), RGB),
    "bmp grey": (saved(GREY, "BMP"), GREY),
    "bmp rgb": (saved(RGB, "BMP"), RGB),
    "gif animated": (saved(palette(POSTER), "GIF", **_OTHER_FRAME), POSTER),
    "pbm": (saved(BITS, "PPM"), BITS * np.uint8(255)),
    "pgm": (saved(GREY, "PPM"), GREY),
    "pgm text": (netpbm(b"P2", 255, " ".join(map(str, GREY.flat)).encode() + b"\n"), GREY),
    "pgm 4-bit": (netpbm(b"P5", 15, (GREY >> 4).tobytes()), (GREY >> 4) * 17),
    "pgm 16-bit": (netpbm(b"P5", 65535, DEEP[..., 0].astype(">u2").tobytes()), DEEP[..., 0]),
    "ppm 16-bit": (netpbm(b"P6", 65535, DEEP.astype(">u2").tobytes()), DEEP),
}

_BEST = {"quality": 98, "subsampling": 0}
LOSSY = {
    "jpeg grey": (saved(GREY, "JPEG", quality=98), GREY),
    "jpeg rgb": (saved(RGB, "JPEG", **_BEST), RGB),
    "jpeg progressive": (saved(RGB, "JPEG", progressive=True, **_BEST), RGB),
    "jpeg cmyk": (saved(cmyk(INKS), "JPEG", **_BEST), RGB),
    "jpeg of two views": (saved(RGB, "MPO", **_BEST, **_OTHER_FRAME), RGB),
    "tiff jpeg": (tiff(RGB, compression="jpeg", compressionargs={"level": 98}), RGB),
    "tiff lab": (saved(Image.fromarray(RGB).convert("LAB"), "TIFF"), RGB),
    "webp lossy": (saved(RGB, "WEBP", quality=98), RGB),
}

FILES = {name: content for name, (content, _) in (LOSSLESS | LOSSY).items()}
