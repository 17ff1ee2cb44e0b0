"""Calls on the textures of a collection."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, takewhile
from typing import NamedTuple, TypeVar

from texsim.errors import InvalidArgument, ResourceExhausted
from texsim.rankers import ranker_text
from texsim.v1.browsing import File
from texsim.v1.textures import (
    Comparison,
    Image,
    ItemResult,
    ItemResults,
    Metadata,
    Outcome,
    Precondition,
    Query,
    SearchOptions,
    SearchResult,
    SearchResults,
    Source,
    SourcePage,
    Texture,
    TexturePage,
    Textures,
    TextureUpdate,
    Vector,
)
from texsim.wire import MAX_BATCH
from texsim_client import inputs
from texsim_client.connection import Connection
from texsim_client.filters import Where, conditions
from texsim_client.ingest import ingest
from texsim_client.inputs import Examples, Features, ImageLike, Item, RegionLike, VectorLike

Entry = TypeVar("Entry")


class StoredSource(NamedTuple):
    digest: str
    source: Source | None


class TextureCalls(Connection):
    def add(self, id: str, image: ImageLike, metadata: Metadata | None = None) -> ItemResult:
        """Add or replace one texture. Without `metadata`, the stored stays. Raises if it fails."""
        return _only(self.ingest([Item(id, image, metadata)]))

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

    def update_textures(self, updates: Iterable[TextureUpdate]) -> list[ItemResult]:
        """Change metadata, sources or ids, in order. A bad update fails alone: see its `error`."""
        results = []
        for batch in _batched(updates):
            refusals = [_refusal(update) for update in batch]
            sent = [update for update, refusal in zip(batch, refusals, strict=True) if not refusal]
            response = self._call(
                "UpdateTextures", ItemResults, collection=self.collection, updates=sent
            )
            answers = iter(response.results)
            results += [refusal or next(answers) for refusal in refusals]
        return results

    def set_metadata(self, id: str, metadata: Metadata) -> ItemResult:
        """Replace all of a texture's metadata. Raises if it fails, as the next three do."""
        return _only(self.update_textures([TextureUpdate(id, metadata, replace_metadata=True)]))

    def merge_metadata(self, id: str, metadata: Metadata) -> ItemResult:
        """Set these keys, and keep the others."""
        return _only(self.update_textures([TextureUpdate(id, metadata)]))

    def remove_metadata(self, id: str, keys: str | Sequence[str]) -> ItemResult:
        return _only(self.update_textures([TextureUpdate(id, remove=inputs.as_list(keys))]))

    def rename(self, id: str, new_id: str) -> ItemResult:
        """Give a texture an id that is free. Nothing is extracted again."""
        return _only(self.update_textures([TextureUpdate(id, new_id=new_id)]))

    def get_texture(self, id: str) -> Texture:
        return self._call("GetTexture", Texture, collection=self.collection, id=id)

    def find_textures(self, ids: Iterable[str]) -> dict[str, Texture]:
        """Those of these ids that the collection has."""
        batches = (
            self._call("BatchGetTextures", Textures, collection=self.collection, ids=batch)
            for batch in _batched([ids] if isinstance(ids, str) else ids)
        )
        return {texture.id: texture for batch in batches for texture in batch.textures}

    def list_textures(self, where: Where = None) -> Iterator[Texture]:
        """In order of id."""
        for page in self._pages(
            "ListTextures", TexturePage, collection=self.collection, where=conditions(where)
        ):
            yield from page.textures

    def sources(self) -> dict[str, StoredSource]:
        """Every texture's digest and source, by id. Far quicker than `list_textures`."""
        found, token = {}, ""
        while True:
            page = self._call(
                "ListSources", SourcePage, collection=self.collection, page_token=token
            )
            sources = map(Source, page.folders, page.paths, page.sizes, page.modified_ns)
            for id, digest, source in zip(page.ids, page.digests, sources, strict=True):
                found[id] = StoredSource(digest, source if source.path else None)
            if not (token := page.next_page_token):
                return found

    def get_image(self, id: str, *, thumbnail: bool = False) -> bytes:
        """The original file, or a small square JPEG of it."""
        if thumbnail:
            return self._call("GetThumbnail", File, collection=self.collection, id=id).content
        return self._call("GetImage", Image, collection=self.collection, id=id).content

    def delete_textures(
        self, ids: Iterable[str], precondition: Precondition | None = None
    ) -> list[ItemResult]:
        """A missing id fails alone: see its `error`."""
        batches = (
            self._call(
                "DeleteTextures",
                ItemResults,
                collection=self.collection,
                ids=batch,
                precondition=precondition,
            )
            for batch in _batched([ids] if isinstance(ids, str) else ids)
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
        like: Examples = (),
        unlike: Examples = (),
        offset: int = 0,
        max_distance: float | None = None,
        group_by: str = "",
        diversity: float = 0.0,
    ) -> SearchResult:
        """The `n` textures nearest to an image, a stored texture (left out itself) or a vector.

        feature: a name, several, `"perceptual@3 colour@1"` or `{"perceptual": 3, "colour": 1}`.
        where: such as `{"kind": "wood", "finish": ["matt", "satin"], "stock": Not("none")}`,
            or `["price<=20", "has:sku"]`.
        like, unlike: more examples. A string is a stored id; an image file is a `Path`.
        """
        wanted = inputs.examples(like)
        has_query = not wanted or any(part is not None for part in (image, id, vector, region))
        shaping = offset, max_distance, group_by, diversity
        return self._call(
            "Search",
            SearchResult,
            collection=self.collection,
            query=inputs.query(image, id=id, vector=vector, region=region) if has_query else None,
            options=SearchOptions(inputs.weights(feature), n, conditions(where), exact, *shaping),
            like=wanted or None,
            unlike=inputs.examples(unlike) or None,
        )

    def search_batch(
        self,
        queries: Sequence[Query | ImageLike],
        *,
        feature: Features = None,
        n: int = 10,
        where: Where = None,
        exact: bool = False,
        offset: int = 0,
        max_distance: float | None = None,
        group_by: str = "",
        diversity: float = 0.0,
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
        shaping = offset, max_distance, group_by, diversity
        options = SearchOptions(inputs.weights(feature), n, conditions(where), exact, *shaping)
        answers: list[SearchResult] = []
        while True:  # a reply that fills up with metadata puts off its last queries
            response = self._call(
                "BatchSearch",
                SearchResults,
                collection=self.collection,
                queries=sent[len(answers) :],
                options=options,
            )
            answers += takewhile(lambda result: not _is_put_off(result), response.results)
            if len(answers) == len(sent):
                break
        results = iter(answers)
        return [slot or next(results) for slot in slots]

    def compare(
        self, first: Query | ImageLike, second: Query | ImageLike, *, feature: Features = None
    ) -> float:
        """The distance between two images; name a stored one with `query(id=...)`."""
        return self._call(
            "Compare",
            Comparison,
            collection=self.collection,
            first=inputs.as_query(first),
            second=inputs.as_query(second),
            feature=ranker_text(feature or ""),
        ).distance

    def extract(self, subject: Query | ImageLike, *, feature: str = "") -> Vector:
        """The vector of an image, or of a stored texture named with `query(id=...)`."""
        query = inputs.as_query(subject)
        return self._call(
            "Extract", Vector, collection=self.collection, query=query, feature=feature
        )


def _batched(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    remaining = iter(entries)
    while batch := list(islice(remaining, MAX_BATCH)):
        yield batch


def _is_put_off(result: SearchResult) -> bool:
    return result.error is not None and result.error.code == ResourceExhausted.code


def _only(results: Sequence[ItemResult]) -> ItemResult:
    (result,) = results
    if result.error:
        raise result.error.exception()
    return result


def _refusal(update: TextureUpdate) -> ItemResult | None:
    """For an update that cannot be sent."""
    try:
        inputs.check_texture(update.id, update.metadata)
        if isinstance(update.remove, str):
            raise InvalidArgument("`remove` is a list of keys")
    except InvalidArgument as error:
        return ItemResult(update.id, Outcome.FAILED, error.failure)
    return None
