"""Textures and their images."""

from collections.abc import Callable
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Query, Request, Response

from texsim.v1.textures import ItemResult, Texture, TexturePage
from texsim_features.decoding import suffix_of
from texsim_server.api.gateway import Gateway
from texsim_server.console.calls import TAKES_FILE, Api, File, api_router
from texsim_server.console.previews import preview
from texsim_server.console.routes.parameters import entry
from texsim_server.console.uploads import upload


class Jpeg(Response):
    media_type = "image/jpeg"


class Download(Response):
    media_type = "application/octet-stream"


router = api_router("/collections/{collection}")
_PICTURE: dict[str, Any] = {"name": "GetImage", "response_class": Jpeg}


@router.get("/textures", name="ListTextures")
def list_textures(
    api: Api, collection: str, page_size: int = 0, page_token: str = ""
) -> TexturePage:
    """In order of id."""
    return api.textures.list_textures(collection, page_size, page_token)


@router.get("/texture", name="GetTexture")
def get_texture(api: Api, collection: str, id: str) -> Texture:
    return api.textures.get_texture(collection, id)


@router.put("/texture", name="Ingest", openapi_extra=TAKES_FILE)
def put_texture(
    api: Api,
    collection: str,
    id: str,
    file: File,
    metadata: Annotated[tuple[str, ...], Query(description="KEY=VALUE")] = (),
    replace: bool = False,
) -> ItemResult:
    """Store the image in the body. A different image with this id stays, unless `replace`."""
    return upload(api, collection, id, file, dict(map(entry, metadata)), replace)


@router.get("/original", name="GetImage", response_class=Download)
def get_original(api: Api, collection: str, id: str) -> Response:
    """The file as it was ingested, as a download."""
    content = api.textures.get_image(collection, id, thumbnail=False).content
    name = quote(id.rpartition("/")[2] + suffix_of(content), safe="")
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{name}",
        "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'; sandbox",
    }
    return Download(content, headers=headers)


@router.get("/thumbnail", **_PICTURE)
def get_thumbnail(api: Api, request: Request, collection: str, id: str) -> Response:
    """The central square, 256 pixels wide."""
    return _unless_cached(
        api, request, collection, id, lambda: api.textures.get_image(collection, id, True).content
    )


@router.get("/preview", **_PICTURE)
def get_preview(api: Api, request: Request, collection: str, id: str) -> Response:
    """The whole image, 640 pixels on its longer side."""
    found = api.service.collections.get(collection)

    def draw() -> bytes:
        with found.core():
            return preview(found.original(id))

    return _unless_cached(api, request, collection, id, draw)


@router.post("/preview", **_PICTURE, openapi_extra=TAKES_FILE)
def preview_file(api: Api, collection: str, file: File) -> Response:
    """The same, of the image in the body, which is not stored."""
    with api.service.collections.get(collection).core():
        return Jpeg(preview(file))


def _unless_cached(
    api: Gateway, request: Request, collection: str, id: str, draw: Callable[[], bytes]
) -> Response:
    headers = {"ETag": f'"{api.textures.get_texture(collection, id).digest}"'}
    if request.headers.get("if-none-match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    return Jpeg(draw(), headers=headers)
