"""A TIFF page's samples -> grey or RGB, whatever its photometric interpretation."""

import numpy as np
from PIL import Image
from tifffile import EXTRASAMPLE, PHOTOMETRIC, TiffPage

from texsim_features.reading import pillow
from texsim_features.reading.colour import lab_in_srgb
from texsim_features.reading.samples import (
    Pixels,
    at_full_scale,
    bands,
    full_scale,
    rescaled,
    unmultiply,
)

COLOUR_CHANNELS: dict[int, int] = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3,
    PHOTOMETRIC.CIELAB: 3,
    PHOTOMETRIC.ICCLAB: 3,
    PHOTOMETRIC.SEPARATED: 4,
}
_LUMA_WEIGHTS = (0.299, 0.587, 0.114)


def interpreted(page: TiffPage) -> Pixels:
    """Grey or RGB, with straight alpha last if there is any."""
    planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
    stored = planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, -1)
    if page.photometric != PHOTOMETRIC.PALETTE:
        stored = at_full_scale(stored, page.bitspersample)

    count = COLOUR_CHANNELS[page.photometric]
    extras = list(page.extrasamples)
    if page.photometric == PHOTOMETRIC.MINISBLACK and extras[:2] == [EXTRASAMPLE.UNSPECIFIED] * 2:
        # GDAL writes RGB deeper than 8 bits as grey with two more bands.
        count, extras = 3, extras[2:]
    colour, alpha = stored[..., :count], stored[..., count : count + 1]
    if extras[:1] == [EXTRASAMPLE.UNSPECIFIED]:
        alpha = alpha[..., :0]
    if extras[:1] == [EXTRASAMPLE.ASSOCALPHA]:
        unmultiply(colour, alpha)

    colour = _grey_or_rgb(colour, page)
    if not alpha.size:
        return colour
    return np.dstack([colour, _as_bytes(alpha) if colour.dtype == np.uint8 else alpha])


def _grey_or_rgb(colour: Pixels, page: TiffPage) -> Pixels:
    match page.photometric:
        case PHOTOMETRIC.MINISWHITE:
            return 1 - colour if colour.dtype.kind == "f" else ~colour
        case PHOTOMETRIC.PALETTE:
            return _palette(page).take(colour[..., 0], axis=0)
        case PHOTOMETRIC.YCBCR:
            return _from_ycbcr(colour, page)
        case PHOTOMETRIC.ICCLAB:
            return lab_in_srgb(colour)
        case PHOTOMETRIC.CIELAB:
            # TIFF's a and b are signed; ICC's are offset by half their range.
            unsigned = colour.view(f"u{colour.itemsize}")
            half = full_scale(unsigned) // 2 + 1
            return lab_in_srgb(unsigned ^ np.array([0, half, half], unsigned.dtype))
        case PHOTOMETRIC.SEPARATED:
            size = (page.imagewidth, page.imagelength)
            inks = Image.frombytes("CMYK", size, _as_bytes(colour).tobytes())
            inks.info["icc_profile"] = page.iccprofile
            return pillow.samples(inks)
    return colour


def _palette(page: TiffPage) -> Pixels:
    """The standard asks for 16-bit entries, but many programs write 0 to 255."""
    entries = np.asarray(page.colormap).T
    return (entries >> 8 if entries.max() > 255 else entries).astype(np.uint8)


def _from_ycbcr(stored: Pixels, page: TiffPage) -> Pixels:
    white = full_scale(stored)
    half = (white + 1) // 2
    red, green, blue = _fractions(page, "YCbCrCoefficients", _LUMA_WEIGHTS)
    codes = _fractions(page, "ReferenceBlackWhite", (0, white, half, white, half, white))
    zeros, tops = codes[::2], codes[1::2]
    scales = np.array([white, half - 1, half - 1]) / (tops - zeros)
    luma = np.array([red, green, blue])
    to_ycbcr = [luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)]
    to_rgb = np.linalg.inv(to_ycbcr).T
    rgb = np.empty(stored.shape, stored.dtype)
    for band in bands(*stored.shape[:2]):
        rgb[band] = np.rint((stored[band] - zeros) * scales @ to_rgb).clip(0, white)
    return rgb


def _fractions(page: TiffPage, tag: str, default: tuple[float, ...]) -> Pixels:
    pairs = page.tags.valueof(tag)
    return np.array(default) if pairs is None else np.divide(pairs[::2], pairs[1::2])


def _as_bytes(pixels: Pixels) -> Pixels:
    return pixels if pixels.dtype == np.uint8 else rescaled(pixels, 0, full_scale(pixels), np.uint8)
