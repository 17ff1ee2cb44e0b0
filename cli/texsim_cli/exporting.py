"""A collection -> a folder of its original files, with their metadata."""

import csv
import hashlib
import json
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from texsim_cli.folders.selection import is_system_folder
from texsim_cli.output import ShowProgress
from texsim_client import Client, NotFound, Texture
from texsim_evaluation.tables import as_text
from texsim_features.decoding import suffix_of

JSON_FILE, CSV_FILE = "metadata.json", "metadata.csv"
MAX_NAME_BYTES, MAX_PATH_BYTES = 255, 800

_OUR_START = re.compile(rb'\s*{\s*"textures":\s*\[\s*{\s*"id":\s*".*",\s*"file":')
# What some file system refuses, hides, or takes for another name.
_UNSAFE = re.compile(
    r'[<>:"\\|?*\x00-\x1f]|^\.|^$|[. ]$|^(con|prn|aux|nul|com\d|lpt\d) *(\.|$)', re.IGNORECASE
)


@dataclass(frozen=True)
class Exported:
    id: str
    file: str | None  # None for a texture that has only vectors
    metadata: Mapping[str, str | Sequence[str]]


def check_empty(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise ValueError(f"{folder} is not empty: name a new folder")


def export(client: Client, folder: Path, show: ShowProgress) -> list[Exported]:
    total = client.get_collection().texture_count
    folder.mkdir(parents=True, exist_ok=True)
    names, exported = FileNames(), []
    for done, listed in enumerate(client.list_textures()):
        show("exporting", done, total)
        try:
            texture, original = _one_version(client, listed)
        except NotFound:
            client.get_collection()  # if only the texture has been deleted, carry on
            continue
        name = None
        if original:
            name = names.claim(texture.id, suffix_of(original))
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with (folder / name).open("xb") as file:
                file.write(original)
        exported.append(Exported(texture.id, name, texture.metadata))
    _write_metadata(folder, exported)
    return exported


def read_exported(file: Path) -> list[Exported]:
    """The list that `export` wrote. Empty if the file is another program's of the same name."""
    content = file.read_bytes()
    if not _OUR_START.match(content):
        return []
    from pydantic import TypeAdapter

    return TypeAdapter(list[Exported]).validate_python(json.loads(content)["textures"])


def _one_version(client: Client, texture: Texture) -> tuple[Texture, bytes]:
    """An image and its own metadata, even if the texture has been replaced since it was listed."""
    while texture.digest:
        original = client.get_image(texture.id)
        if hashlib.sha256(original).hexdigest() == texture.digest:
            return texture, original
        listed, texture = texture, client.get_texture(texture.id)
        if texture == listed and client.get_image(texture.id) == original:
            raise ValueError(f"the stored image of {texture.id!r} is damaged: ingest it again")
    return texture, b""


class FileNames:
    """Relative paths that are safe and distinct on any disk, whether or not it minds case."""

    def __init__(self) -> None:
        self._files = {JSON_FILE, CSV_FILE}
        self._folders: set[str] = set()

    def claim(self, id: str, suffix: str) -> str:
        """The id itself if it can be a path, else a name made from it."""
        name, mark = id + suffix, id
        while not (_is_safe(name) and self._is_free(name)):
            mark = hashlib.sha256(mark.encode()).hexdigest()
            readable = re.sub(r"[^\w-]", "_", id[:50])
            name = f"{readable}~{mark[:8]}{suffix}"
        self._files.add(_folded(name))
        self._folders |= _folders_of(name)
        return name

    def _is_free(self, name: str) -> bool:
        is_taken = _folded(name) in self._files or _folded(name) in self._folders
        return not is_taken and self._files.isdisjoint(_folders_of(name))


def _is_safe(name: str) -> bool:
    return len(name.encode()) <= MAX_PATH_BYTES and all(
        len(part.encode()) <= MAX_NAME_BYTES
        and not _UNSAFE.search(part)
        and not is_system_folder(part)
        for part in name.split("/")
    )


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKD", name).upper().casefold())


def _folders_of(name: str) -> set[str]:
    return {_folded(str(folder)) for folder in PurePosixPath(name).parents[:-1]}


def _write_metadata(folder: Path, exported: Sequence[Exported]) -> None:
    with (folder / JSON_FILE).open("x", encoding="utf-8") as file:
        json.dump({"textures": list(map(vars, exported))}, file, ensure_ascii=False, indent=1)
    keys = sorted({key for each in exported for key in each.metadata})
    with (folder / CSV_FILE).open("x", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        writer.writerow(["id", "file", *(f"metadata.{key}" for key in keys)])
        for each in exported:
            cells = [each.id, each.file or "", *(each.metadata.get(key, "") for key in keys)]
            writer.writerow(as_text(c if isinstance(c, str) else "; ".join(c)) for c in cells)
