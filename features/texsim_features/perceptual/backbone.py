"""The pretrained network under `perceptual-deep`: any DINOv2 that its ranker was fitted over."""

import threading
from functools import cache

import numpy as np

from texsim_features.definition import Model
from texsim_features.networks.dinov2 import SMALL, Dinov2, block_count
from texsim_features.networks.weights import WeightsError
from texsim_numerics.vectors import Floats

VARIABLE = SMALL.variable
DEFAULT_BACKBONE = SMALL.repository

_loading = threading.Lock()


def backbone_name() -> str:
    """A name on the Hugging Face hub, or a folder."""
    return SMALL.source()


def check(model: Model) -> None:
    """Refuse to run a ranker over other weights than it was fitted to."""
    name = backbone_name()
    found, fitted = fingerprint(name), model["backbone"]
    if found.shape != fitted.shape or not np.allclose(found, fitted, rtol=0.005, atol=0.005):
        raise WeightsError(
            f"the ranker of perceptual-deep was fitted over another backbone than {name!r}: "
            f"correct {VARIABLE}, or rebuild the model (see docs/ranking.md)"
        )


def pooled_blocks(name: str, z: Floats) -> Floats:
    """The mean patch token after 4/6, 5/6 and all of the blocks, for a normalised grey square."""
    with _loading:
        network = _network(name)
    grey = np.clip(0.45 + 0.2 * z, 0, 1)
    [tokens] = network.tokens(np.dstack([grey] * 3)[None])
    pooled: Floats = tokens[:, 1:].mean(axis=1)
    return pooled


@cache
def fingerprint(name: str) -> Floats:
    """The network's answer to a fixed pattern."""
    y, x = np.mgrid[:112, :112].astype(np.float32)
    return pooled_blocks(name, np.sin(x * x / 200) + np.sin(x * y / 300) * np.cos(y / 2))


@cache
def _network(name: str) -> Dinov2:
    tensors = SMALL.load_from(name)
    blocks = block_count(tensors)
    if blocks == 0:
        raise WeightsError(f"{VARIABLE} must name DINOv2 small, base or large, not {name!r}")
    return Dinov2(tensors, tuple(blocks * sixths // 6 for sixths in (4, 5, 6)), epsilon=1e-5)
