"""Matching ids as people write them (`7`, `007`, `007.png`) to a collection's."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property

from texsim_evaluation.errors import JudgementError, some_of

_EXTENSION = re.compile(r"\.(png|jpe?g|tiff?|webp|bmp|gif|p[bgp]m)$", re.IGNORECASE)
_LEADING_ZEROS = re.compile(r"(?<![\d.])0+(?=\d)")
_WHOLE_NUMBER = re.compile(r"\d+\.0+|\d(\.\d+)?e\+\d\d?")  # as a spreadsheet or NumPy writes one


def _without_extension(name: str) -> str:
    return _EXTENSION.sub("", unicodedata.normalize("NFC", name).strip().replace("\\", "/"))


def loosely(name: str) -> str:
    """An id without its extension, case and leading zeros."""
    return _without_zeros(name).casefold()


def _without_zeros(name: str) -> str:
    name = unicodedata.normalize("NFKC", _without_extension(name))
    if _WHOLE_NUMBER.fullmatch(name.lower()) and float(name).is_integer():
        return str(int(float(name)))
    return _LEADING_ZEROS.sub("", name)


def _tails(name: str) -> list[str]:
    """`a/b/c`, `b/c` and `c`."""
    parts = loosely(name).split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _agree_in_case(name: str, other: str) -> bool:
    """In the file name, and in as many folders as both have."""
    parts = (reversed(_without_zeros(each).split("/")) for each in (name, other))
    return all(ours == theirs for ours, theirs in zip(*parts, strict=False))


def _grouped(ids: Iterable[str], keys: Callable[[str], list[str]]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for texture in ids:
        for key in keys(texture):
            groups[key].append(texture)
    return groups


class IdFinder:
    def __init__(self, available: Iterable[str]) -> None:
        self._exact = set(available)

    @cached_property
    def _groups(self) -> tuple[dict[str, list[str]], ...]:
        bare = _grouped(self._exact, lambda texture: [_without_extension(texture)])
        loose = _grouped(self._exact, lambda texture: [loosely(texture)])
        return bare, loose, _grouped(self._exact, _tails)

    def options(self, name: str) -> list[str]:
        """The available ids that a written one could mean.

        The strictest reading that finds anything wins: exact; without the extension; without case
        and leading zeros; with leading folders missing from either side. If it finds several
        textures, those in the same case win.
        """
        if name in self._exact:
            return [name]
        bare, loose, by_tail = self._groups
        shortened = (loose[tail] for tail in _tails(name) if tail in loose)
        options = (
            bare.get(_without_extension(name))
            or loose.get(loosely(name))
            or by_tail.get(loosely(name))
            or next(shortened, [])
        )
        if len(options) > 1:
            return [each for each in options if _agree_in_case(name, each)] or options
        return options


def find_ids(written: Iterable[str], available: Iterable[str]) -> dict[str, str]:
    """The one available id that each written id means. Those that mean none are left out."""
    finder, found = IdFinder(available), {}
    for name in written:
        options = finder.options(name)
        if len(options) > 1:
            raise JudgementError(
                f"the id {name!r} is ambiguous: it could mean {some_of(sorted(options))}; "
                "write it in full"
            )
        if options:
            found[name] = options[0]
    return found


def match_ids(written: Iterable[str], available: Iterable[str]) -> list[str]:
    """As `find_ids`, but each written id must mean a texture of its own.

    >>> match_ids(["7", "brick.PNG"], ["007", "walls/brick"])
    ['007', 'walls/brick']
    """
    written = list(written)
    found = find_ids(written, available)
    if unknown := [name for name in written if name not in found]:
        raise JudgementError(
            f"no texture has the id {some_of(unknown)}; ingest the missing textures or correct "
            "the ids",
            "skip_unknown",
        )
    for texture, names in _grouped(written, lambda name: [found[name]]).items():
        if len(names) > 1:
            raise JudgementError(f"{some_of(names)} all mean the texture {texture!r}")
    return [found[name] for name in written]
