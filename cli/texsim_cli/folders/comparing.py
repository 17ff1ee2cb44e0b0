"""Files on disk against stored textures: what is the same, where it came from, what has gone."""

import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import PurePosixPath

from texsim.v1.textures import Source
from texsim_cli.folders.walking import UNKNOWN_TIME, File, Survey
from texsim_client.textures import StoredSource


class Comparison:
    def __init__(self, found: Survey, stored: Mapping[str, StoredSource]) -> None:
        self.found = found
        self.stored = stored
        self.sources = {id: each.source for id, each in stored.items() if each.source}
        self._digests: dict[str, str | None] = {}

    def digest(self, file: File) -> str | None:
        """None if the file cannot be read: sending it will report why."""
        if file.id not in self._digests:
            self._digests[file.id] = None
            with suppress(OSError), file.path.open("rb") as opened:
                self._digests[file.id] = hashlib.file_digest(opened, "sha256").hexdigest()
        return self._digests[file.id]

    def is_same(self, file: File) -> bool:
        """Whether its id holds this very image. An untouched file is not read."""
        if file.id not in self.stored:
            return False
        source = self.sources.get(file.id)
        if source == file.source and file.source.modified_ns != UNKNOWN_TIME:
            return True
        if source and source.size != file.source.size:
            return False
        return self.digest(file) == self.stored[file.id].digest

    def folder_of(self, id: str) -> str | None:
        """Where a stored texture's folder is today. None if it came from no known folder."""
        source = self.sources.get(id)
        return self.moved.get(source.folder, source.folder) if source else None

    def owns(self, file: File) -> bool:
        """Whether the texture stored under this file's id came from this file's folder."""
        if file.id in self.sources:
            return self.folder_of(file.id) == file.source.folder
        return self.is_copy(file)

    def is_copy(self, file: File) -> bool:
        """Whether its folder mostly repeats the one that the texture with its id came from."""
        source = self.sources.get(file.id)
        return (source.folder if source else None, file.source.folder) in self._copies

    @cached_property
    def _copies(self) -> set[tuple[str | None, str]]:
        """Pairs of a stored folder (None for no source) and a given one that is mostly the same."""
        shared: Counter[tuple[str | None, str]] = Counter()
        same: Counter[tuple[str | None, str]] = Counter()
        for id, file in self.found.files.items():
            source = self.sources.get(id)
            pair = (source.folder if source else None, file.source.folder)
            if id in self.stored and pair[0] != pair[1]:
                shared[pair] += 1
                same[pair] += self.is_same(file)
        # Two suppliers' folders may share nothing but a logo.
        prefix = self.found.prefix
        held = Counter(each.folder for id, each in self.sources.items() if id.startswith(prefix))
        return {
            (old, new)
            for (old, new), count in same.items()
            if 2 * count > (held[old] if old else shared[old, new])
        }

    @cached_property
    def moved(self) -> dict[str, str]:
        """Stored folders that were moved, renamed or mounted elsewhere, and where to."""
        moved = {old: new for old, new in self._copies if old}
        for source in self.sources.values():
            if source.folder in moved and is_on_disk(source):
                del moved[source.folder]
        return moved

    @cached_property
    def missing(self) -> list[str]:
        """Textures of the folders walked whose files were looked for, and not found."""
        missing = []
        for id, source in self.sources.items():
            if id in self.found.files or id in self.found.problems:
                continue
            folder = self.found.folders.get(self.folder_of(id) or "")
            is_wanted = id.startswith(self.found.prefix) and self.found.selection.admits(
                source.path
            )
            if folder and is_wanted and not folder.has(source.path):
                missing.append(id)
        return missing

    def out_of_reach(self, ids: list[str]) -> set[str]:
        """Those of these missing textures whose folder may only be unmounted or unreadable."""
        below_empty = defaultdict(list)
        unreachable = set()
        for id in ids:
            name = self.folder_of(id) or ""
            folder, path = self.found.folders[name], PurePosixPath(self.sources[id].path)
            places = {"", *map(str, [path, *path.parents])}
            if not folder.images or places & folder.unreadable:
                unreachable.add(id)
            for empty in places & folder.empty:
                below_empty[name, empty].append(id)
        # Deleting the only file of a folder also leaves it empty.
        return unreachable.union(*(held for held in below_empty.values() if len(held) > 1))


def is_on_disk(source: Source) -> bool:
    return os.path.lexists(f"{source.folder}/{source.path}")
