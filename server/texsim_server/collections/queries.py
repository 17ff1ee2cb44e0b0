"""A query's image, id or vector -> its vector in each space."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

from texsim.errors import InvalidArgument
from texsim.v1.textures import Query
from texsim_features import Region, Vector
from texsim_server.collections.collection import Collection
from texsim_server.collections.space import Space
from texsim_server.extraction.executors import extract_all
from texsim_server.extraction.images import image_file
from texsim_server.serving.cancellation import checkpoint


@dataclass(frozen=True)
class Subject:
    vectors: Sequence[Vector]
    id: str | None = None  # of the stored texture, if it is one


def subject_of(collection: Collection, query: Query, spaces: Sequence[Space]) -> Subject:
    if query.vector is not None:
        if query.region or len(spaces) > 1:
            raise InvalidArgument("a query by vector takes one feature and no region")
        return Subject([spaces[0].accept(query.vector)])
    if query.id is not None and query.region is None:
        return Subject([_stored(collection, query.id, space) for space in spaces], query.id)
    if query.id is None and query.image is None:
        raise InvalidArgument("a query needs an image, an id or a vector")

    for space in spaces:
        if space.feature is None:
            raise InvalidArgument(f"the server cannot compute {space.name}: query by vector or id")
    features = [space.feature for space in spaces if space.feature]
    region = Region(*astuple(query.region)) if query.region else None
    with collection.core():
        checkpoint()
        image = image_file(query.image) if query.image else collection.original(query.id or "")
        return Subject(extract_all(features, image, collection.site.size, region), query.id)


def _stored(collection: Collection, id: str, space: Space) -> Vector:
    what = f"what {space.name} needs"
    return collection.read(id, lambda key: space.vectors([key]).get(key), what)
