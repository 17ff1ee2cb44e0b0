"""Which files of a folder are wanted."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import accumulate

# Thumbnails, snapshots and deleted files of NAS boxes, Windows and macOS archives.
_SYSTEM_FOLDERS = {
    "@eadir",
    "#recycle",
    "#snapshot",
    "@recycle",
    "@recently-snapshot",
    "$recycle.bin",
    "system volume information",
    "lost+found",
    "__macosx",
}


def is_system_folder(name: str) -> bool:
    return name.lower() in _SYSTEM_FOLDERS


@dataclass(frozen=True)
class Selection:
    """Shell patterns, in any letter case, for a relative path, a folder on it, or any one name."""

    include: Sequence[str] = ()
    exclude: Sequence[str] = ()

    def admits(self, path: str) -> bool:
        return (not self.include or _matches(path, self.include)) and not self.excludes(path)

    def excludes(self, path: str) -> bool:
        return bool(self.exclude) and _matches(path, self.exclude)


def _matches(path: str, patterns: Sequence[str]) -> bool:
    names = _folded(path).split("/")
    candidates = {*names, *accumulate(names, "{}/{}".format)}
    for pattern in patterns:
        plain = _folded(pattern).removeprefix("./").strip("/")
        # "**/" stands for any number of folders, and so also for none.
        for form in {plain, plain.replace("**/", "")}:
            if any(fnmatchcase(candidate, form) for candidate in candidates):
                return True
    return False


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower()
