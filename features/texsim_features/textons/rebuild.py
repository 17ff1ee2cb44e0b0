"""Refit every shipped dictionary: `python -m texsim_features.textons.rebuild DIR`."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from rich.progress import track

from texsim_features.definition import Model
from texsim_features.picture import Picture
from texsim_features.textons.sdot import MGSSAR_TEXTONS, MRSAR_TEXTONS
from texsim_features.textons.vocabulary import SHIPPED_TEXTONS, Sample, Vocabulary
from texsim_features.textons.vz import MR8_TEXTONS, PATCH_TEXTONS

VOCABULARIES = (MGSSAR_TEXTONS, MRSAR_TEXTONS, MR8_TEXTONS, PATCH_TEXTONS)


def fit_all(images: Sequence[Path]) -> dict[Vocabulary, Model]:
    samples: dict[Vocabulary, list[Sample]] = {vocabulary: [] for vocabulary in VOCABULARIES}
    for image in track(images, "Sampling"):
        picture = Picture.open(image)
        for vocabulary, taken in samples.items():
            taken.append(vocabulary.sample(picture))
    return {each: each.fit(taken, SHIPPED_TEXTONS) for each, taken in samples.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description="Refit the texton dictionaries in this package.")
    parser.add_argument("folder", type=Path, help="the Pertex folder, which holds its PNG images")
    folder = parser.parse_args().folder
    images = sorted(folder.rglob("*.png"))
    if not images:
        parser.error(f"no PNG images in {folder}")
    for vocabulary, model in fit_all(images).items():
        np.savez(vocabulary.path, allow_pickle=False, **model)
        print(vocabulary.path)


if __name__ == "__main__":
    main()
