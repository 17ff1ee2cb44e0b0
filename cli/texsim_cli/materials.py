"""PBR materials: files whose names differ only in the map that they hold."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

MATERIAL, MAP = "material", "map"  # the metadata keys
COLOUR, COLOUR_VARIANT, PREVIEW = "colour", "colour-variant", "preview"

# Each map, and a regular expression for what libraries and tools call it. "_" is any separator.
_SPELLINGS = {
    COLOUR: "base_?colou?r|base_?map|colou?r|col|albedo(transparency)?|alb|diffuse|diff",
    "normal": "(normal|nor|nrm|norm|nml)(_?(gl|dx|ogl|opengl|directx))?",
    "roughness": "roughness|rough|rgh",
    "gloss": "glossiness|gloss|smoothness",
    "displacement": "displacement|disp|height|bump",
    "occlusion": "(mixed_)?ao|ambient_?occlusion|occlusion|occ|cavity",
    "metalness": "metalness|metallic(smoothness)?|metal",
    "specular": "specular(_?level)?|spec(_ior)?|reflection|refl",
    "opacity": "opacity|alpha|mask|translucency|translucent|transmission",
    "emission": "emission|emissive",
    "packed": "arm|orm|rma|rough_ao|mask_?map|occlusionroughnessmetallic|metallicroughness",
    PREVIEW: "preview|sphere|thumb(nail)?",
}
OTHER_MAPS = (COLOUR_VARIANT, *(name for name in _SPELLINGS if name != COLOUR))

_RESOLUTION = r"\d{1,2}k|512|1024|2048|4096|8192"
_QUALIFIER = rf"{_RESOLUTION}|jpg|png|exr|var\d+"
_MAPS = "|".join(f"(?P<{name}>{spelling})" for name, spelling in _SPELLINGS.items())
_QUALIFIERS = rf"(_({_QUALIFIER}))+"
_MAP_AND_NUMBER = rf"(^|_)({_MAPS})(_?\d{{1,2}})?"
_WORKFLOW = "(?-i:_METALNESS|_SPECULAR)"  # Poliigon puts this after the resolution
_ENDING = f"{_MAP_AND_NUMBER}({_QUALIFIERS}({_WORKFLOW})?)?$"
_MAP_ENDING = re.compile(_ENDING.replace("_", "[-_. ]"), re.IGNORECASE)
_QUALIFIERS_ENDING = re.compile(_QUALIFIERS.replace("_", "[-_. ]") + "$", re.IGNORECASE)
# "tile_rough" and "tile_gloss" may be two products; nobody sells "tile_displacement".
_TELLING_MAPS = {"normal", "displacement", "occlusion", "packed"}


class Member(NamedTuple):
    material: str
    map: str | None  # None if the name has no map in it

    def metadata(self) -> dict[str, str]:
        return {MATERIAL: self.material, MAP: self.map or ""}


def read_name(id: str) -> Member:
    """What one id suggests. Only the files beside it tell whether it is part of a material.

    >>> read_name("wood/Wood049_2K-JPG_NormalGL")
    Member(material='wood/Wood049', map='normal')
    """
    folder, _, name = id.rpartition("/")
    ending = _MAP_ENDING.search(name)
    stem = _QUALIFIERS_ENDING.sub("", name[: ending.start()] if ending else name)
    kind = next(kind for kind in _SPELLINGS if ending[kind]) if ending else None
    return Member(_material_name(folder, stem), kind)


def _material_name(folder: str, stem: str) -> str:
    """A download's own folder, such as Wood049_2K-JPG/, adds nothing to the name."""
    parents, names = folder.split("/") if folder else [], _plain_names(folder)
    if stem and stem.lower() in names:
        parents = parents[: names.index(stem.lower())]
    elif parents and not names[-1]:  # a folder for each resolution
        parents.pop()
    return "/".join([*parents, stem] if stem else parents) or MATERIAL


@lru_cache(maxsize=64)
def _plain_names(folder: str) -> list[str]:
    return [_QUALIFIERS_ENDING.sub("", f"_{name}").lower()[1:] for name in folder.split("/")]


def find_materials(sizes: Mapping[str, int]) -> dict[str, Member]:
    """The ids that belong to a material, given the size of each id's file."""
    groups: defaultdict[str, dict[str, Member]] = defaultdict(dict)
    for id in sizes:
        member = read_name(id)
        groups[member.material.lower()][id] = member
    members: dict[str, Member] = {}
    for group in groups.values():
        if len(group) > 1 and _is_material({member.map for member in group.values()}):
            members |= _with_one_colour_map(group, sizes)
    return members


def _is_material(maps: set[str | None]) -> bool:
    data_maps = maps - {COLOUR, PREVIEW, None}
    if COLOUR in maps:
        return bool(data_maps)
    return bool(data_maps & _TELLING_MAPS) and (None in maps or len(data_maps) > 2)


def _with_one_colour_map(
    group: Mapping[str, Member], sizes: Mapping[str, int]
) -> dict[str, Member]:
    """A file with no map in its name is the colour map, or a preview if another file is."""
    colours = [id for id, member in group.items() if member.map == COLOUR]
    colours = colours or [id for id, member in group.items() if member.map is None]
    material = min(member.material for member in group.values())
    members = {id: Member(material, member.map or PREVIEW) for id, member in group.items()}
    members |= dict.fromkeys(colours, Member(material, COLOUR_VARIANT))
    if colours:
        members[max(colours, key=sizes.__getitem__)] = Member(material, COLOUR)
    return members
