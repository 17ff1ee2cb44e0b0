"""Real `look` vectors of crops of the research images.

A crop costs a pass through the networks, so its statistics are kept on disk, a block at a time.
An interrupted run resumes, and a refitted model reuses them.
"""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.caching import CACHE
from benchmarks.search.crops import crop
from benchmarks.timing import DATA
from texsim_features import Picture
from texsim_features.look.feature import embed, shipped_model
from texsim_features.look.statistics import look_statistics
from texsim_features.perceptual.ranker import joined
from texsim_numerics.vectors import Floats

IMAGES = ("pertex/images/*.png", "kth-tips/*/*.jpg", "material-samples/*/*.jpg", "swatches/*/*")
SIZE = 256
BLOCK = 500


def real_vectors(count: int, held_out: bool) -> Floats:
    """From a tenth of the images if `held_out`, and otherwise from the rest."""
    blocks = (_block(number, held_out) for number in range(-(-count // BLOCK)))
    return np.concatenate([embed(shipped_model(), block) for block in blocks])[:count]


def _block(number: int, held_out: bool) -> Floats:
    path = CACHE / "look-statistics" / f"{'queries' if held_out else 'rows'}-{number}.npy"
    statistics = (joined(look_statistics(picture)) for picture in _crops(number, held_out))
    first = next(statistics)
    if not path.exists() or not _starts_with(np.load(path), first):
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".new.npy")
        np.save(draft, np.array([first, *islice(statistics, BLOCK - 1)]))
        draft.replace(path)
    return np.asarray(np.load(path))


def _starts_with(block: Floats, row: Floats) -> bool:
    """False if the statistics have been redefined. Rounding in the networks is let pass."""
    if block[0].shape != row.shape:
        return False
    return bool(np.linalg.norm(block[0] - row) < 0.01 * np.linalg.norm(row))


def _crops(number: int, held_out: bool) -> Iterator[Picture]:
    """Reading an image costs as much as describing it, so each gives several rows."""
    images = [image for pattern in IMAGES for image in sorted(DATA.glob(pattern))]
    images = [image for place, image in enumerate(images) if (place % 10 == 0) == held_out]
    random = np.random.default_rng([number, held_out])
    while True:
        for place in random.permutation(len(images)):
            pixels = _pixels(images[place])
            for _ in range(1 if held_out else 4):
                yield Picture(crop(pixels, SIZE, random), SIZE)


def _pixels(path: Path) -> np.typing.NDArray[np.uint8]:
    with Image.open(path) as image:
        return np.asarray(image.convert("RGB").resize((2 * SIZE, 2 * SIZE)))
