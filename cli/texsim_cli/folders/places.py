"""A folder's name, as a texture's source records it: `studio[9f2c41]:/library/wood`.

A path alone is not enough. Two machines can have the same one, as can two disks that are mounted
in turn, or a disk and the bare folder that it is mounted on.
"""

import os
import socket
from pathlib import Path

from texsim.v1.textures import Source


def folder_name(folder: Path) -> str:
    return as_utf8(f"{_disk_of(folder)}:{folder.resolve()}")


def full_name(source: Source) -> str:
    return f"{source.folder.rstrip('/')}/{source.path}"


def is_on_disk(source: Source) -> bool:
    """Whether this machine has that file, on that disk."""
    disk, _, folder = source.folder.partition(":")
    return os.path.lexists(f"{folder}/{source.path}") and disk == _disk_of(Path(folder))


def as_utf8(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def _disk_of(folder: Path) -> str:
    """The machine, without the domain that its network lends it, and the file system."""
    return f"{socket.gethostname().partition('.')[0]}[{os.statvfs(folder).f_fsid:x}]"
