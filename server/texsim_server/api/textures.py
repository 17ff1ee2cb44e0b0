"""The Textures service."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from texsim.v1.textures import (
    Comparison,
    Condition,
    Image,
    IngestRequest,
    ItemResults,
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
    as_vector,
)
from texsim_indexes import distance
from texsim_server.collections.searching.queries import query_vectors
from texsim_server.collections.searching.search import Search
from texsim_server.collections.writing.editing import update_textures
from texsim_server.collections.writing.ingest import ingest
from texsim_server.collections.writing.writes import delete
from texsim_server.library.matching import Matching
from texsim_server.service import Service
from texsim_server.serving import limits
from texsim_server.serving.precedence import searches
from texsim_server.stores.protocol import Row, SourceFile

SOURCES_A_PAGE = 20_000
_NO_SOURCE = SourceFile("", "", 0, 0)


class TexturesApi:
    def __init__(self, service: Service) -> None:
        self._find = service.collections.get
        self._store = service.store
        self._ingested = service.metrics.ingested

    def ingest(self, requests: Iterator[IngestRequest]) -> Iterator[ItemResults]:
        for response in ingest(self._find, requests):
            for outcome, count in Counter(result.outcome for result in response.results).items():
                self._ingested.labels(outcome).inc(count)
            yield response

    def update_textures(self, collection: str, updates: Sequence[TextureUpdate]) -> ItemResults:
        limits.check_count(updates, "updates")
        return ItemResults(update_textures(self._find(collection), updates))

    def get_texture(self, collection: str, id: str) -> Texture:
        return _texture(self._find(collection).row(id))

    def batch_get_textures(self, collection: str, ids: Sequence[str]) -> Textures:
        limits.check_count(ids, "ids")
        rows = self._find(collection).rows_by_id(ids)
        return Textures([_texture(rows[id]) for id in ids if id in rows])

    def list_textures(
        self, collection: str, page_size: int, page_token: str, where: Sequence[Condition]
    ) -> TexturePage:
        found = self._find(collection)
        matching = Matching(found, where) if where else None
        fetch = matching.rows if matching else partial(self._store.list_rows, found.scope)
        rows, token = limits.page(partial(fetch, page_token), page_size, lambda row: row.id)
        unknown_keys = matching.unknown_keys if matching else ()
        return TexturePage([_texture(row) for row in rows], token, unknown_keys)

    def list_sources(self, collection: str, page_token: str) -> SourcePage:
        rows = islice(self._find(collection).rows(page_token), SOURCES_A_PAGE)
        entries = [(row.id, row.digest, *(row.source or _NO_SOURCE)) for row in rows]
        ids, digests, folders, paths, sizes, times = (
            zip(*entries, strict=True) if entries else [()] * 6
        )
        token = ids[-1] if len(ids) == SOURCES_A_PAGE else ""
        return SourcePage(ids, digests, folders, paths, sizes, times, token)

    def get_image(self, collection: str, id: str, thumbnail: bool) -> Image:
        found = self._find(collection)
        return Image(found.thumbnail(id) if thumbnail else found.original(id))

    def delete_textures(
        self, collection: str, ids: Sequence[str], precondition: Precondition | None
    ) -> ItemResults:
        limits.check_count(ids, "ids")
        return ItemResults(delete(self._find(collection), ids, precondition))

    def search(
        self,
        collection: str,
        query: Query | None,
        options: SearchOptions,
        like: Sequence[Query] = (),
        unlike: Sequence[Query] = (),
    ) -> SearchResult:
        wanted = like if query is None else [query, *like]
        with searches.running():
            return Search(self._find(collection), options).run(*wanted, unlike=unlike)

    def batch_search(
        self, collection: str, queries: Sequence[Query], options: SearchOptions
    ) -> SearchResults:
        return SearchResults(Search(self._find(collection), options).run_batch(queries))

    def compare(self, collection: str, first: Query, second: Query, feature: str) -> Comparison:
        found = self._find(collection)
        ranker = found.ranker(feature)
        a, b = (query_vectors(found, query, ranker.features).vectors for query in (first, second))
        if len(ranker.features) == 1:  # only a mix needs the indexes, for its typical distances
            return Comparison(distance(a[0], b[0], ranker.features[0].metric))
        return Comparison(ranker.distance(found.snapshot(ranker.features), a, b))

    def extract(self, collection: str, query: Query, feature: str) -> Vector:
        found = self._find(collection)
        return as_vector(query_vectors(found, query, [found.feature(feature)]).vectors[0])


def _texture(row: Row) -> Texture:
    source = Source(*row.source) if row.source else None
    return Texture(row.id, row.metadata, row.digest, row.byte_count, source)
