"""Paths, bytes, arrays and plain values -> the API's types."""

import io
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from texsim.errors import InvalidArgument
from texsim.v1.textures import (
    Image,
    IngestItem,
    Metadata,
    Precondition,
    Query,
    Region,
    Source,
    Vector,
    as_vector,
)
from texsim.wire import check_image_bytes


class Array(Protocol):
    def __array__(self) -> Any: ...


@runtime_checkable
class PillowImage(Protocol):
    @property
    def mode(self) -> str: ...

    def load(self) -> Any: ...

    def getexif(self) -> Any: ...

    def save(self, fp: Any, format: str, **params: Any) -> None: ...


ImageLike = str | os.PathLike[str] | bytes | bytearray | memoryview | Array | PillowImage
VectorLike = Vector | Array | Sequence[float]
RegionLike = Region | tuple[float, float, float, float]
Examples = Query | ImageLike | Sequence[Query | ImageLike]
Features = str | Sequence[str] | Mapping[str, float] | None

_PNG_MODES = ("1", "L", "LA", "P", "RGB", "RGBA", "I;16")
_ORIENTATION = 0x0112


@dataclass(frozen=True)
class Item:
    """A texture to ingest. `vectors` are for the collection's supplied features.

    `metadata` replaces what is stored, unless it is None or `merge_metadata` is set. Without an
    image, a stored texture keeps its own.
    """

    id: str
    image: ImageLike | None = None
    metadata: Metadata | None = None
    vectors: Mapping[str, VectorLike] = field(default_factory=dict)
    source: Source | None = None
    precondition: Precondition | None = None
    merge_metadata: bool = False

    def load(self) -> IngestItem:
        check_texture(self.id, self.metadata or {})
        return IngestItem(
            self.id,
            None if self.image is None else as_image(self.image),
            self.metadata or {},
            {name: as_vector(vector) for name, vector in self.vectors.items()},
            self.source,
            self.precondition,
            self.metadata is not None and not self.merge_metadata,
        )


def check_texture(id: str, metadata: Metadata) -> None:
    _check_text(id, "an id")
    for key, value in metadata.items():
        _check_text(key, "a metadata key")
        for text in value if isinstance(value, list | tuple) else [value]:
            _check_text(text, f"the metadata {key!r}")


def _check_text(value: object, what: str) -> None:
    if not isinstance(value, str):
        raise InvalidArgument(f"{what} must be a string, not {value!r}")


def query(
    image: ImageLike | None = None,
    *,
    id: str | None = None,
    vector: VectorLike | None = None,
    region: RegionLike | None = None,
) -> Query:
    """An image, a stored texture or a vector, to search with or compare."""
    if (image is None) + (id is None) + (vector is None) != 2:
        raise InvalidArgument("give exactly one of an image, an id and a vector")
    if id is not None:
        _check_text(id, "an id")
    return Query(
        None if image is None else as_image(image),
        id,
        None if vector is None else as_vector(vector),
        region if region is None or isinstance(region, Region) else Region(*region),
    )


def as_query(subject: Query | ImageLike) -> Query:
    return subject if isinstance(subject, Query) else query(subject)


def as_image(source: ImageLike) -> Image:
    if isinstance(source, bytes | bytearray | memoryview):
        image = Image(bytes(source))
    elif isinstance(source, str | os.PathLike):
        image = Image(read_file(Path(source)))
    elif hasattr(source, "__array__"):
        pixels = source.__array__()
        image = Image(pixels.tobytes(), pixels.shape, pixels.dtype.str)
    elif isinstance(source, PillowImage):
        image = Image(_saved(source))
    else:
        kind = type(source).__name__
        raise InvalidArgument(f"an image is a path, bytes, an array or a Pillow image, not {kind}")
    check_image_bytes(len(image.content))
    return image


def _saved(source: PillowImage) -> bytes:
    """A lossless file: an array would lose the palette, the colour space and the orientation."""
    file, exif = io.BytesIO(), type(source.getexif())()
    try:
        source.load()  # this turns a TIFF upright, and drops its tag
        exif[_ORIENTATION] = source.getexif().get(_ORIENTATION, 1)
        options = {"exif": exif, "compression": "raw", "compress_level": 1}
        source.save(file, "PNG" if source.mode in _PNG_MODES else "TIFF", **options)
    except (OSError, ValueError) as error:
        raise InvalidArgument(f"cannot read the Pillow image: {error}") from error
    return file.getvalue()


def read_file(path: Path) -> bytes:
    try:
        check_image_bytes(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise InvalidArgument(f"cannot read {path}: {error.strerror}") from error


def weights(feature: Features) -> Mapping[str, float]:
    names = () if feature is None else feature
    return names if isinstance(names, Mapping) else dict.fromkeys(as_list(names), 1.0)


def examples(given: Examples) -> list[Query]:
    """Here a string is the id of a stored texture; a file is a `Path`."""
    listed: Any = given if isinstance(given, list | tuple | set | Iterator) else [given]
    return [query(id=each) if isinstance(each, str) else as_query(each) for each in listed]


def as_list(names: str | Sequence[str]) -> Sequence[str]:
    """One name, where a list of them is wanted, must not be taken letter by letter."""
    return [names] if isinstance(names, str) else names
