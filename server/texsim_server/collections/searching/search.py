"""Top-N queries: a ranker's neighbours in one snapshot, as hits with their metadata."""

import json
from collections.abc import Sequence

from texsim.errors import InvalidArgument, ResourceExhausted
from texsim.v1.textures import Hit, Query, SearchOptions, SearchResult
from texsim_server.collections.collection import Collection
from texsim_server.collections.metadata import Abridged
from texsim_server.collections.searching.examples import Examples
from texsim_server.collections.searching.filters import matches, unknown_keys
from texsim_server.collections.searching.queries import QueryVectors, query_vectors
from texsim_server.collections.searching.shaping import Shape
from texsim_server.serving import limits
from texsim_server.serving.admission import is_guest, reserve
from texsim_server.serving.cancellation import checkpoint
from texsim_server.serving.failures import item_failure
from texsim_server.stores.protocol import Metadata

COPIES_OF_A_REPLY = 3  # as objects, as a message and as bytes


class Search:
    """One set of options, checked and ready for any number of queries."""

    def __init__(self, collection: Collection, options: SearchOptions) -> None:
        self._shape = Shape.of(options)
        self._collection = collection
        self._ranker = collection.ranker(options.features)
        self._snapshot = collection.snapshot(self._ranker.features)
        self._metadata_size = 0  # of the hits so far

    def run(self, *like: Query, unlike: Sequence[Query] = ()) -> SearchResult:
        if not like:
            raise InvalidArgument("a query needs an image, an id or a vector")
        most = limits.MAX_GUEST_EXAMPLES if is_guest() else limits.MAX_EXAMPLES
        limits.check_count([*like, *unlike], "examples", most)
        examples = Examples(self._ranker, self._vectors(like), self._vectors(unlike))
        while (result := self._result(examples)) is None:
            checkpoint()
            self._collection.follower.catch_up()
            self._snapshot = self._collection.snapshot(self._ranker.features)
        if not self._shape.offset:  # to run off the last page is not to find nothing
            top = result.hits[0].distance if result.hits else None
            self._collection.searches.note(self._ranker, examples.like[0].vectors, top)
        return result

    def run_batch(self, queries: Sequence[Query]) -> list[SearchResult]:
        """A bad query fails alone. So do those that come after the reply has grown too large."""
        limits.check_count(queries, "queries")
        if len(queries) * self._shape.depth > limits.MAX_BATCH_HITS:
            raise InvalidArgument(f"a batch may ask for {limits.MAX_BATCH_HITS:,} hits in all")
        results = []
        for query in queries:
            checkpoint()
            if self._metadata_size > limits.MAX_BATCH_METADATA:
                full = ResourceExhausted("the reply is full of metadata: send this query again")
                results.append(SearchResult([], False, full.failure))
                continue
            try:
                results.append(self.run(query))
            except Exception as error:
                results.append(SearchResult([], False, item_failure(error)))
        return results

    def _vectors(self, queries: Sequence[Query]) -> list[QueryVectors]:
        collection, features = self._collection, self._ranker.features
        return [query_vectors(collection, query, features, self._snapshot) for query in queries]

    def _result(self, examples: Examples) -> SearchResult | None:
        """None if a hit with long metadata has been deleted, or has left the filter, meanwhile."""
        shape = self._shape
        ranked, exact = shape.page(self._snapshot, examples)
        metadata = self._metadata([id for _, id in ranked])
        if len(metadata) < len(ranked):
            return None
        hits = [Hit(id, distance, metadata[id]) for distance, id in ranked]
        if not (shape.where or shape.group_by):
            return SearchResult(hits, exact)
        unknown = unknown_keys(self._snapshot.table, shape.where, [shape.group_by])
        return SearchResult(hits, exact, unknown_keys=unknown)

    def _metadata(self, ids: Sequence[str]) -> dict[str, Metadata]:
        """From the snapshot or, if it is too long to be held there, from the store."""
        found: dict[str, Metadata] = {}
        long = []
        for id in ids:
            text = self._snapshot.table.metadata_of(id)
            if isinstance(text, Abridged):
                long.append(id)
                self._metadata_size += text.full_length
            else:
                found[id] = {} if text == "{}" else json.loads(text)
                self._metadata_size += len(text)
        reserve(COPIES_OF_A_REPLY * self._metadata_size)
        for id, row in self._collection.rows_by_id(long).items() if long else ():
            if matches(id, row.metadata, self._shape.where):
                found[id] = row.metadata
        return found
