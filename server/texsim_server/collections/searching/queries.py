"""A query's image, id or vector -> its vector for each feature."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

from texsim.errors import FailedPrecondition, InvalidArgument
from texsim.v1.textures import Query
from texsim_features import Region, Vector
from texsim_features.spare_core import using_spare_core
from texsim_server.collections.collection import Collection
from texsim_server.collections.features import StoredFeature, sources_of
from texsim_server.collections.following.snapshot import Snapshot
from texsim_server.extraction.executors import extract_all
from texsim_server.extraction.images import image_file
from texsim_server.serving.cancellation import checkpoint
from texsim_server.stores.vectors import unpack


@dataclass(slots=True)
class QueryVectors:
    vectors: Sequence[Vector]
    id: str | None = None  # of the stored texture, if it is one


def query_vectors(
    collection: Collection,
    query: Query,
    features: Sequence[StoredFeature],
    snapshot: Snapshot | None = None,
) -> QueryVectors:
    """A stored texture's vectors come from `snapshot` if there is one, else from the store."""
    if query.vector is not None:
        if query.region or len(features) > 1:
            raise InvalidArgument("a query by vector takes one feature and no region")
        return QueryVectors([features[0].accept(query.vector)])
    if query.id is not None and query.region is None:
        if snapshot:
            return _indexed(collection, query.id, features, snapshot)
        return _stored(collection, query.id, features)
    if query.id is None and query.image is None:
        raise InvalidArgument("a query needs an image, an id or a vector")

    sources = sources_of(features)
    for source in sources:
        if source.extractor is None:
            raise InvalidArgument(f"the server cannot compute {source.name}: query by vector or id")
    extractors = [source.extractor for source in sources if source.extractor]
    region = Region(*astuple(query.region)) if query.region else None
    id = None if query.id is None else collection.row(query.id).id
    with collection.cpu_slot(), using_spare_core():
        checkpoint()
        image = image_file(query.image) if query.image else collection.original(id or "")
        extracted = extract_all(extractors, image, collection.size, region)
    found = {source.identity: vector for source, vector in zip(sources, extracted, strict=True)}
    return QueryVectors([feature.vector_from(found) for feature in features], id)


def _indexed(
    collection: Collection, id: str, features: Sequence[StoredFeature], snapshot: Snapshot
) -> QueryVectors:
    table = snapshot.table
    if (key := table.find(id)) is None:
        raise collection.missing(id)
    vectors = []
    for feature in features:
        try:
            vectors.append(snapshot.index(feature).vector(key))
        except KeyError:
            raise _lacking(id, feature) from None
    return QueryVectors(vectors, table.id_of(key))


def _stored(collection: Collection, id: str, features: Sequence[StoredFeature]) -> QueryVectors:
    stored_id = collection.row(id).id
    texture = collection.originals.with_vectors(sources_of(features), [stored_id]).get(stored_id)
    if texture is None:
        raise collection.missing(id)
    found = {name: unpack(content) for name, content in texture.vectors.items() if content}
    for feature in features:
        if not any(source.identity in found for source in feature.sources):
            raise _lacking(id, feature)
    return QueryVectors([feature.vector_from(found) for feature in features], texture.row.id)


def _lacking(id: str, feature: StoredFeature) -> FailedPrecondition:
    needed = "an image that can be read" if feature.sources[0].extractor else "its vector"
    return FailedPrecondition(
        f"texture {id!r} was ingested without what {feature.name} needs: {needed}"
    )
