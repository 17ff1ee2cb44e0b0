"""ICC profiles for the colour spaces that files give by numbers."""

from collections.abc import Sequence
from functools import cache, lru_cache

import imagecodecs
import numpy as np

from texsim_features.reading.samples import Pixels

# The x and y of white, red, green and blue.
SRGB_POINTS = (0.3127, 0.3290, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
# By their code points in ITU-T H.273. Others are sRGB's, or close to them.
_PRIMARIES = {
    9: (0.3127, 0.3290, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),  # BT.2020
    11: (0.314, 0.351, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060),  # DCI-P3
    12: (0.3127, 0.3290, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060),  # Display P3
}
_LINEAR, _PQ, _HLG = 8, 16, 18
# Where ITU-R BT.2408 puts a white surface.
_PQ_WHITE_NITS, _HLG_WHITE_SIGNAL = 203, 0.75
_SIGNAL: Pixels = np.linspace(0, 1, 4096, dtype=np.float32)


@cache
def srgb(is_grey: bool = False) -> bytes:
    if not is_grey:
        return bytes(imagecodecs.cms_profile("srgb"))
    curve = _srgb_decoded(_SIGNAL)
    return bytes(
        imagecodecs.cms_profile("gray", whitepoint=SRGB_POINTS[:2], transferfunction=curve)
    )


def of_chromaticities(points: Sequence[float], gamma: float) -> bytes | None:
    """None if the points make no colour space."""
    try:
        return _rgb_profile(points, gamma=gamma)
    except imagecodecs.CmsError:
        return None


@lru_cache(maxsize=16)
def of_code_points(primaries: int, transfer: int) -> bytes | None:
    """The space that HEIC, AVIF and PNG name by H.273's code points. None for sRGB."""
    if transfer == _LINEAR:
        light = _SIGNAL
    elif transfer == _PQ:
        light = _pq_nits(_SIGNAL) / _PQ_WHITE_NITS
    elif transfer == _HLG:
        light = _hlg_light(_SIGNAL) / _hlg_light(np.array(_HLG_WHITE_SIGNAL))
    elif primaries in _PRIMARIES:
        light = _srgb_decoded(_SIGNAL)
    else:
        return None
    curve = np.clip(light, 0, 1).astype(np.float32)
    return _rgb_profile(_PRIMARIES.get(primaries, SRGB_POINTS), transferfunction=curve)


def srgb_encoded(light: Pixels) -> Pixels:
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def _srgb_decoded(signal: Pixels) -> Pixels:
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def _pq_nits(signal: Pixels) -> Pixels:
    root = signal ** (1 / 78.84375)
    ratio: Pixels = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
    return 10_000 * ratio ** (1 / 0.1593017578125)


def _hlg_light(signal: Pixels) -> Pixels:
    bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return np.where(signal <= 0.5, signal**2 / 3, bright)


def _rgb_profile(points: Sequence[float], **curve: object) -> bytes:
    return bytes(
        imagecodecs.cms_profile("rgb", whitepoint=points[:2], primaries=points[2:], **curve)
    )
