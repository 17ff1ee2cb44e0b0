"""The pretrained network under `perceptual-deep`. Only whoever runs the process can choose it."""

import os
import threading
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from texsim_features.definition import FeatureError, Model
from texsim_numerics.vectors import Floats

VARIABLE = "TEXSIM_BACKBONE"
DEFAULT_BACKBONE = "facebook/dinov2-small"

_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)[:, None, None]
_IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)[:, None, None]
_loading = threading.Lock()


def backbone_name() -> str:
    """A name on the Hugging Face hub, or a folder."""
    return os.environ.get(VARIABLE) or DEFAULT_BACKBONE


def require_extra() -> None:
    if not (find_spec("torch") and find_spec("transformers")):
        raise FeatureError(
            "perceptual-deep needs the deep extra: pip install '.[deep]' in a clone of texsim"
        )


def check(model: Model) -> None:
    """Refuse to run a ranker over other weights than it was fitted to."""
    name = backbone_name()
    found, fitted = fingerprint(name), model["backbone"]
    if found.shape != fitted.shape or not np.allclose(found, fitted, rtol=0.005, atol=0.005):
        raise FeatureError(
            f"the ranker of perceptual-deep was fitted over another backbone than {name!r}: "
            f"correct {VARIABLE}, or rebuild the model (see docs/ranking.md)"
        )


def pooled_blocks(name: str, z: Floats) -> Floats:
    """The mean patch token after 4/6, 5/6 and all of the blocks, for a normalised grey square."""
    require_extra()
    import torch

    with _loading:
        network = _network(name)
    grey = np.clip(0.45 + 0.2 * z, 0, 1)
    pixels = torch.from_numpy((grey - _IMAGENET_MEAN) / _IMAGENET_DEVIATION)
    with torch.inference_mode():
        states = network(pixels[None], output_hidden_states=True).hidden_states
        tokens = torch.cat([states[(len(states) - 1) * sixths // 6] for sixths in (4, 5, 6)])
        patches = torch.nn.functional.layer_norm(tokens[:, 1:], tokens.shape[-1:])
        return np.asarray(patches.mean(dim=1).numpy(), np.float32)


@cache
def fingerprint(name: str) -> Floats:
    """The network's answer to a fixed pattern. Unlike a digest, it survives a new file format."""
    y, x = np.mgrid[:112, :112].astype(np.float32)
    return pooled_blocks(name, np.sin(x * x / 200) + np.sin(x * y / 300) * np.cos(y / 2))


@cache
def _network(name: str) -> Any:
    from transformers import AutoModel

    try:
        network = AutoModel.from_pretrained(
            name, use_safetensors=True, trust_remote_code=False, dtype="float32"
        )
    except (OSError, ValueError) as error:
        raise FeatureError(
            f"cannot load the backbone {name!r}; set {VARIABLE} to a model on the hub or a "
            f"folder that holds one ({error})"
        ) from error
    if network.config.model_type != "dinov2":
        raise FeatureError(f"{VARIABLE} must name a DINOv2 model, not {network.config.model_type}")
    return network.eval()
