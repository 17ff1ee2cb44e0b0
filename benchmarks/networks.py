"""The pretrained networks beside torch, on one thread: python -m benchmarks.networks"""

from functools import partial

import numpy as np
import torch
from transformers import AutoModel

from benchmarks.timing import DATA, cpu_seconds
from texsim_features import decode
from texsim_features.networks.dinov2 import SMALL, dinov2
from texsim_features.networks.mobilenet import mobilenet
from texsim_features.picture import resized

SIDE = 224
IMAGES = 8


def main() -> None:
    paths = sorted(DATA.glob("material-samples/first/*.jpg"))[::29][:IMAGES]
    images = np.array([resized(decode(path), SIDE) for path in paths], np.float32) / 255
    torch.set_num_threads(1)
    peer = AutoModel.from_pretrained(SMALL.repository).requires_grad_(False)
    planes = torch.from_numpy(images).permute(0, 3, 1, 2)
    exact, rough = dinov2((12,)), dinov2((12,), int8=True)
    runs = {
        "DINOv2-small, torch": lambda: [peer(image[None]) for image in planes],
        "DINOv2-small, float32": partial(exact.tokens, images),
        "DINOv2-small, int8": partial(rough.tokens, images),
        "MobileNetV3-Large": partial(mobilenet().statistics, images),
    }
    for name, run in runs.items():
        print(f"{name:24}{1000 * cpu_seconds(run) / len(images):6.1f} ms")

    a, b = (network.tokens(images)[:, 0, 1:].mean(axis=1) for network in (exact, rough))
    cosines = np.vecdot(a, b) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)
    print(f"Cosine of the mean patch token, int8 with float32: {cosines.mean():.3f}")


if __name__ == "__main__":
    main()
