"""One exception for each way a call can fail. The server raises the same ones."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Choice:
    """The field of the request that would settle an error, and its values if they are few."""

    field: str
    options: Sequence[str] = ()


@dataclass(frozen=True)
class Failure:
    """Why one item of a batch, or an operation, failed. `code` is a gRPC status name."""

    code: str
    message: str

    def exception(self, choice: Choice | None = None) -> "TexsimError":
        kinds = {kind.code: kind for kind in TexsimError.__subclasses__()}
        return kinds.get(self.code, TexsimError)(self.message, choice)


class TexsimError(Exception):
    """The base of all errors; raised itself for a fault in the server."""

    code = "INTERNAL"

    def __init__(self, message: str = "", choice: Choice | None = None) -> None:
        super().__init__(message)
        self.choice = choice

    @property
    def failure(self) -> Failure:
        return Failure(self.code, str(self))


class InvalidArgument(TexsimError):
    """The request is wrong, or past a limit."""

    code = "INVALID_ARGUMENT"


class NotFound(TexsimError):
    code = "NOT_FOUND"


class AlreadyExists(TexsimError):
    code = "ALREADY_EXISTS"


class FailedPrecondition(TexsimError):
    """The request is sound, but something else must be done first."""

    code = "FAILED_PRECONDITION"


class ResourceExhausted(TexsimError):
    """The server is overloaded, or its disk is full."""

    code = "RESOURCE_EXHAUSTED"


class Unavailable(TexsimError):
    """The server, or its store, cannot be reached."""

    code = "UNAVAILABLE"


class Unauthenticated(TexsimError):
    code = "UNAUTHENTICATED"


class PermissionDenied(TexsimError):
    code = "PERMISSION_DENIED"


class DeadlineExceeded(TexsimError):
    code = "DEADLINE_EXCEEDED"


class Cancelled(TexsimError):
    code = "CANCELLED"
