"""Calls on the textures of a collection."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice

from texsim.errors import InvalidArgument
from texsim.v1.textures import (
    Comparison,
    Image,
    ItemResult,
    ItemResults,
    Query,
    SearchResult,
    SearchResults,
    Texture,
    TexturePage,
    Textures,
    Vector,
)
from texsim.wire import MAX_BATCH
from texsim_client import inputs
from texsim_client.connection import Connection
from texsim_client.ingest import ingest
from texsim_client.inputs import Features, ImageLike, Item, RegionLike, VectorLike, Where


class TextureCalls(Connection):
    def add(
        self, id: str, image: ImageLike, metadata: Mapping[str, str] | None = None
    ) -> ItemResult:
        """Add or replace one texture. Raises if it fails."""
        (result,) = self.ingest([Item(id, image, metadata or {})])
        if result.error:
            raise result.error.exception()
        return result

    def ingest(
        self, items: Iterable[Item], on_result: Callable[[ItemResult], object] | None = None
    ) -> list[ItemResult]:
        """Add or replace any number of textures. A bad item fails alone: see its `error`."""
        results = []
        for result in ingest(self, items):
            results.append(result)
            if on_result:
                on_result(result)
        return results

    def get_texture(self, id: str) -> Texture:
        return self._call("GetTexture", Texture, collection=self.collection, id=id)

    def find_textures(self, ids: Iterable[str]) -> dict[str, Texture]:
        """Those of these ids that the collection has."""
        batches = (
            self._call("BatchGetTextures", Textures, collection=self.collection, ids=batch)
            for batch in _batched(ids)
        )
        return {texture.id: texture for batch in batches for texture in batch.textures}

    def list_textures(self) -> Iterator[Texture]:
        for page in self._pages("ListTextures", TexturePage, collection=self.collection):
            yield from page.textures

    def get_image(self, id: str, *, thumbnail: bool = False) -> bytes:
        """The original file, or a small square JPEG of it."""
        image = self._call(
            "GetImage", Image, collection=self.collection, id=id, thumbnail=thumbnail
        )
        return image.content

    def delete_textures(self, ids: Iterable[str]) -> list[ItemResult]:
        """A missing id fails alone: see its `error`."""
        batches = (
            self._call("DeleteTextures", ItemResults, collection=self.collection, ids=batch)
            for batch in _batched(ids)
        )
        return [result for batch in batches for result in batch.results]

    def search(
        self,
        image: ImageLike | None = None,
        *,
        id: str | None = None,
        vector: VectorLike | None = None,
        region: RegionLike | None = None,
        feature: Features = None,
        n: int = 10,
        where: Where = None,
        exact: bool = False,
    ) -> SearchResult:
        """The `n` textures nearest to an image, a stored texture (left out itself) or a vector.

        feature: a name, several names, or weights such as `{"perceptual": 3, "colour": 1}`.
        where: such as `{"kind": "wood", "finish": ["matt", "satin"], "stock": Not("none")}`.
        """
        return self._call(
            "Search",
            SearchResult,
            collection=self.collection,
            query=inputs.query(image, id=id, vector=vector, region=region),
            options=inputs.search_options(feature, n, where, exact),
        )

    def search_batch(
        self,
        queries: Sequence[Query | ImageLike],
        *,
        feature: Features = None,
        n: int = 10,
        where: Where = None,
        exact: bool = False,
    ) -> Sequence[SearchResult]:
        """Up to 1,000 searches in one call. A bad query fails alone: see its `error`."""
        sent: list[Query] = []
        slots: list[SearchResult | None] = []
        for query in [queries] if isinstance(queries, str) else queries:
            try:
                sent.append(inputs.as_query(query))
                slots.append(None)
            except InvalidArgument as error:
                slots.append(SearchResult([], False, error.failure))
        response = self._call(
            "BatchSearch",
            SearchResults,
            collection=self.collection,
            queries=sent,
            options=inputs.search_options(feature, n, where, exact),
        )
        results = iter(response.results)
        return [slot or next(results) for slot in slots]

    def compare(
        self, first: Query | ImageLike, second: Query | ImageLike, *, feature: str = ""
    ) -> float:
        """The distance between two images; name a stored one with `query(id=...)`."""
        return self._call(
            "Compare",
            Comparison,
            collection=self.collection,
            first=inputs.as_query(first),
            second=inputs.as_query(second),
            feature=feature,
        ).distance

    def extract(self, subject: Query | ImageLike, *, feature: str = "") -> Vector:
        """The vector of an image, or of a stored texture named with `query(id=...)`."""
        query = inputs.as_query(subject)
        return self._call(
            "Extract", Vector, collection=self.collection, query=query, feature=feature
        )


def _batched(ids: Iterable[str]) -> Iterator[list[str]]:
    remaining = iter([ids] if isinstance(ids, str) else ids)
    while batch := list(islice(remaining, MAX_BATCH)):
        yield batch
