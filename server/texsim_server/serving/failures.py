"""Any exception -> the error that a client should see."""

import errno
import logging

from texsim.errors import (
    Cancelled,
    Failure,
    InvalidArgument,
    ResourceExhausted,
    TexsimError,
    Unavailable,
)
from texsim_features import FeatureError, ImageError

# gRPC carries the message in a header, which clients limit to 8 KiB after percent-encoding.
MAX_MESSAGE_BYTES = 2000
DISK_FULL = "the server's disk is full: free some space and try again"

# Other errors may name what else the server holds, or where.
_FOR_GUESTS = {
    "RESOURCE_EXHAUSTED": "there are too many requests: try again shortly",
    "UNAVAILABLE": "the server is unavailable: try again shortly",
    "INTERNAL": "internal error",
}
_FOR_SEARCH_KEYS = {
    **_FOR_GUESTS,
    "NOT_FOUND": "there is no such collection or texture",
    "FAILED_PRECONDITION": "the collection or the texture lacks what this request needs",
}

log = logging.getLogger(__name__)


def client_error(error: Exception) -> TexsimError:
    known = _known(error)
    message = str(known).encode(errors="replace")[:MAX_MESSAGE_BYTES].decode(errors="ignore")
    return type(known)(message, known.choice)


def guest_error(error: TexsimError, *, is_search: bool) -> TexsimError:
    """What the holder of a search key or of a participant's link may know of it."""
    messages = _FOR_SEARCH_KEYS if is_search else _FOR_GUESTS
    return type(error)(messages.get(error.code, str(error)))


def failure_of(error: Exception) -> Failure:
    return client_error(error).failure


def item_failure(error: Exception) -> Failure:
    """Why one item of a batch failed. What is no fault of the item's fails the whole call."""
    if isinstance(error, Cancelled | ResourceExhausted | Unavailable):
        raise error
    return failure_of(error)


def _known(error: Exception) -> TexsimError:
    if isinstance(error, TexsimError):
        return error
    if isinstance(error, ImageError | FeatureError):
        return InvalidArgument(str(error))
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return ResourceExhausted(DISK_FULL)
    if isinstance(error, MemoryError):
        return ResourceExhausted("the server ran out of memory")
    log.error("internal error", exc_info=error)
    return TexsimError(f"internal error ({type(error).__name__}): see the server's log")
