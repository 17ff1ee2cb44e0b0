"""The errors this package raises, and the limits behind some of them."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

MAX_TEXTURES = 5_000
MAX_ROWS = 1_000_000
MAX_ANSWERS = 4_000_000  # of all the participants together
MAX_BYTES = 256 * 2**20  # of a file, and of what an archive unpacks to


class InputError(ValueError):
    """A file cannot be read. The message names the cause.

    Where a choice would settle it, `field` is the argument to set, and `options` are its
    possible values, if they are known.
    """

    def __init__(self, message: str, field: str = "", options: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.field = field
        self.options = list(options)


class JudgementError(InputError):
    """Judgements cannot be read, matched or scored."""


class NoJudgements(JudgementError):
    """A table holds something else, such as notes."""


@contextmanager
def as_judgement_error(subject: str = "") -> Iterator[None]:
    """`subject` names the file, or the part of one, that the error is in."""
    try:
        yield
    except InputError as error:
        message = f"{subject}: {error}" if subject else str(error)
        raise JudgementError(message, error.field, error.options) from None


@contextmanager
def damage_reported(kind: str) -> Iterator[None]:
    """The readers of binary formats raise whatever the damage happens to cause."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"the {kind} file is damaged: {str(error)[:200]}") from None


def check_texture_count(count: int) -> None:
    if count > MAX_TEXTURES:
        raise JudgementError(f"{count:,} textures are judged; the limit is {MAX_TEXTURES:,}")


def check_answer_count(count: int) -> None:
    if count > MAX_ANSWERS:
        raise JudgementError(f"there are more than the limit of {MAX_ANSWERS:,} answers")


def check_byte_count(count: int) -> None:
    if count > MAX_BYTES:
        raise InputError(f"the file holds more than the limit of {MAX_BYTES >> 20} MiB")


def some_of(names: Collection[str], shown: int = 5) -> str:
    """The first few names, for a message."""
    listed = ", ".join(repr(name[:80]) for name in islice(names, shown))
    return listed if len(names) <= shown else f"{listed} and {len(names) - shown:,} more"
