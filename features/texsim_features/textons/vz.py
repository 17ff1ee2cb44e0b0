"""Varma and Zisserman's texton histograms, of filter responses and of raw patches."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from texsim_features.autoregressive.windows import SHIFT, at_least
from texsim_features.definition import FeatureSet, Model
from texsim_features.filters.mr8 import mr8_responses, sampling_stride
from texsim_features.picture import Level
from texsim_features.quantisers import shares, uniform_levels
from texsim_features.textons.sdot import texton_aura
from texsim_features.textons.vocabulary import Vocabulary, textons_parameter
from texsim_numerics.vectors import Floats

PATCH = 19
CENTRE_BINS = 16
TEXTONS = {"textons": textons_parameter(4000)}


def weber(vectors: Floats) -> Floats:
    """Compress contrast: a vector (a column) of length L gets the length ln(1 + L / 0.03)."""
    lengths = np.maximum(np.sqrt(np.einsum("ds,ds->s", vectors, vectors)), 1e-12)
    scaled: Floats = vectors * (np.log1p(lengths / 0.03) / lengths)
    return scaled


def _responses(level: Level) -> Floats:
    return mr8_responses(level, sampling_stride(level))


def _stride(level: Level) -> int:
    """Pixels between patches. They overlap so much that large levels need only some."""
    side = min(level.grey.shape)
    return SHIFT if side >= 512 else 2 if side >= 256 else 1


def _patches(level: Level) -> Floats:
    patches = sliding_window_view(at_least(level.z, PATCH), (PATCH, PATCH))
    return patches[:: _stride(level), :: _stride(level)].transpose(2, 3, 0, 1)


def _without_centres(patches: Floats) -> Floats:
    return weber(np.delete(patches, PATCH**2 // 2, axis=0))


MR8_TEXTONS = Vocabulary("mr8", _responses, weber)
PATCH_TEXTONS = Vocabulary("patches", _patches, _without_centres)


def _mr8_histogram(level: Level, model: Model, textons: int) -> NDArray[np.float64]:
    return shares(np.bincount(MR8_TEXTONS.labels(level, model).ravel(), minlength=textons))


def _patch_histogram(level: Level, model: Model, textons: int) -> NDArray[np.float64]:
    return shares(np.bincount(PATCH_TEXTONS.labels(level, model).ravel(), minlength=textons))


def _joint_histogram(level: Level, model: Model, textons: int) -> NDArray[np.float64]:
    greys = at_least(level.shared(uniform_levels, CENTRE_BINS), PATCH)
    margin, stride = PATCH // 2, _stride(level)
    centres = greys[margin:-margin:stride, margin:-margin:stride]
    joint = PATCH_TEXTONS.labels(level, model).astype(np.intp) * CENTRE_BINS + centres
    return shares(np.bincount(joint.ravel(), minlength=textons * CENTRE_BINS))


_SMALLER = "200 textons by default, not 10 for each texture; large levels are labelled on a grid."

VZ_MR8 = FeatureSet(
    summary="Histogram of textons of the eight maximum filter responses",
    source="Varma and Zisserman 2005",
    metric="chi-square",
    describe=_mr8_histogram,
    parameters=TEXTONS,
    learning=MR8_TEXTONS.learning,
    departures=f"{_SMALLER} Weber's constant is the original 0.03, not the thesis's 0.003.",
)
VZ_NEIGHBOURHOOD = FeatureSet(
    summary="Histogram of textons of 19 x 19 patches without their centres",
    source="Varma and Zisserman 2009",
    metric="chi-square",
    describe=_patch_histogram,
    parameters=TEXTONS,
    learning=PATCH_TEXTONS.learning,
    departures=_SMALLER,
)
VZ_MRF = FeatureSet(
    summary="Joint histogram of a patch's texton and its centre pixel",
    source="Varma and Zisserman 2009",
    metric="chi-square",
    describe=_joint_histogram,
    parameters=TEXTONS,
    learning=PATCH_TEXTONS.learning,
    departures=_SMALLER,
)
NBRHD_AM = texton_aura(
    PATCH_TEXTONS,
    "Which textons of 19 x 19 patches lie near each other",
    "The paper gives no spacing of patches; this is 4 pixels, as for sdot's windows.",
    spacing=lambda level: SHIFT // _stride(level),
)
