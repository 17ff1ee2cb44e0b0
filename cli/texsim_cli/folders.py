"""Paths on the command line -> image files and their ids."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from texsim_features.decoding import IMAGE_SUFFIXES


@dataclass
class Survey:
    files: dict[str, Path] = field(default_factory=dict)  # by id
    problems: dict[str, str] = field(default_factory=dict)  # by id, or by path if it has none
    skipped: int = 0


def survey(paths: Sequence[Path]) -> Survey:
    """An id is the path below the folder given, without its extension."""
    found = Survey()
    claims: defaultdict[str, dict[Path, Path]] = defaultdict(dict)
    for path in paths:
        if not path.exists():
            found.problems[str(path)] = "no such file or folder"
        elif path.is_dir():
            for file in _images_below(path, found):
                claims[_id_of(file.relative_to(path))][file.absolute()] = file
        else:
            claims[_id_of(PurePath(path.name))][path.absolute()] = path
    for id, files in claims.items():
        first, *others = files.values()
        if others:
            names = " and ".join(map(str, files.values()))
            found.problems[id] = f"{names} would share this id, so none was ingested: rename them"
        elif id != id.encode(errors="replace").decode():
            found.problems[id] = f"the name of {first} is not UTF-8: rename it"
        else:
            found.files[id] = first
    return found


def _id_of(relative: PurePath) -> str:
    # macOS spells an accent in a file name as a separate character; people type it as one.
    return unicodedata.normalize("NFC", relative.with_suffix("").as_posix())


def _images_below(root: Path, found: Survey) -> Iterator[Path]:
    def note(error: OSError) -> None:
        found.problems[error.filename] = f"cannot read the folder: {error.strerror}"

    for name, folders, files in os.walk(root, onerror=note, followlinks=True):
        folder = Path(name)
        above = {folder.resolve(), *(parent.resolve() for parent in folder.absolute().parents)}
        # A link to a folder above would loop.
        kept = [f for f in folders if not f.startswith(".") and (folder / f).resolve() not in above]
        found.skipped += len(folders) - len(kept)
        folders[:] = sorted(kept)
        for file in sorted(files):
            if file.startswith(".") or PurePath(file).suffix.lower() not in IMAGE_SUFFIXES:
                found.skipped += 1
            else:
                yield folder / file
