"""Ingest of large JPEGs, beside the script that a user would write instead."""

import multiprocessing
import tempfile
import time
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from benchmarks.search.measures import report
from benchmarks.search.served import serving
from benchmarks.speed.files import TEXTURE_4K, large_jpegs
from texsim_client import Item
from texsim_features.networks.dinov2 import SMALL
from texsim_features.networks.graph import IMAGENET_DEVIATION, IMAGENET_MEAN

FILES, REPEATS = 16, 5
SIDE = 224
BATCH = 4


def ingest() -> None:
    """Ingest of 4K JPEGs, over a two-process script of Pillow and DINOv2-small in torch."""
    paths = large_jpegs(TEXTURE_4K, FILES) * REPEATS
    print(f"  megabytes a file: {np.mean([path.stat().st_size for path in paths]) / 1e6:.1f}")
    rates = {"texsim": _our_rate(paths)}
    batches = [paths[first : first + BATCH] for first in range(0, len(paths), BATCH)]
    with multiprocessing.get_context("spawn").Pool(2, _network) as pool:
        for name, draft in (("the script", False), ("the script with Image.draft", True)):
            embed = partial(_class_tokens, draft=draft)
            pool.map(embed, batches[:2], chunksize=1)
            start = time.perf_counter()
            pool.map(embed, batches, chunksize=1)
            rates[name] = len(paths) / (time.perf_counter() - start)
        pool.close()
        pool.join()
    for name, rate in rates.items():
        print(f"  {name:<52}{rate:10.1f} /s")
    for name in list(rates)[1:]:
        report(f"texsim over {name}", rates["texsim"] / rates[name])


def _our_rate(paths: list[Path]) -> float:
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder)) as (_, client):
        client.create_collection()
        client.add("warm-up", paths[0])
        start = time.perf_counter()
        results = client.ingest(Item(str(number), path) for number, path in enumerate(paths))
        seconds = time.perf_counter() - start
    assert not any(result.error for result in results)
    return len(paths) / seconds


@cache
def _network() -> Any:
    import torch
    from transformers import AutoModel

    torch.set_num_threads(1)
    return AutoModel.from_pretrained(SMALL.repository).requires_grad_(False)


def _class_tokens(paths: list[Path], draft: bool) -> Any:
    import torch

    images = torch.from_numpy(np.stack([_pixels(path, draft) for path in paths]))
    with torch.inference_mode():
        return _network()(images.permute(0, 3, 1, 2)).pooler_output.numpy()


def _pixels(path: Path, draft: bool) -> Any:
    """`draft` has Pillow decode a JPEG at reduced size, as texsim does."""
    with Image.open(path) as image:
        if draft:
            image.draft("RGB", (SIDE, SIDE))
        small = image.resize((SIDE, SIDE), Image.Resampling.BICUBIC).convert("RGB")
    return (np.asarray(small, np.float32) / 255 - IMAGENET_MEAN) / IMAGENET_DEVIATION
