"""The Browsing service."""

from collections.abc import Mapping

from texsim.errors import InvalidArgument
from texsim.v1.browsing import File, Formats, Mosaic, Sample
from texsim.v1.textures import (
    Image,
    IngestItem,
    IngestRequest,
    ItemResult,
    Precondition,
    Query,
    SearchOptions,
)
from texsim_features.decoding import IMAGE_SUFFIXES, READING_VERSION, suffix_of
from texsim_server.api.textures import TexturesApi
from texsim_server.browsing.mosaic import MAX_TILES, mosaic_of
from texsim_server.browsing.previews import preview
from texsim_server.collections.collection import Collection
from texsim_server.service import Service

JPEG = "image/jpeg"
DEFAULT_SAMPLE = 24


class BrowsingApi:
    def __init__(self, service: Service) -> None:
        self._find = service.collections.get
        self._textures = TexturesApi(service)

    def upload_texture(
        self, collection: str, id: str, content: bytes, metadata: Mapping[str, str], replace: bool
    ) -> ItemResult:
        item = IngestItem(
            id,
            Image(content),
            metadata,
            precondition=Precondition(absent=not replace),
            replace_metadata=False,
        )
        (response,) = self._textures.ingest(iter([IngestRequest(collection, [item])]))
        (result,) = response.results
        if result.error:
            raise result.error.exception()
        return result

    def delete_texture(self, collection: str, id: str) -> None:
        (result,) = self._textures.delete_textures(collection, [id], None).results
        if result.error:
            raise result.error.exception()

    def get_original(self, collection: str, id: str) -> File:
        content = self._find(collection).original(id)
        name = id.rpartition("/")[2] + suffix_of(content)
        return File(content, "application/octet-stream", name)

    def get_thumbnail(self, collection: str, id: str, known_version: str) -> File:
        found = self._find(collection)
        version = _version(found, id)
        content = b"" if version and version == known_version else found.thumbnail(id)
        return File(content, JPEG, version=version)

    def get_preview(
        self, collection: str, id: str, content: bytes | None, known_version: str, full_size: bool
    ) -> File:
        found = self._find(collection)
        version = _version(found, id) if content is None else ""
        if version and version == known_version:
            return File(b"", JPEG, version=version)
        with found.cpu_slot():
            picture = preview(found.original(id) if content is None else content, full_size)
        return File(picture, JPEG, version=version)

    def get_map(self, collection: str, features: Mapping[str, float], around: str) -> Mosaic:
        found = self._find(collection)
        if not around:
            return mosaic_of(found, features, found.snapshot().table.sample(MAX_TILES))
        options = SearchOptions(features, MAX_TILES - 1)
        hits = self._textures.search(collection, Query(id=around), options).hits
        return mosaic_of(found, features, [found.row(around).id, *(hit.id for hit in hits)])

    def get_sample(self, collection: str, n: int | None) -> Sample:
        n = DEFAULT_SAMPLE if n is None else n
        if not 1 <= n <= MAX_TILES:
            raise InvalidArgument(f"n must be 1 to {MAX_TILES}, not {n}")
        return Sample(self._find(collection).snapshot().table.sample(n))

    def list_formats(self) -> Formats:
        return Formats(sorted(IMAGE_SUFFIXES))


def _version(collection: Collection, id: str) -> str:
    """Of the pictures drawn from a texture's image, if it has one."""
    digest = collection.row(id).digest
    return digest and f"{digest}-{READING_VERSION}"
