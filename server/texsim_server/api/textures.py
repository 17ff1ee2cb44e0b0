"""The Textures service."""

from collections import Counter
from collections.abc import Iterator, Sequence

from texsim.errors import InvalidArgument
from texsim.v1.textures import (
    Comparison,
    Image,
    IngestRequest,
    ItemResult,
    ItemResults,
    Outcome,
    Query,
    SearchOptions,
    SearchResult,
    SearchResults,
    Texture,
    TexturePage,
    Textures,
    Vector,
    as_vector,
)
from texsim_indexes import distance
from texsim_server.collections.ingest import ingest
from texsim_server.collections.queries import subject_of
from texsim_server.collections.search import Search
from texsim_server.service import Service
from texsim_server.serving import limits
from texsim_server.serving.failures import item_failure
from texsim_server.serving.precedence import searches
from texsim_server.stores.protocol import Row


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

    def get_texture(self, collection: str, id: str) -> Texture:
        return _texture(self._find(collection).row(id))

    def batch_get_textures(self, collection: str, ids: Sequence[str]) -> Textures:
        limits.check_count(ids, "ids")
        rows = self._store.rows_by_id(self._find(collection).scope, ids)
        return Textures([_texture(rows[id]) for id in ids if id in rows])

    def list_textures(self, collection: str, page_size: int, page_token: str) -> TexturePage:
        scope = self._find(collection).scope
        rows, token = limits.page(
            lambda count: self._store.list_rows(scope, page_token, count),
            page_size,
            lambda row: row.id,
        )
        return TexturePage([_texture(row) for row in rows], token)

    def get_image(self, collection: str, id: str, thumbnail: bool) -> Image:
        found = self._find(collection)
        return Image(found.thumbnail(id) if thumbnail else found.original(id))

    def delete_textures(self, collection: str, ids: Sequence[str]) -> ItemResults:
        limits.check_count(ids, "ids")
        found = self._find(collection)
        results = [
            ItemResult(id, Outcome.DELETED)
            if existed
            else ItemResult(id, Outcome.FAILED, item_failure(found.missing(id)))
            for id, existed in zip(ids, found.delete(ids), strict=True)
        ]
        return ItemResults(results)

    def search(self, collection: str, query: Query, options: SearchOptions) -> SearchResult:
        with searches.running():
            found = self._find(collection)
            search = Search(found, options)
            return search.run([subject_of(found, query, search.spaces)])[0]

    def batch_search(
        self, collection: str, queries: Sequence[Query], options: SearchOptions
    ) -> SearchResults:
        limits.check_count(queries, "queries")
        found = self._find(collection)
        search = Search(found, options)
        if len(queries) * search.n > limits.MAX_BATCH_HITS:
            raise InvalidArgument(f"a batch may ask for {limits.MAX_BATCH_HITS:,} hits in all")
        subjects, failures = [], {}
        for place, query in enumerate(queries):
            try:
                subjects.append(subject_of(found, query, search.spaces))
            except Exception as error:
                failures[place] = SearchResult([], False, item_failure(error))
        answers = iter(search.run(subjects))
        return SearchResults([failures.get(p) or next(answers) for p in range(len(queries))])

    def compare(self, collection: str, first: Query, second: Query, feature: str) -> Comparison:
        found = self._find(collection)
        space = found.space(feature)
        a, b = (subject_of(found, query, [space]).vectors[0] for query in (first, second))
        return Comparison(distance(a, b, space.metric))

    def extract(self, collection: str, query: Query, feature: str) -> Vector:
        found = self._find(collection)
        return as_vector(subject_of(found, query, [found.space(feature)]).vectors[0])


def _texture(row: Row) -> Texture:
    return Texture(row.id, row.metadata, row.digest, row.byte_count)
