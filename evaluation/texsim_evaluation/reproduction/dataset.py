"""A folder of images with a similarity matrix."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from texsim.errors import InvalidArgument
from texsim_evaluation import JudgementError, Judgements, read_judgements


@dataclass(frozen=True)
class Dataset:
    """`images` and their `digests` are in the order of the judgements' rows."""

    judgements: Judgements
    images: list[Path]
    digests: list[str]

    @classmethod
    def open(cls, folder: Path) -> "Dataset":
        pictures, matrix = folder / "images", folder / "similarity.csv"
        if not (pictures.is_dir() and matrix.is_file()):
            raise InvalidArgument(f"{folder} must hold a folder images/ and a file similarity.csv")
        names = [path.name for path in pictures.iterdir() if path.is_file()]
        try:
            judgements = read_judgements(matrix.read_bytes(), matrix.name).matched_to(names)
        except JudgementError as error:
            raise InvalidArgument(f"{matrix}: {error}") from error
        images = [pictures / name for name in judgements.ids]
        return cls(judgements, images, [hashlib.sha256(p.read_bytes()).hexdigest() for p in images])
