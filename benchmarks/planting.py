"""Libraries with planted copies, whose truth is synthetic."""

import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.timing import DATA

KINDS = ("resized", "encoded", "cropped", "all three")
# The swatches that are in that library twice already, under this number and the next. These are
# model-labelled: the difference between each pair is compression noise alone.
TWICE = {"Granite": range(1, 14, 2), "Planks": range(48, 57, 2), "Net": [3]}

Library = dict[str, bytes]  # a copy's id is its original's, then "#" and its kind


def swatches() -> Library:
    paths = sorted(DATA.glob("swatches/*/*.jpg"))
    return {f"{path.parent.name}/{path.stem}": path.read_bytes() for path in paths}


def picture_of(id: str) -> str:
    """The same for a swatch and all of its copies."""
    original = id.partition("#")[0]
    kind, _, number = original.partition("/")
    return f"{kind}/{int(number) - 1:03}" if int(number) - 1 in TWICE.get(kind, ()) else original


def others() -> Library:
    """For choosing thresholds, apart from the swatches that score them.

    Each texture gives two parts, a colourway and a faint form.
    In some, all four have the same joints, as planks or tiles do.
    """
    random, library = np.random.default_rng(0), {}
    for path in (
        sorted(DATA.glob("material-samples/first/*")) + sorted(DATA.glob("pertex/*/*"))[::2]
    ):
        library |= dict(_relatives(path, random))
    return library


def _relatives(path: Path, random: np.random.Generator) -> Iterator[tuple[str, bytes]]:
    pixels = np.asarray(
        Image.open(path).convert("RGB").resize((256, 256), Image.Resampling.LANCZOS)
    )
    part, mean = pixels[:128, :128], pixels.mean(axis=(0, 1))
    tint = random.permutation([1, -1, 0]) * random.uniform(5, 30)
    forms = {
        "part": part,
        "other part": pixels[128:, 128:],
        "colourway": part + tint,
        "faint": mean + (pixels[:128, 128:] - mean) * random.uniform(0.03, 0.3),
    }
    if random.random() < 0.3:
        joints = np.arange(128) % random.choice([16, 21, 32, 64]) < 2
        joints = (joints[:, None] | (joints & (random.random() < 0.5)))[..., None]
        forms = {name: np.where(joints, mean / 3, form) for name, form in forms.items()}
    for name, form in forms.items():
        image = Image.fromarray(np.rint(form).clip(0, 255).astype(np.uint8))
        yield f"{path.stem} {name}", _saved(image, "JPEG", 90)


def planted(library: Library, count: int, seed: int = 0) -> Library:
    """With a copy of each of `count` of its images."""
    random = np.random.default_rng(seed)
    copies = {}
    for number, id in enumerate(random.permutation(list(library))[:count]):
        kind = KINDS[number % len(KINDS)]
        copies[f"{id}#{kind}"] = copy_of(library[id], kind, random)
    return library | copies


def copy_of(content: bytes, kind: str, random: np.random.Generator) -> bytes:
    """Scaled by 0.5 to 2; a JPEG or WebP of quality 50 to 90; 2 to 10% cut off width and height."""
    image = Image.open(io.BytesIO(content)).convert("RGB")
    if kind in ("cropped", "all three"):
        size = np.array(image.size)
        kept = np.rint(size * random.uniform(0.9, 0.98, 2)).astype(int)
        left, top = random.integers(size - kept + 1)
        image = image.crop((left, top, left + kept[0], top + kept[1]))
    if kind in ("resized", "all three"):
        scale = 2 ** random.uniform(-1, 1)
        method = Image.Resampling[random.choice(["LANCZOS", "BICUBIC", "BILINEAR"])]
        image = image.resize((round(image.width * scale), round(image.height * scale)), method)
    if kind in ("encoded", "all three"):
        return _saved(image, random.choice(["JPEG", "JPEG", "WEBP"]), int(random.integers(50, 91)))
    return _saved(image, "PNG", 0)


def _saved(image: Image.Image, format: str, quality: int) -> bytes:
    file = io.BytesIO()
    image.save(file, format, quality=quality)
    return file.getvalue()
