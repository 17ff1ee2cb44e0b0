"""Stored textures whose image has turned up under another id."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from texsim_cli.folders.comparing import Comparison
from texsim_cli.folders.walking import File


class Rename(NamedTuple):
    old_id: str
    file: File | None  # None sets the texture aside, to free its id


def find_renames(comparison: Comparison, changed: Sequence[File]) -> list[Rename]:
    """In an order in which each new id is free. `changed` are the new or edited files."""
    edited = [f.id for f in changed if f.id in comparison.sources and comparison.owns(f)]
    movable = dict.fromkeys([*comparison.missing, *edited])
    open_files = [f for f in changed if f.id in movable or f.id not in comparison.stored]
    targets = _pairs(comparison, list(movable), open_files)
    reached = {file.id for file in targets.values()}

    renames = []
    # What remains after the chains that have a start are rings, as when two names are swapped.
    for start in sorted(targets, key=reached.__contains__):
        chain = _take_chain(start, targets)
        if not chain:
            continue
        end = chain[-1][1].id
        is_free = end not in comparison.stored
        # One step alone may be an edit: a copy kept of the old image, or a new one moved in.
        if len(chain) == 1 and (start in comparison.found.files or not is_free):
            continue
        if not is_free:
            renames.append(Rename(end, None))
        renames += [Rename(id, file) for id, file in reversed(chain)]
    return renames


def _take_chain(id: str, targets: dict[str, File]) -> list[tuple[str, File]]:
    """Textures that each take the id of the next."""
    chain = []
    while file := targets.pop(id, None):
        chain.append((id, file))
        id = file.id
    return chain


def _pairs(comparison: Comparison, ids: Sequence[str], files: Sequence[File]) -> dict[str, File]:
    """Pair textures with files of the same content. Among equals, one that kept its name wins."""
    sizes = {comparison.sources[id].size for id in ids}
    waiting = [file for file in files if file.source.size in sizes]
    pairs: dict[str, File] = {}
    for by_name in (True, False):
        unpaired = defaultdict(list)
        for id in reversed(ids):
            if id not in pairs:
                name = _last_name(id) if by_name else ""
                unpaired[comparison.stored[id].digest, name].append(id)
        candidates, waiting = waiting, []
        for file in candidates:
            name = _last_name(file.id) if by_name else ""
            if matches := unpaired.get((comparison.digest(file) or "", name)):
                pairs[matches.pop()] = file
            else:
                waiting.append(file)
    return pairs


def _last_name(id: str) -> str:
    return id.rpartition("/")[2]
