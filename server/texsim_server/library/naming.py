"""Which texture each row of a catalogue names: by id, file name, path or URL."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from urllib.parse import unquote

from texsim.errors import Choice, InvalidArgument
from texsim_evaluation.errors import some_of
from texsim_evaluation.matching import IdFinder
from texsim_features.decoding import IMAGE_SUFFIXES
from texsim_server.serving.cancellation import checkpoint

SAMPLED_ROWS = 500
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
        return 4, [id for path in self._by_path.options(stem) for id in self._ids_by_path[path]]

    def naming_column(self, header: Sequence[str], columns: Sequence[Sequence[str]]) -> int:
        """Of those that name about the most textures, one of files, or else one called id."""
        step = len(columns[0]) // SAMPLED_ROWS + 1
        named = [self._named(cells[::step]) for cells in columns]
        if step > 1 and max(map(len, named)) < SAMPLED_ROWS // 20:
            named = [self._named(cells) for cells in columns]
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
        return best[0]

    def _named(self, cells: Sequence[str]) -> dict[str, int]:
        """The ids that these cells name, each with the place of its cell."""
        checkpoint()
        places = {cell: place for place, cell in enumerate(cells) if cell}
        return {id: places[cell] for cell in places for id in self.meant_by(cell)[1][:1]}


def is_of_files(heading: str, cells: Sequence[str]) -> bool:
    first = next(filter(None, cells), "")
    return _stem(first) != first or any(word in heading.lower() for word in _FILE_WORDS)


def _stem(name: str) -> str:
    """Without an image's extension, or a URL's query and escapes."""
    if "://" in name:
        name = unquote(name.partition("?")[0])
    stem, dot, extension = name.rpartition(".")
    return stem if stem and dot + extension.lower() in IMAGE_SUFFIXES else name
