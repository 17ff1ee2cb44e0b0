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

log = logging.getLogger(__name__)


def failure_of(error: Exception) -> Failure:
    known = _known(error)
    message = str(known).encode(errors="replace")[:MAX_MESSAGE_BYTES].decode(errors="ignore")
    return Failure(known.code, message)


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
