"""Paths, bytes, arrays and plain values -> the API's types."""

import os
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from texsim_client.errors import InvalidArgument
from texsim_client.types import Condition, Image, IngestItem, Query, Region, SearchOptions, Vector
from texsim_client.wire import MAX_IMAGE_BYTES


class Array(Protocol):
    def __array__(self) -> Any: ...


ImageLike = str | os.PathLike[str] | bytes | Array
VectorLike = Vector | Array | Sequence[float]
RegionLike = Region | tuple[float, float, float, float]
Features = str | Mapping[str, float] | None


@dataclass(frozen=True)
class Not:
    """In `where`: anything but this value, or these values."""

    values: str | Sequence[str]


Where = Mapping[str, str | Sequence[str] | Not] | Sequence[Condition] | None


@dataclass(frozen=True)
class Item:
    """A texture to ingest. `vectors` holds one for each supplied feature of the collection."""

    id: str
    image: ImageLike | None = None
    metadata: Mapping[str, str] = field(default_factory=dict)
    vectors: Mapping[str, VectorLike] = field(default_factory=dict)

    def load(self) -> IngestItem:
        return IngestItem(
            self.id,
            None if self.image is None else as_image(self.image),
            self.metadata,
            {name: as_vector(vector) for name, vector in self.vectors.items()},
        )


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
    return Query(
        None if image is None else as_image(image),
        id,
        None if vector is None else as_vector(vector),
        region if region is None or isinstance(region, Region) else Region(*region),
    )


def as_query(subject: Query | ImageLike) -> Query:
    return subject if isinstance(subject, Query) else query(subject)


def as_image(source: ImageLike) -> Image:
    if isinstance(source, bytes):
        image = Image(source)
    elif isinstance(source, str | os.PathLike):
        image = Image(_read(Path(source)))
    elif hasattr(source, "__array__"):
        pixels = source.__array__()
        image = Image(pixels.tobytes(), pixels.shape, pixels.dtype.str)
    else:
        raise InvalidArgument(f"an image is a path, bytes or an array, not {type(source).__name__}")
    check_image_bytes(len(image.content))
    return image


def check_image_bytes(count: int) -> None:
    if count > MAX_IMAGE_BYTES:
        raise InvalidArgument(f"the image is over the limit of {MAX_IMAGE_BYTES >> 20} MiB")


def _read(path: Path) -> bytes:
    try:
        check_image_bytes(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise InvalidArgument(f"cannot read {path}: {error.strerror}") from error


def as_vector(source: Any) -> Vector:
    """From a flat array, a sequence of numbers or a `texsim_features.SparseVector`."""
    if isinstance(source, Vector):
        return source
    if hasattr(source, "indices") and hasattr(source, "length"):
        indices = source.indices.astype("<i4").tobytes()
        return Vector(source.values.astype("<f4").tobytes(), source.length, indices)
    if hasattr(source, "__array__"):
        values = source.__array__()
        if values.ndim != 1 or values.dtype.kind not in "biuf":
            raise InvalidArgument(f"a vector is a flat array of numbers, not {values.shape}")
        return Vector(values.astype("<f4", copy=False).tobytes(), len(values))
    try:
        return Vector(struct.pack(f"<{len(source)}f", *source), len(source))
    except (struct.error, TypeError, OverflowError) as error:
        raise InvalidArgument(f"a vector is a flat sequence of numbers: {error}") from error


def search_options(feature: Features, n: int, where: Where, exact: bool) -> SearchOptions:
    weights = {feature: 1.0} if isinstance(feature, str) else feature or {}
    if isinstance(where, Mapping):
        where = [_condition(key, wanted) for key, wanted in where.items()]
    return SearchOptions(weights, n, where or (), exact)


def _condition(key: str, wanted: str | Sequence[str] | Not) -> Condition:
    values = wanted.values if isinstance(wanted, Not) else wanted
    return Condition(key, as_list(values), isinstance(wanted, Not))


def as_list(names: str | Sequence[str]) -> Sequence[str]:
    """One name, where a list of them is wanted, must not be taken letter by letter."""
    return [names] if isinstance(names, str) else names
