"""Files on disk against stored textures: what is the same, where it came from, what has gone."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath

from texsim.v1.textures import Source
from texsim_cli.folders.places import full_name, is_on_disk
from texsim_cli.folders.walking import UNKNOWN_TIME, File, Survey, id_of
from texsim_client.textures import StoredSource


class Comparison:
    def __init__(self, found: Survey, stored: Mapping[str, StoredSource]) -> None:
        self.found = found
        self.stored = stored
        self.sources = {
            id: _as_walked(id, each.source, found) for id, each in stored.items() if each.source
        }
        self._digests: dict[str, str | None] = {}

    def digest(self, file: File) -> str | None:
        """None if the file cannot be read: sending it will report why."""
        if file.name not in self._digests:
            self._digests[file.name] = None
            with suppress(OSError), file.path.open("rb") as opened:
                self._digests[file.name] = hashlib.file_digest(opened, "sha256").hexdigest()
        return self._digests[file.name]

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
        if file.id not in self.sources:
            return self.is_copy(file)
        source = replace(self.sources[file.id], folder=self.folder_of(file.id) or "")
        return full_name(source).rpartition("/")[0] == full_name(file.source).rpartition("/")[0]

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
            if folder and not folder.has(source.path) and self._was_looked_for(id, source.path):
                missing.append(id)
        return missing

    def _was_looked_for(self, id: str, path: str) -> bool:
        """One folder may be stored under several prefixes, and one prefix may begin another."""
        prefix, ending = self.found.prefix, id_of(path)
        # An export's list can give a file any id.
        has_prefix = id == prefix + ending if id.endswith(ending) else id.startswith(prefix)
        return has_prefix and self.found.selection.admits(path)

    def perhaps_renamed(self, ids: Sequence[str], failing: Sequence[File]) -> set[str]:
        """Those of these missing textures whose image may be in a file that cannot be ingested."""
        sizes = {self.sources[id].size for id in ids}
        held = {(f.source.size, self.digest(f)) for f in failing if f.source.size in sizes}
        return {
            id
            for id in ids
            if (self.sources[id].size, self.stored[id].digest) in held
            or (self.sources[id].size, None) in held
        }

    def out_of_reach(self, ids: Sequence[str]) -> set[str]:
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


def _as_walked(id: str, source: Source, found: Survey) -> Source:
    """A file keeps its id when reached from a folder above or below, if the prefix makes up."""
    if source.folder not in found.folders:
        name = full_name(source)
        for folder in found.folders:
            path = name.removeprefix(f"{folder}/")
            if path != name and id == found.prefix + id_of(path):
                return replace(source, folder=folder, path=path)
    return source
