"""The results and errors of calls as HTTP responses."""

from urllib.parse import quote

from pydantic_core import to_json
from starlette.responses import Response

from texsim.errors import TexsimError
from texsim.v1.browsing import File

STATUSES = {
    "INVALID_ARGUMENT": 400,
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "ALREADY_EXISTS": 409,
    "FAILED_PRECONDITION": 409,
    "RESOURCE_EXHAUSTED": 429,
    "CANCELLED": 499,
    "INTERNAL": 500,
    "UNAVAILABLE": 503,
    "DEADLINE_EXCEEDED": 504,
}


def response_of(result: object, status: int = 200) -> Response:
    if result is None:
        return Response(status_code=204)
    if isinstance(result, File):
        return _file_response(result)
    content = to_json(result, bytes_mode="base64", inf_nan_mode="null", fallback=dict)
    return Response(content, status, media_type="application/json")


def error_response(error: TexsimError) -> Response:
    choice = {"choice": error.choice} if error.choice else {}
    response = response_of({**vars(error.failure), **choice}, STATUSES[error.code])
    if response.status_code == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _file_response(file: File) -> Response:
    headers = {"ETag": f'"{file.version}"'} if file.version else {}
    if file.version and not file.content:
        return Response(status_code=304, headers=headers)
    if file.name:
        headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{quote(file.name, safe='')}"
        headers["Content-Security-Policy"] = "default-src 'none'; frame-ancestors 'none'; sandbox"
    return Response(file.content, headers=headers, media_type=file.media_type)
