"""Paths on the command line -> image files and their ids."""

import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from texsim_features.decoding import IMAGE_SUFFIXES


@dataclass
class Survey:
    files: dict[str, Path] = field(default_factory=dict)  # by id
    problems: dict[str, str] = field(default_factory=dict)  # by id, or by path if it has none
    skipped: Counter[str] = field(default_factory=Counter)  # by extension, or by another cause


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
        found.skipped.update("hidden" for entry in folders + files if entry.startswith("."))
        folders[:] = _visible(folders)
        for loop in [each for each in folders if (folder / each).resolve() in above]:
            found.skipped["linked in a loop"] += 1
            folders.remove(loop)
        for file in _visible(files):
            suffix = PurePath(file).suffix.lower()
            if suffix in IMAGE_SUFFIXES:
                yield folder / file
            else:
                found.skipped[suffix or "with no extension"] += 1


def _visible(names: Sequence[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith("."))
