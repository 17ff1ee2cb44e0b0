"""One picture, saved in the many ways that users' files are."""

import io
import itertools
import re
import shutil
import struct
import subprocess
import tempfile
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import OpenEXR
import pytest
import tifffile
from PIL import Image
from psd_tools import PSDImage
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


def tiff_with_preview(pixels, subifds=None, **options):
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        writer.write(pixels[::4, ::4], subfiletype=1, subifds=subifds)
        writer.write(pixels, **options)
    return file.getvalue()


def planar(pixels, photometric, **options):
    return tiff(np.moveaxis(pixels, 2, 0), photometric=photometric, planarconfig=2, **options)


def palette_tiff(pixels, white):
    image = palette(pixels)
    entries = np.resize(image.getpalette(), (256, 3)).T * (white // 255)
    return tiff(np.asarray(image), photometric="palette", colormap=entries.astype(np.uint16))


def converted(content, suffix, command):
    """Through a program of Debian's, for what no Python package of ours can write."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "in.png" if content.startswith(b"\x89PNG") else "in.jpg")
        source.write_bytes(content)
        result = source.with_name(f"out{suffix}")
        arguments = command(source, result)
        if not shutil.which(arguments[0]):
            pytest.skip(f"there is no {arguments[0]} on PATH")
        subprocess.run(arguments, check=True, capture_output=True)
        return result.read_bytes()


def heif(content):
    best = ["-q", "95", "-p", "chroma=444"]
    return converted(content, ".heic", lambda a, b: ["heif-enc", *best, a, "-o", b])


def turned_heif(pixels, quarters):
    """With a rotation property, anticlockwise, as phones write it. It takes the place of `pixi`."""
    rotation = struct.pack(">I4sB7x", 16, b"irot", quarters)
    return re.sub(rb"(?s)\0\0\0\x10pixi.{8}", lambda _: rotation, heif(saved(pixels, "PNG")))


def jpeg_xl(content, *options):
    return converted(content, ".jxl", lambda a, b: ["cjxl", a, b, *options])


def linear(pixels):
    signal = pixels / 255
    light = np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
    return light.astype(np.float32)


def exr(channels, **header):
    file = io.BytesIO()
    planes = {name: np.ascontiguousarray(plane) for name, plane in channels.items()}
    OpenEXR.File({"compression": OpenEXR.ZIP_COMPRESSION, **header}, planes).write(file)
    return file.getvalue()


def dds(kind, body, width=64, height=48):
    """With the extended header, in which `kind` is a DXGI format."""
    header = struct.pack("<4s4I56x2I4s40x", b"DDS ", 124, 0x1007, height, width, 32, 4, b"DX10")
    return header + struct.pack("<5I", kind, 3, 0, 1, 0) + body


def bc6h(light):
    """A flat 4 x 4 block for each pixel, in the mode with two plain 10-bit end points."""
    levels = np.float16(light).view(np.uint16).reshape(-1, 3) // 31
    blocks = (sum(v << 5 + 10 * at for at, v in enumerate(rgb * 2)) | 3 for rgb in levels.tolist())
    return b"".join(block.to_bytes(16, "little") for block in blocks)


def transparent_psd(pixels, alpha):
    """As Photoshop saves it: the colour laid on white, and a tag that names the transparency."""
    white = np.iinfo(pixels.dtype).max
    on_white = np.rint(white - (white - pixels) * (alpha[..., None] / white)).astype(pixels.dtype)
    tag = struct.pack(">8x4s4s4x", b"8BIM", b"Mtrn" if white == 255 else b"Mt16")
    return flat_psd(np.dstack([on_white, alpha]), layers=tag)


def flat_psd(pixels, profile=b"", layers=b""):
    """Uncompressed, at the depth of `pixels`."""
    planes = np.moveaxis(np.atleast_3d(pixels), 2, 0)
    mode = 3 if len(planes) >= 3 else 1
    header = struct.pack(">4sH6xHIIHH", b"8BPS", 1, *planes.shape, 8 * pixels.itemsize, mode)
    resources = b""
    if profile:
        resources = struct.pack(">4sH2xI", b"8BIM", 1039, len(profile)) + profile
        resources += bytes(len(profile) % 2)
    body = planes.astype(pixels.dtype.newbyteorder(">")).tobytes()
    sections = (struct.pack(">I", len(each)) + each for each in (b"", resources, layers))
    return header + b"".join(sections) + bytes(2) + body


def packed_psd(pixels):
    file = io.BytesIO()
    PSDImage.frompil(Image.fromarray(pixels)).save(file)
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


def _passes(layer, light):
    return {layer + name: light[..., index] for index, name in enumerate("RGB")}


_BLOCKS = POSTER[::4, ::4].repeat(4, axis=0).repeat(4, axis=1)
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
    "tiff preview above": (tiff_with_preview(RGB, subifds=1), RGB),
    "tiff palette to 255": (palette_tiff(POSTER, 255), POSTER),
    "tiff palette to 65535": (palette_tiff(POSTER, 65535), POSTER),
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
    "tga": (saved(RGB, "TGA"), RGB),
    "tga grey packed": (saved(GREY, "TGA", compression="tga_rle"), GREY),
    "tga unused alpha": (saved(np.dstack([RGB, 0 * GREY]), "TGA")[:-26], RGB),
    "dds masks": (saved(RGB, "DDS"), RGB),
    "dds height in alpha": (saved(np.dstack([RGB, GREY]), "DDS"), RGB),
    "dds bgrx": (dds(88, np.dstack([RGB[..., ::-1], HOLE]).tobytes()), RGB),
    "dds 16-bit": (dds(56, DEEP[..., 0].tobytes()), DEEP[..., 0]),
    "psd": (packed_psd(RGB), RGB),
    "psd grey": (flat_psd(GREY), GREY),
    "psd 16-bit": (flat_psd(DEEP), DEEP),
    "psd saved selections": (flat_psd(np.dstack([RGB, HOLE, HOLE])), RGB),
    "jxl": (imagecodecs.jpegxl_encode(RGB, lossless=True), RGB),
    "jxl grey": (imagecodecs.jpegxl_encode(GREY, lossless=True, usecontainer=True), GREY),
    "jp2": (saved(RGB, "JPEG2000"), RGB),
    "jp2 16-bit": (imagecodecs.jpeg2k_encode(DEEP, 0), DEEP),
    "j2k grey": (saved(GREY, "JPEG2000", no_jp2=True), GREY),
    "exr height": (exr({"Z": GREY / np.float32(255)}), GREY / np.float32(255)),
    "pbm": (saved(BITS, "PPM"), BITS * np.uint8(255)),
    "pgm": (saved(GREY, "PPM"), GREY),
    "pgm text": (netpbm(b"P2", 255, " ".join(map(str, GREY.flat)).encode() + b"\n"), GREY),
    "pgm 4-bit": (netpbm(b"P5", 15, (GREY >> 4).tobytes()), (GREY >> 4) * 17),
    "pgm 16-bit": (netpbm(b"P5", 65535, DEEP[..., 0].astype(">u2").tobytes()), DEEP[..., 0]),
    "ppm 16-bit": (netpbm(b"P6", 65535, DEEP.astype(">u2").tobytes()), DEEP),
}

_LAB = np.asarray(Image.fromarray(RGB).convert("LAB"))
_DEEP_LAB = _LAB * np.array([257, 256, 256], np.uint16)
_YCBCR = np.asarray(Image.fromarray(RGB).convert("YCbCr"))
LIGHT = linear(RGB)
_NAMES = ("red", "green", "blue")
_BEST = {"quality": 98, "subsampling": 0}
LOSSY = {
    "jpeg grey": (saved(GREY, "JPEG", quality=98), GREY),
    "jpeg rgb": (saved(RGB, "JPEG", **_BEST), RGB),
    "jpeg progressive": (saved(RGB, "JPEG", progressive=True, **_BEST), RGB),
    "jpeg cmyk": (saved(cmyk(INKS), "JPEG", **_BEST), RGB),
    "jpeg of two views": (saved(RGB, "MPO", **_BEST, **_OTHER_FRAME), RGB),
    "tiff jpeg": (tiff(RGB, compression="jpeg", compressionargs={"level": 98}), RGB),
    "tiff lab": (saved(Image.fromarray(RGB).convert("LAB"), "TIFF"), RGB),
    "tiff planar lab": (planar(_LAB, "cielab"), RGB),
    "tiff 16-bit lab": (tiff(_DEEP_LAB, photometric="cielab"), RGB),
    "tiff ycbcr": (tiff(_YCBCR, photometric="ycbcr", subsampling=(1, 1)), RGB),
    "tiff planar ycbcr": (planar(_YCBCR, "ycbcr", subsampling=(1, 1), compression="zlib"), RGB),
    "tiff jpeg below a preview": (
        tiff_with_preview(GREY, subifds=1, compression="jpeg", compressionargs={"level": 98}),
        GREY,
    ),
    "avif": (saved(RGB, "AVIF", quality=98, subsampling="4:4:4"), RGB),
    "avif 10-bit": (imagecodecs.avif_encode(np.uint16(RGB) << 2, 95, bitspersample=10), RGB),
    "jp2 cmyk": (saved(cmyk(INKS), "JPEG2000"), RGB),
    "dds bc6h": (dds(95, bc6h(linear(_BLOCKS[::4, ::4]))), _BLOCKS),
    "exr lower case": (exr(dict(zip("rgb", np.moveaxis(LIGHT, 2, 0), strict=True))), RGB),
    "exr colour names": (exr({f"diffuse.{n}": LIGHT[..., at] for at, n in enumerate(_NAMES)}), RGB),
    "jxl lossy": (imagecodecs.jpegxl_encode(RGB, distance=0.2), RGB),
    "exr": (exr({"RGB": LIGHT.astype(np.float16)}), RGB),
    "exr tiled": (
        exr({"RGB": LIGHT}, type=OpenEXR.tiledimage, tiles=OpenEXR.TileDescription()),
        RGB,
    ),
    "exr grey": (exr({"Y": linear(GREY)}), GREY),
    "exr passes": (exr({"AO.Y": linear(GREY), **_passes("View.Combined.", LIGHT)}), RGB),
    "hdr": (imagecodecs.rgbe_encode(LIGHT), RGB),
    "psd 32-bit": (flat_psd(LIGHT), RGB),
    "dds float": (dds(6, LIGHT.tobytes()), RGB),
    "dds bc3": (saved(_BLOCKS, "DDS", pixel_format="DXT5"), _BLOCKS),
    "dds bc1 srgb": (dds(72, saved(_BLOCKS, "DDS", pixel_format="DXT1")[128:]), _BLOCKS),
    "webp lossy": (saved(RGB, "WEBP", quality=98), RGB),
}

if shutil.which("heif-enc") and shutil.which("cjxl"):
    LOSSLESS["jxl 16-bit"] = (jpeg_xl(imagecodecs.png_encode(DEEP), "-d", "0"), DEEP)
    LOSSY["heic"] = (heif(saved(RGB, "PNG")), RGB)
    LOSSY["heic turned"] = (turned_heif(RGB, 3), np.rot90(RGB, 3))
    LOSSY["heic 10-bit"] = (heif(imagecodecs.png_encode(RGB * np.uint16(257))), RGB)


def on_byte_scale(pixels):
    return pixels * (255 / (np.iinfo(pixels.dtype).max if pixels.dtype.kind == "u" else 1))


FILES = {name: bytes(content) for name, (content, _) in (LOSSLESS | LOSSY).items()}
