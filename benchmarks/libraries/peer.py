"""What a user would put in a vector database instead."""

import numpy as np
from PIL import Image

from texsim_evaluation.learning.views import Pixels
from texsim_features.networks.dinov2 import dinov2
from texsim_numerics.vectors import Floats


def class_token(pixels: Pixels) -> Floats:
    """DINOv2-small's class token for the whole image at 224 px, in float32, at unit length."""
    image = Image.fromarray(pixels).resize((224, 224), Image.Resampling.BICUBIC).convert("RGB")
    network = dinov2((12,))
    token = network.tokens(np.asarray(image, np.float32)[None] / 255)[0, 0, 0]
    published: Floats = token * network.final_scale + network.final_shift
    return published / np.linalg.norm(published)
