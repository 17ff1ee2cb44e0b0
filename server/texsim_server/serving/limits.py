"""The stated limits on requests, and the checks that several calls share."""

import re
from collections.abc import Callable, Mapping, Sequence, Sized
from typing import TypeVar

from texsim.errors import InvalidArgument
from texsim.wire import MAX_BATCH

MAX_HITS = 1000
MAX_DEPTH = 10_000  # of offset + n
MAX_EXAMPLES = 32
MAX_GUEST_EXAMPLES = 8
MAX_BATCH_HITS = 100_000
MAX_BATCH_METADATA = 64 * 2**20  # characters in a reply, past which its other queries are put off
MAX_FEATURES = 100
MAX_CONDITIONS = 64
MAX_ID_PARTS = 16  # in conditions, as each is looked for in every id
MAX_ID_LENGTH = 512
MAX_PATH_LENGTH = 4096
MAX_METADATA_ENTRIES = 64
MAX_METADATA_BYTES = 16 * 2**10
MAX_DENSE_LENGTH = 2**16
MAX_SPARSE_LENGTH = 2**24
MAX_MAGNITUDE = 1e15  # sums of squares stay finite in float32
DEFAULT_PAGE = 100

_NAME = re.compile(r"\w[\w.-]{0,63}")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")

Item = TypeVar("Item")


def check_name(name: str, of: str) -> None:
    if not _NAME.fullmatch(name):
        raise InvalidArgument(
            f"{name[:80]!r} cannot name a {of}: use up to 64 letters, digits, dots, dashes "
            "and underscores, starting with no dot or dash"
        )


def check_id(id: str) -> None:
    if not 1 <= len(id) <= MAX_ID_LENGTH or _CONTROL.search(id):
        raise InvalidArgument(
            f"an id has 1 to {MAX_ID_LENGTH} characters and no control characters: {id[:80]!r}"
        )


def check_metadata(metadata: Mapping[str, str | Sequence[str]]) -> None:
    check_count(metadata, "metadata entries", MAX_METADATA_ENTRIES)
    # A list counts one more byte for each value, so that empty ones are not free.
    text = "".join(
        key + (value if isinstance(value, str) else " ".join(value))
        for key, value in metadata.items()
    )
    if len(text.encode()) > MAX_METADATA_BYTES:
        raise InvalidArgument(f"the metadata is over the limit of {MAX_METADATA_BYTES >> 10} KiB")
    if "" in metadata or "\0" in text:
        raise InvalidArgument("metadata cannot have an empty key or a null character")


def check_source(folder: str, path: str) -> None:
    if not path or max(len(folder), len(path)) > MAX_PATH_LENGTH or "\0" in folder + path:
        raise InvalidArgument(
            f"a source needs a path; it and the folder have at most {MAX_PATH_LENGTH:,} "
            "characters, none of them null"
        )


def check_count(items: Sized, what: str, limit: int = MAX_BATCH) -> None:
    if len(items) > limit:
        raise InvalidArgument(f"{len(items):,} {what} is over the limit of {limit:,}")


def page(
    fetch: Callable[[int], Sequence[Item]], page_size: int, token_of: Callable[[Item], str]
) -> tuple[Sequence[Item], str]:
    """One page, and the token of the next. `fetch(count)` gives items after the last token."""
    if page_size < 0:
        raise InvalidArgument("page_size cannot be negative")
    size = min(page_size or DEFAULT_PAGE, MAX_BATCH)
    items = fetch(size + 1)
    return items[:size], token_of(items[size - 1]) if len(items) > size else ""
