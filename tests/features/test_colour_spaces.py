import struct

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from tests.features import image_files as files
from tests.features.image_files import GREY, LIGHT, RGB, on_byte_scale, saved, tiff
from texsim_client.inputs import as_image
from texsim_features import decode

# The x and y of white, red, green and blue.
SRGB = (0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
P3 = (0.3127, 0.329, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06)
BT2020 = (0.3127, 0.329, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046)
# Saturated, so that a space taken for sRGB is far off.
COLOURS = np.dstack([RGB[..., 0] // 2 + 120, GREY // 2 + 30, RGB[..., 2] // 4 + 30])


def to_xyz(points):
    x, y = np.reshape(points, (4, 2)).T
    white, *primaries = np.column_stack([x / y, np.ones(4), (1 - x - y) / y])
    matrix = np.column_stack(primaries)
    return matrix * np.linalg.solve(matrix, white)


def light_in(points):
    return files.linear(COLOURS) @ (np.linalg.inv(to_xyz(points)) @ to_xyz(SRGB)).T


def profile(points, gamma):
    return imagecodecs.cms_profile("rgb", whitepoint=points[:2], primaries=points[2:], gamma=gamma)


def quantised(signal, dtype=np.uint8):
    return np.rint(signal * np.iinfo(dtype).max).astype(dtype)


def error(content, expected=COLOURS):
    return np.abs(on_byte_scale(decode(bytes(content))) - expected).mean()


WIDE, PROFILE = light_in(BT2020) ** (1 / 1.8), profile(BT2020, 1.8)
BYTES, WORDS = quantised(WIDE), quantised(WIDE, np.uint16)
PNG = saved(BYTES, "PNG", icc_profile=PROFILE)
JPEG = saved(BYTES, "JPEG", icc_profile=PROFILE, quality=99, subsampling=0)
IN_P3 = quantised(1.055 * light_in(P3) ** (1 / 2.4) - 0.055)


def marked_as_p3(content):
    """Write code points over the start of the file's colour box."""
    start = content.index(b"colr") + 4
    return content[:start] + struct.pack(">4s3HB", b"nclx", 12, 13, 6, 128) + content[start + 11 :]


def jp2_with_profile():
    content = saved(BYTES, "JPEG2000")
    start, header = content.index(b"colr") - 4, content.index(b"jp2h") - 4
    box = struct.pack(">I4s3B", 11 + len(PROFILE), b"colr", 2, 0, 0) + PROFILE
    length = int.from_bytes(content[header : header + 4]) + len(box) - 15
    return (
        content[:header]
        + length.to_bytes(4)
        + content[header + 4 : start]
        + box
        + content[start + 15 :]
    )


def pq(light):
    power = (light * 203 / 10_000) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def png_with(kind, body, pixels):
    return files.png_with(files.png_chunk(kind, body), pixels)


MANAGED = {
    "png": lambda: PNG,
    "png with a map in alpha": lambda: saved(np.dstack([BYTES, GREY]), "PNG", icc_profile=PROFILE),
    "png code points": lambda: png_with(b"cICP", bytes([12, 13, 0, 1]), IN_P3),
    "png pq": lambda: png_with(
        b"cICP", bytes([9, 16, 0, 1]), quantised(pq(light_in(BT2020)), np.uint16)
    ),
    "png linear": lambda: png_with(
        b"gAMA", (100_000).to_bytes(4), quantised(light_in(SRGB), np.uint16)
    ),
    "jpeg": lambda: JPEG,
    "webp": lambda: saved(BYTES, "WEBP", icc_profile=PROFILE, lossless=True),
    "tiff 16-bit": lambda: tiff(WORDS, iccprofile=PROFILE),
    "tiff float": lambda: tiff(
        np.float32(light_in(P3)), photometric="rgb", iccprofile=profile(P3, 1)
    ),
    "avif": lambda: saved(BYTES, "AVIF", icc_profile=PROFILE, quality=100, subsampling="4:4:4"),
    "avif code points": lambda: marked_as_p3(
        saved(IN_P3, "AVIF", quality=100, subsampling="4:4:4")
    ),
    "heic": lambda: files.heif(PNG),
    "heic code points": lambda: marked_as_p3(files.heif(saved(IN_P3, "PNG", icc_profile=PROFILE))),
    "jxl lossless": lambda: files.jpeg_xl(PNG, "-d", "0"),
    "jxl lossy": lambda: files.jpeg_xl(PNG, "-d", "0.1"),
    "jxl from a jpeg": lambda: files.jpeg_xl(JPEG),
    "jxl linear": lambda: imagecodecs.jpegxl_encode(np.float32(light_in(SRGB)), lossless=True),
    "jp2": jp2_with_profile,
    "psd": lambda: files.flat_psd(BYTES, PROFILE),
    "psd 16-bit": lambda: files.flat_psd(WORDS, PROFILE),
    "exr": lambda: files.exr({"RGB": np.float32(light_in(P3))}, chromaticities=(*P3[2:], *P3[:2])),
}


@pytest.mark.parametrize("name", MANAGED)
def test_another_colour_space_becomes_srgb(name):
    assert min(np.abs(on_byte_scale(each) - COLOURS).mean() for each in (BYTES, IN_P3)) > 4
    assert error(MANAGED[name]()) < 1.6


def test_a_grey_profile_is_applied():
    linear = imagecodecs.cms_profile("gray", whitepoint=SRGB[:2], gamma=1)
    assert error(tiff(quantised(files.linear(GREY), np.uint16), iccprofile=linear), GREY) < 0.5


@pytest.mark.parametrize(
    "harmless",
    [imagecodecs.cms_profile("srgb"), PROFILE[:200], b"nonsense", files.neutral_press_profile()],
    ids=["srgb", "cut short", "nonsense", "for inks"],
)
def test_an_srgb_or_unusable_profile_changes_nothing(harmless):
    assert error(saved(COLOURS, "PNG", icc_profile=harmless)) == 0


def test_light_brighter_than_white_is_exposed_to_be_seen():
    bright = decode(files.exr({"RGB": LIGHT * 500}))
    np.testing.assert_allclose(bright, decode(files.exr({"RGB": LIGHT * 20})), atol=1e-4)
    assert np.corrcoef(bright.ravel(), RGB.ravel())[0, 1] > 0.99


def test_a_highlight_does_not_darken_the_rest():
    light = LIGHT.copy()
    light[:3, :3] = 60
    assert error(files.exr({"RGB": light}), RGB) < 1


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "RGBX", "CMYK"])
def test_a_pillow_image_keeps_its_profile_through_the_client(mode):
    image = Image.fromarray(BYTES).convert(mode)
    image.info["icc_profile"] = files.neutral_press_profile() if mode == "CMYK" else PROFILE
    assert error(as_image(image).content, 255 if mode == "CMYK" else COLOURS) < 1.6
