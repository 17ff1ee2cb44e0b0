"""PBR materials: files whose names differ only in the map that they hold."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

MATERIAL, MAP = "material", "map"  # the metadata keys
COLOUR, COLOUR_VARIANT, PREVIEW = "colour", "colour-variant", "preview"

# Each map, and a regular expression for what libraries and tools call it. "_" is any separator.
_SPELLINGS = {
    COLOUR: "base_?(colou?r|map)|colou?r|col|albedo(transparency)?|alb|diff(use)?|alphamasked",
    "normal": "(normal|nor|nrm|norm|nml)(_?(gl|dx|ogl|opengl|directx|bump|map))?",
    "roughness": "roughness|rough|rgh",
    "gloss": "glossiness|gloss|smoothness",
    "displacement": "displacement|disp|height|bump",
    "occlusion": "(mixed_)?ao|ambient_?occlusion|occlusion|occ|cavity|curvature",
    "metalness": "metalness|metallic(smoothness)?|metal",
    "specular": "specular(_?level)?|spec(_ior)?|reflection|refl",
    "opacity": "opacity|alpha|mask|translucency|translucent|transmission",
    "emission": "emission|emissive",
    "packed": "arm|orm|rma|rough_ao|mask_?map|occlusionroughnessmetallic|metallicroughness",
    "other": "sss|subsurface|scattering|fuzz|thickness|id_?map|anisotropy(_(rotation|strength))?",
    PREVIEW: "preview|sphere|thumb(nail)?",
}
OTHER_MAPS = (COLOUR_VARIANT, *(name for name in _SPELLINGS if name != COLOUR))

_RESOLUTION = r"\d{1,2}k|512|1024|2048|4096|8192"
_QUALIFIER = rf"{_RESOLUTION}|jpg|png|exr|var\d+|lod\d|8bit|16bit"
_MAPS = "|".join(f"(?P<{name}>{spelling})" for name, spelling in _SPELLINGS.items())
_QUALIFIERS = rf"(_({_QUALIFIER}))+"
_UDIM_TILE = r"1\d{3}"
# "BrickColor" ends in a map, but neither "watercolor" nor "RustyMetal" does.
_WORD_START = "^|_|(?-i:(?<=[a-z0-9])(?=[A-Z])(?!(Metal|Rough|Gloss)(?![a-z])))"
_MAP_AND_NUMBER = rf"({_WORD_START})({_MAPS})(\d{{1,2}}|_(?P<number>\d{{1,2}}|{_UDIM_TILE}))??"
_WORKFLOW = "(?-i:_METALNESS|_SPECULAR)"  # Poliigon puts this after the resolution
_ENDING = f"{_MAP_AND_NUMBER}({_QUALIFIERS}({_WORKFLOW})?)?$"
_MAP_ENDING = re.compile(_ENDING.replace("_", "[-_. ]"), re.IGNORECASE)
_MAP_FOLDER = re.compile(f"({_MAPS})(s|_?maps?)?".replace("_", "[-_. ]"), re.IGNORECASE)
_QUALIFIERS_ENDING = re.compile(_QUALIFIERS.replace("_", "[-_. ]") + "$", re.IGNORECASE)
# Unreal Engine's textures start with T_, and end in their map's initials.
_UNREAL_NAME = re.compile(r"(T_.+)_([A-Z]+)")
_INITIALS = {
    "D": "diffuse",
    "B": "basecolor",
    "BC": "basecolor",
    "N": "normal",
    "R": "roughness",
    "H": "height",
    "M": "metallic",
    "S": "specular",
}
# "tile_rough" and "tile_gloss" may be two products; nobody sells "tile_displacement".
_TELLING_MAPS = {"normal", "displacement", "occlusion", "packed"}


class Member(NamedTuple):
    material: str
    map: str | None  # None if the name has no map in it
    number: str | None = None  # after the map

    def metadata(self) -> dict[str, str]:
        return {MATERIAL: self.material, MAP: self.map or ""}


def read_name(id: str) -> Member:
    """What one id suggests. Only the files beside it tell whether it is part of a material.

    >>> read_name("wood/Wood049_2K-JPG_NormalGL")
    Member(material='wood/Wood049', map='normal', number=None)
    """
    folder, _, name = id.rpartition("/")
    name = _spelt_out(name)
    ending = _MAP_ENDING.search(name)
    stem = _QUALIFIERS_ENDING.sub("", name[: ending.start()] if ending else name)
    kind = next(kind for kind in _SPELLINGS if ending[kind]) if ending else None
    number = ending["number"] if ending else None
    parent, _, last = folder.rpartition("/")
    if kind and (own := _MAP_FOLDER.fullmatch(last)) and own[kind]:
        folder = parent
    return Member(_material_name(folder, stem), kind, number)


def _spelt_out(name: str) -> str:
    if (unreal := _UNREAL_NAME.fullmatch(name)) and unreal[2] in _INITIALS:
        return f"{unreal[1]}_{_INITIALS[unreal[2]]}"
    return name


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
    if not any(_MAP_ENDING.search(_spelt_out(id.rpartition("/")[2])) for id in sizes):
        return {}
    groups: defaultdict[str, dict[str, Member]] = defaultdict(dict)
    for id in sizes:
        member = read_name(id)
        groups[member.material.lower()][id] = member
    members: dict[str, Member] = {}
    for group in chain.from_iterable(map(_by_number, groups.values())):
        if len(group) > 1 and _is_material({member.map for member in group.values()}):
            members |= _with_one_colour_map(group, sizes)
    return members


def _by_number(group: dict[str, Member]) -> list[dict[str, Member]]:
    """Numbers on colour maps alone are variants. On every map, they tell materials apart."""
    if any(member.number is None for member in group.values()):
        return [group]
    sets: defaultdict[str, dict[str, Member]] = defaultdict(dict)
    for id, member in group.items():
        material = f"{member.material}_{member.number}"
        sets[material.lower()][id] = Member(material, member.map)
    return list(sets.values())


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
