"""Paths on the command line -> image files and their ids. No image is opened."""

import os
import time
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from texsim.v1.textures import Metadata, Source
from texsim_cli.exporting import JSON_FILE, Exported, read_exported
from texsim_cli.folders.places import as_utf8, folder_name
from texsim_cli.folders.selection import Selection, is_system_folder
from texsim_features.decoding import IMAGE_SUFFIXES

SECOND_NS = 10**9
COARSEST_CLOCK_NS = 2 * SECOND_NS  # FAT's
UNKNOWN_TIME = 0


@dataclass(frozen=True, slots=True)
class File:
    id: str
    name: str  # as it is opened, and as messages give it
    source: Source
    metadata: Metadata | None = None  # from an export's list

    @property
    def path(self) -> Path:
        return Path(self.name)


@dataclass
class Folder:
    """What a walk saw below one of the folders given, by relative path."""

    images: set[str] = field(default_factory=set)
    skipped: set[str] = field(default_factory=set)  # such files can still be named directly
    empty: set[str] = field(default_factory=set)  # folders with no image at any depth
    unreadable: set[str] = field(default_factory=set)  # folders and broken links

    def has(self, path: str) -> bool:
        return path in self.images or path in self.skipped


@dataclass
class Survey:
    selection: Selection
    prefix: str
    files: dict[str, File] = field(default_factory=dict)  # by id
    refused: list[File] = field(default_factory=list)  # those whose ids are among the problems
    problems: dict[str, str] = field(default_factory=dict)  # by id, or by path if it has none
    skipped: Counter[str] = field(default_factory=Counter)  # by extension, or by another cause
    folders: dict[str, Folder] = field(default_factory=dict)  # by `Source.folder`


def survey(paths: Sequence[Path], selection: Selection | None = None, prefix: str = "") -> Survey:
    """An id is the prefix, then the path below the folder given, without its extension."""
    found = Survey(selection or Selection(), unicodedata.normalize("NFC", prefix))
    files = []
    for path in paths:
        try:
            files += _files_at(path, found)
        except FileNotFoundError:
            found.problems[str(path)] = "no such file or folder"
        except OSError as error:  # such as a network share that has gone away
            found.problems[str(path)] = f"cannot read it: {error.strerror}"
    _claim_ids(files, found)
    return found


def _files_at(path: Path, found: Survey) -> list[File]:
    status = path.stat()
    if path.is_dir():
        return _Walk(path, found).files()
    if not found.selection.admits(path.name):
        found.skipped["excluded"] += 1
        return []
    source = _source(folder_name(path.parent), path.name, status)
    return [File(found.prefix + id_of(path.name), str(path), source)]


def _claim_ids(files: Sequence[File], found: Survey) -> None:
    rivals: dict[str, list[str]] = {}
    for file in files:
        first = found.files.setdefault(file.id, file)
        if (first.source.folder, first.source.path) != (file.source.folder, file.source.path):
            rivals.setdefault(file.id, [first.name]).append(file.name)
        if file.id != as_utf8(file.id):
            found.problems[file.id] = f"the name of {file.name} is not UTF-8: rename it"
    for id, names in rivals.items():
        found.problems[id] = (
            f"{' and '.join(names)} would share this id, so none was ingested: "
            "rename one, or leave it out with --exclude"
        )
    found.refused = [file for file in files if file.id in found.problems]
    for id in found.problems:
        found.files.pop(id, None)


class _Walk:
    def __init__(self, root: Path, found: Survey) -> None:
        self._root = root
        self._found = found
        self._name = folder_name(root)
        self._seen = found.folders.setdefault(self._name, Folder())
        self._files: list[File] = []
        self._excluded = 0
        self._exported: dict[str, tuple[str, Exported]] = {}  # by path, with the export's folder

    def files(self) -> list[File]:
        real = self._root.resolve()
        self._visit(self._root, "", {real, *real.parents})
        self._found.skipped += Counter(excluded=self._excluded)
        return self._files

    def _visit(self, folder: Path, below: str, above: set[Path]) -> None:
        """`below` is the folder's relative path: empty, or ending in a slash."""
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            self._seen.unreadable.add(below.rstrip("/"))
            self._found.problems[str(folder)] = f"cannot read the folder: {error.strerror}"
            return
        self._seen.skipped.update(below + each.name for each in entries if each.name[0] == ".")
        entries = [entry for entry in entries if not self._is_skipped(entry)]
        met_before = len(self._files) + self._excluded
        if any(entry.name == JSON_FILE for entry in entries):
            self._read_export(folder / JSON_FILE, below)
        for entry in entries:
            path = below + entry.name
            try:
                if entry.is_dir():
                    self._enter(Path(entry.path), path, above)
                else:
                    self._take(entry, path)
            except OSError as error:
                self._seen.unreadable.add(path)
                self._found.problems[entry.path] = f"cannot read it: {error.strerror}"
        if len(self._files) + self._excluded == met_before:
            self._seen.empty.add(below.rstrip("/"))

    def _is_skipped(self, entry: os.DirEntry[str]) -> bool:
        if entry.name.startswith("."):
            self._found.skipped["hidden"] += 1
        elif is_system_folder(entry.name):
            self._found.skipped[entry.name] += 1
        else:
            return False
        return True

    def _enter(self, folder: Path, path: str, above: set[Path]) -> None:
        real = folder.resolve()
        if real in above:
            self._found.skipped["linked in a loop"] += 1
        elif self._found.selection.excludes(path):
            self._excluded += 1
        else:
            self._visit(folder, f"{path}/", {*above, real})

    def _take(self, entry: os.DirEntry[str], path: str) -> None:
        _, dot, extension = entry.name.lower().rpartition(".")
        if not dot or dot + extension not in IMAGE_SUFFIXES or _is_special(entry):
            if entry.is_symlink() and not Path(entry.path).exists():
                self._seen.unreadable.add(path)  # perhaps a folder on a disk that is not mounted
            self._seen.skipped.add(path)
            self._found.skipped[dot + extension if dot else "with no extension"] += 1
        elif not self._found.selection.admits(path):
            self._excluded += 1
        else:
            self._seen.images.add(path)
            id, metadata = id_of(path), None
            if listed := self._exported.get(unicodedata.normalize("NFC", path)):
                below, exported = listed
                id, metadata = unicodedata.normalize("NFC", below + exported.id), exported.metadata
            source = _source(self._name, path, entry.stat())
            self._files.append(File(self._found.prefix + id, entry.path, source, metadata))

    def _read_export(self, file: Path, below: str) -> None:
        try:
            for each in read_exported(file):
                self._exported[unicodedata.normalize("NFC", f"{below}{each.file}")] = (below, each)
        except (OSError, ValueError) as error:
            self._found.problems[str(file)] = f"cannot read the exported metadata: {error}"


def _is_special(entry: os.DirEntry[str]) -> bool:
    """Such as a pipe, which would never finish being read."""
    return not entry.is_file() and Path(entry.path).exists()


def id_of(path: str) -> str:
    folder, slash, name = path.rpartition("/")
    stem = name.rpartition(".")[0] or name
    # macOS spells an accent in a file name as a separate character; people type it as one.
    return unicodedata.normalize("NFC", folder + slash + stem)


def _source(folder: str, path: str, status: os.stat_result) -> Source:
    # A copy or a rename keeps the modification time, so the time of the status change counts too.
    changed = max(status.st_mtime_ns, status.st_ctime_ns)
    # On a disk that counts whole seconds, a fresh file can change again and keep its time.
    if changed % SECOND_NS == 0 and abs(time.time_ns() - changed) < COARSEST_CLOCK_NS:
        changed = UNKNOWN_TIME
    return Source(folder, path, status.st_size, changed)
