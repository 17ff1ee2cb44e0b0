"""Samples in another colour space, or in linear light -> sRGB, through Little CMS."""

from functools import lru_cache

import imagecodecs
import numpy as np

from texsim_features.reading import profiles
from texsim_features.reading.samples import Pixels, bands

# In a picture brighter than white, this share of the samples may clip.
HIGHLIGHT_SHARE = 0.01
_SPACES = {1: b"GRAY", 3: b"RGB "}  # as a profile's header names them, by number of channels
_SPACE_AT = slice(16, 20)


def in_srgb(samples: Pixels, profile: bytes | None, is_linear: bool) -> Pixels:
    """A damaged profile, or one for other channels, is ignored, as viewers ignore it."""
    channels = samples.shape[2]
    if not isinstance(profile, bytes) or profile[_SPACE_AT] != _SPACES[channels]:
        profile = None
    if profile and not _changes_colours(profile, channels):
        profile = None
    if samples.dtype.kind == "f" and (profile or is_linear):
        return _light_in_srgb(samples, profile)
    if profile and samples.dtype in (np.uint8, np.uint16):
        return _transformed(samples, profile)
    return samples


def lab_in_srgb(lab: Pixels) -> Pixels:
    """CIELAB (D50) as uint8 or uint16, in ICC's encoding."""
    return _transformed(lab, imagecodecs.cms_profile("lab4"), "lab")


def _light_in_srgb(light: Pixels, profile: bytes | None) -> Pixels:
    step = max(min(light.shape[:2]) // 256, 1)
    shares = (HIGHLIGHT_SHARE, 1 - HIGHLIGHT_SHARE)
    dark, bright = np.quantile(light[::step, ::step].astype(np.float64), shares)
    if dark < -abs(bright) / 4:  # signed heights or normals, which are not light
        return light
    result = np.empty(light.shape, np.float32)
    for band in bands(*light.shape[:2]):
        exposed = np.clip(light[band].astype(np.float32) / float(max(bright, 1)), 0, 1)
        encoded = _transformed(exposed, profile) if profile else profiles.srgb_encoded(exposed)
        result[band] = np.clip(np.nan_to_num(encoded), 0, 1)
    return result


@lru_cache(maxsize=8)
def _changes_colours(profile: bytes, channels: int) -> bool:
    """Most profiles are some maker's sRGB. Applying one would cost time and add rounding."""
    levels = np.arange(0, 256, 17, dtype=np.uint8)
    probe = np.stack(np.meshgrid(*[levels] * channels), axis=-1).reshape(len(levels), -1, channels)
    try:
        return bool(np.abs(_transformed(probe, profile).astype(int) - probe).mean() > 0.5)
    except imagecodecs.CmsError:
        return False


def _transformed(samples: Pixels, profile: bytes, space: str = "rgb") -> Pixels:
    is_grey = samples.shape[2] == 1
    # Little CMS's shortcut for 16 bits is a coarse table, which is far off in the shadows.
    is_coarse = samples.dtype == np.uint16 or is_grey or space == "lab"
    converted: Pixels = imagecodecs.cms_transform(
        samples[..., 0] if is_grey else samples,
        profile,
        profiles.srgb(is_grey),
        colorspace="gray" if is_grey else space,
        outcolorspace="gray" if is_grey else "rgb",
        planar=False,
        intent=imagecodecs.CMS.INTENT.RELATIVE_COLORIMETRIC,
        flags=imagecodecs.CMS.FLAGS.NOOPTIMIZE if is_coarse else 0,
    )
    return converted.reshape(samples.shape)
