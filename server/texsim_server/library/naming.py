"""Which texture each row of a catalogue names: by id, file name, path or URL."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from urllib.parse import unquote

from texsim.errors import Choice, InvalidArgument
from texsim_evaluation.errors import some_of
from texsim_evaluation.matching import IdFinder
from texsim_features.decoding import IMAGE_SUFFIXES
from texsim_server.serving.cancellation import checkpoint

SAMPLED_ROWS = 500
BY_CHANCE = 0.25  # a column of SKUs or prices may name this share of numbered textures
_FILE_WORDS = ("file", "path", "image", "photo", "picture", "texture")


class Names:
    """`paths` has each texture's id, and the path of its file or ""."""

    def __init__(self, paths: Mapping[str, str]) -> None:
        self._paths = paths
        # A prefix or a rename parts an id from its path.
        self._ids_by_path = defaultdict(list)
        for id, path in paths.items():
            if path and (stem := _stem(path)) != id:
                self._ids_by_path[stem].append(id)
        self._by_id, self._by_path = IdFinder(paths), IdFinder(self._ids_by_path)

    def meant_by(self, name: str) -> tuple[int, Sequence[str]]:
        """How loosely the name had to be read, and the ids that it could mean."""
        stem = _stem(name)
        for looseness, spelling in enumerate((name, stem)):
            if spelling in self._paths:
                return looseness, [spelling]
        if stem in self._ids_by_path:
            return 2, self._ids_by_path[stem]
        if ids := self._by_id.options(stem):
            return 3, ids
        ids = [id for path in self._by_path.options(stem) for id in self._ids_by_path[path]]
        if not ids and "://" in name:  # a site keeps files in folders of its own
            return 5, self.meant_by(stem.rpartition("/")[2])[1]
        return 4, ids

    def listed_in(self, cell: str) -> Sequence[str]:
        """One product may have several image files."""
        files = [part.strip() for part in re.split("[,;|]", cell)]
        is_list = len(files) > 1 and cell not in self._paths and all(map(is_file, files))
        return files if is_list else [cell]

    def naming_column(self, header: Sequence[str], columns: Sequence[Sequence[str]]) -> int:
        """Of those that name about the most textures, one of files, or else one called id."""
        step = len(columns[0]) // SAMPLED_ROWS + 1
        named = [self._named(cells[::step]) for cells in columns]
        if step > 1 and max(map(len, named)) < SAMPLED_ROWS // 20:
            step, named = 1, [self._named(cells) for cells in columns]
        most = max(map(len, named))
        if most == 0:
            raise InvalidArgument(
                f"none of the columns {some_of(header, 20)} holds a texture's id or file name; "
                f"the textures are {some_of(self._paths, 3) or 'none'}"
            )
        ranks = {
            place: (is_of_files(header[place], cells), header[place].lower() == "id", len(ids))
            for place, (cells, ids) in enumerate(zip(columns, named, strict=True))
            if 2 * len(ids) >= most
        }
        best = [place for place in ranks if ranks[place] == max(ranks.values())]
        if any(named[place] != named[best[0]] for place in best):
            options = [header[place] for place in best]
            message = f"each of {some_of(options)} could name the textures; choose the id column"
            raise InvalidArgument(message, Choice("id_column", options))
        could_name = min(len(columns[0]), len(self._paths))
        if not any(ranks[best[0]][:2]) and step * most <= BY_CHANCE * could_name:
            message = f"only {header[best[0]]!r} names textures, and few; choose the id column"
            raise InvalidArgument(message, Choice("id_column", list(header)))
        return best[0]

    def _named(self, cells: Sequence[str]) -> dict[str, int]:
        """The ids that these cells name, each with the place of its cell."""
        checkpoint()
        places = {n: place for place, cell in enumerate(cells) for n in self.listed_in(cell) if n}
        return {id: places[name] for name in places for id in self.meant_by(name)[1][:1]}


def is_of_files(heading: str, cells: Sequence[str]) -> bool:
    first = next(filter(None, cells), "")
    return is_file(first) or any(word in heading.lower() for word in _FILE_WORDS)


def is_file(name: str) -> bool:
    return "://" in name or _stem(name) != name


def _stem(name: str) -> str:
    """Without an image's extension, or a URL's query and escapes."""
    if "://" in name:
        name = unquote(name.partition("?")[0])
    stem, dot, extension = name.rpartition(".")
    return stem if stem and dot + extension.lower() in IMAGE_SUFFIXES else name
