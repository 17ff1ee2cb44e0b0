"""Ids and metadata in one Unicode form, and the short form of metadata that is held in memory."""

import hashlib
import json
import unicodedata
from collections.abc import Sequence

from texsim_server.stores.protocol import Metadata, to_json

MAX_WHOLE_JSON = 512  # characters; longer metadata is abridged
MAX_WHOLE_VALUE = 100


def nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def values_of(value: str | Sequence[str]) -> Sequence[str]:
    return [value] if isinstance(value, str) else value


def normalised(metadata: Metadata) -> Metadata:
    """In NFC. Where two keys become one, it has the values of both."""
    result: dict[str, str | Sequence[str]] = {}
    for spelling, given in metadata.items():
        key = nfc(spelling)
        value = nfc(given) if isinstance(given, str) else list(map(nfc, given))
        if result.setdefault(key, value) != value:
            result[key] = [*values_of(result[key]), *values_of(value)]
    return result


class Abridged(str):
    """The JSON of metadata, with digests in place of long values. The store has all of it."""

    full_length: int


def abridged(text: str) -> str:
    if len(text) <= MAX_WHOLE_JSON:
        return text
    entries = json.loads(text).items()
    short = Abridged(to_json({key: list(map(shortened, values_of(v))) for key, v in entries}))
    short.full_length = len(text)
    return short if len(short) < len(text) else text


def shortened(value: str) -> str:
    """A long value's digest, which equals no real value: those have no null character."""
    if len(value) <= MAX_WHOLE_VALUE:
        return value
    return "\0" + hashlib.blake2b(value.encode(), digest_size=12).hexdigest()
