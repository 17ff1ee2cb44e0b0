"""Searches, and the map."""

from typing import Annotated

import fastapi

from texsim.v1.textures import Image, Query, SearchOptions, SearchResult
from texsim_server.console.calls import TAKES_FILE, Api, File, api_router
from texsim_server.console.mosaic import MAX_TILES, Mosaic, mosaic_of, sample_of
from texsim_server.console.routes.parameters import IdSearchParameters, SearchParameters

router = api_router("/collections/{collection}")


@router.get("/search", name="Search")
def search_by_id(
    api: Api, collection: str, asked: Annotated[IdSearchParameters, fastapi.Query()]
) -> SearchResult:
    """The textures nearest to a stored one."""
    return api.textures.search(collection, Query(id=asked.id, region=asked.part()), asked.options())


@router.post("/search", name="Search", openapi_extra=TAKES_FILE)
def search_by_image(
    api: Api, collection: str, file: File, asked: Annotated[SearchParameters, fastapi.Query()]
) -> SearchResult:
    """The textures nearest to the image in the body, which is not stored."""
    return api.textures.search(collection, Query(Image(file), region=asked.part()), asked.options())


@router.get("/map", name="GetMap")
def get_map(api: Api, collection: str, feature: str = "", around: str = "") -> Mosaic:
    """A grid on which alike textures adjoin: a sample of up to 384, or those `around` an id."""
    found = api.service.collections.get(collection)
    space = found.space(feature)
    if not around:
        return mosaic_of(found, space, sample_of(found, space, MAX_TILES))
    options = SearchOptions({space.name: 1}, MAX_TILES - 1)
    hits = api.textures.search(collection, Query(id=around), options).hits
    rows = found.store.rows_by_id(found.scope, [around, *(hit.id for hit in hits)])
    return mosaic_of(found, space, sorted(rows.values(), key=lambda row: row.key))


@router.get("/sample", name="GetSample")
def get_sample(
    api: Api, collection: str, n: Annotated[int, fastapi.Query(ge=1, le=MAX_TILES)] = 24
) -> list[str]:
    """The ids of a fair sample of the textures."""
    found = api.service.collections.get(collection)
    return [row.id for row in sample_of(found, found.space(), n)]
