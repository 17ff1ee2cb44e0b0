"""Errors as HTTP responses: a status, and the `code` and `message` that gRPC would give."""

from dataclasses import asdict

from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import ValidationError

from texsim.errors import InvalidArgument, TexsimError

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


def error_response(error: TexsimError) -> JSONResponse:
    status = STATUSES[error.code]
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse(asdict(error.failure), status, headers)


def as_invalid_argument(error: RequestValidationError | ValidationError) -> InvalidArgument:
    problems = (
        f"{'.'.join(map(str, each['loc'])) or 'body'}: {each['msg']}" for each in error.errors()
    )
    return InvalidArgument("; ".join(problems))
