"""Stored textures whose image has turned up under another id."""

from collections import defaultdict
from collections.abc import Sequence

from texsim_cli.folders.comparing import Comparison
from texsim_cli.folders.walking import File


def find_renames(comparison: Comparison, changed: Sequence[File]) -> dict[str, File]:
    """By old id, in an order in which each new id is free. `changed` are new or edited files.

    A texture whose file is still there moves only to make room for another, as when files are
    renumbered. Otherwise a copy kept before an edit would take the metadata with it.
    """
    edited = [f.id for f in changed if f.id in comparison.sources and comparison.owns(f)]
    targets = (
        _pairs(comparison, [*comparison.missing, *edited], changed) if comparison.missing else {}
    )
    renames: dict[str, File] = {}
    for id in comparison.missing:
        chain = []
        while id in targets:
            chain.append(id)
            id = targets[id].id
        if id not in comparison.stored:
            renames |= {old: targets[old] for old in reversed(chain)}
    return renames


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
