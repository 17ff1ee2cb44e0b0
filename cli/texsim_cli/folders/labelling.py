"""The metadata that a file brings to its texture."""

from collections.abc import Callable

from texsim.v1.textures import Metadata
from texsim_cli.folders.walking import File
from texsim_cli.materials import COLOUR, COLOUR_VARIANT, MAP, Member, read_name

# What the user asks to be set on a file's texture. A key whose value is () is to be removed.
Labels = Callable[[File], Metadata]


def labelled(
    file: File, stored: Metadata, asked: Metadata, member: Member | None, old_id: str | None = None
) -> Metadata:
    """What the user asks for wins over what is stored, and that over an export's or a name's."""
    kept = dict(_without_what_the_name_gave(stored, old_id) if old_id and member else stored)
    # Which of several colour maps stands for the material depends on the others.
    colour_maps = (COLOUR, COLOUR_VARIANT)
    if member and member.map in colour_maps and kept.get(MAP) in colour_maps:
        del kept[MAP]
    return {**(member.metadata() if member else {}), **(file.metadata or {}), **kept, **asked}


def _without_what_the_name_gave(metadata: Metadata, id: str) -> Metadata:
    given = read_name(id).metadata()
    return {key: value for key, value in metadata.items() if given.get(key) != value}
