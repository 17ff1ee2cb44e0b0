"""Top-N queries: a ranker's neighbours in one snapshot, as hits with their metadata."""

import json
from collections.abc import Sequence

from texsim.errors import InvalidArgument, ResourceExhausted
from texsim.v1.textures import Hit, Query, SearchOptions, SearchResult
from texsim_server.collections.collection import Collection
from texsim_server.collections.filters import checked_filter, matches
from texsim_server.collections.metadata import Abridged
from texsim_server.collections.queries import QueryVectors, query_vectors
from texsim_server.serving import limits
from texsim_server.serving.admission import reserve
from texsim_server.serving.cancellation import checkpoint
from texsim_server.serving.failures import item_failure
from texsim_server.stores.protocol import Metadata

DEFAULT_HITS = 10
COPIES_OF_A_REPLY = 3  # as objects, as a message and as bytes


class Search:
    """One set of options, checked and ready for any number of queries."""

    def __init__(self, collection: Collection, options: SearchOptions) -> None:
        self._n = DEFAULT_HITS if options.n is None else options.n
        if not 1 <= self._n <= limits.MAX_HITS:
            raise InvalidArgument(f"n must be 1 to {limits.MAX_HITS:,}, not {self._n}")
        self._collection = collection
        self._exact = options.exact
        self._ranker = collection.ranker(options.features)
        self._where = checked_filter(options.where) if options.where else ()
        self._snapshot = collection.snapshot(self._ranker.features)
        self._metadata_size = 0  # of the hits so far

    def run(self, query: Query) -> SearchResult:
        collection, features = self._collection, self._ranker.features
        vectors = query_vectors(collection, query, features, self._snapshot)
        while (result := self._result(vectors)) is None:
            checkpoint()
            collection.follower.catch_up()
            self._snapshot = collection.snapshot(features)
        return result

    def run_batch(self, queries: Sequence[Query]) -> list[SearchResult]:
        """A bad query fails alone. So do those that come after the reply has grown too large."""
        limits.check_count(queries, "queries")
        if len(queries) * self._n > limits.MAX_BATCH_HITS:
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

    def _result(self, query: QueryVectors) -> SearchResult | None:
        """None if a hit with long metadata has been deleted, or has left the filter, meanwhile."""
        n = self._n + (query.id is not None)
        found = self._ranker.nearest(self._snapshot, query.vectors, n, self._where, self._exact)
        ids = map(self._snapshot.table.id_of, found.keys.tolist())
        ranked = sorted(zip(found.distances.tolist(), ids, strict=True))
        ranked = [(distance, id) for distance, id in ranked if id != query.id][: self._n]
        metadata = self._metadata([id for _, id in ranked])
        if len(metadata) < len(ranked):
            return None
        return SearchResult(
            [Hit(id, distance, metadata[id]) for distance, id in ranked], found.exact
        )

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
            if matches(row.metadata, self._where):
                found[id] = row.metadata
        return found
