"""Large JPEGs, and a data folder with the default collection. Both are made once."""

from pathlib import Path

import cv2
import numpy as np

from benchmarks.caching import CACHE
from benchmarks.search.served import serving
from benchmarks.timing import DATA, pertex_images
from texsim_client import Item
from texsim_features import Feature
from texsim_server.collections.config import DEFAULT_FEATURES

PHOTOGRAPH, TEXTURE_4K = (3024, 4032), (4096, 4096)
TILE = 1024
SENSOR_NOISE = 3  # grey levels, which bring a photograph to the 3 to 5 MB of a phone's


def large_jpegs(shape: tuple[int, int], count: int) -> list[Path]:
    """Synthetic: an enlarged photograph of a material, mirrored to fill the frame, with noise."""
    folder = CACHE / "jpegs" / f"{shape[1]}x{shape[0]}"
    folder.mkdir(parents=True, exist_ok=True)
    sources = sorted(DATA.glob("material-samples/first/*.jpg"))
    paths = [folder / f"{number}.jpg" for number in range(count)]
    for number, path in enumerate(paths):
        if not path.exists():
            source = np.asarray(cv2.imread(str(sources[37 * number % len(sources)])))
            tile = cv2.resize(source, (TILE, TILE), interpolation=cv2.INTER_CUBIC)
            frame = np.pad(tile, [(0, shape[0] - TILE), (0, shape[1] - TILE), (0, 0)], "symmetric")
            noise = np.random.default_rng(number).standard_normal((*shape, 1), np.float32)
            pixels = np.clip(frame + SENSOR_NOISE * noise, 0, 255).astype(np.uint8)
            cv2.imwrite(str(path), pixels, [cv2.IMWRITE_JPEG_QUALITY, 92])
    return paths


def default_folder() -> Path:
    """Pertex's 334 textures, with ids from 001."""
    identities = "".join(Feature.parse(name).identity[:6] for name in DEFAULT_FEATURES)
    folder = CACHE / f"default-{identities}"
    if not folder.exists():
        draft = folder.with_suffix(".new")
        with serving(draft) as (_, client):
            client.create_collection()
            client.ingest(Item(path.stem, path) for path in pertex_images())
        draft.rename(folder)
    return folder
