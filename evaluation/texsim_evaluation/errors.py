"""The one error this package raises, and the limits behind some of them."""

from collections.abc import Collection
from itertools import islice

MAX_TEXTURES = 5_000
MAX_ROWS = 1_000_000
MAX_BYTES = 256 * 2**20  # of a file, and of what an archive unpacks to
MAX_TEXT = 512 * 2**20  # of gzipped text, which is never unpacked whole


class JudgementError(ValueError):
    """Judgements cannot be read, matched or scored. The message names the cause."""


def check_texture_count(count: int) -> None:
    if count > MAX_TEXTURES:
        raise JudgementError(f"{count:,} textures are judged; the limit is {MAX_TEXTURES:,}")


def check_byte_count(count: int) -> None:
    if count > MAX_BYTES:
        raise JudgementError(f"the file holds more than the limit of {MAX_BYTES >> 20} MiB")


def some_of(names: Collection[str], shown: int = 5) -> str:
    """The first few names, for a message."""
    listed = ", ".join(repr(name[:80]) for name in islice(names, shown))
    return listed if len(names) <= shown else f"{listed} and {len(names) - shown:,} more"
