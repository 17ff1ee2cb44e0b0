"""The keys and values of some textures' metadata, with counts."""

import heapq

import numpy as np

from texsim.errors import InvalidArgument
from texsim.v1.library import KeySummary, ValueCount, ValuePage
from texsim.wire import MAX_BATCH
from texsim_server.collections.following.columns import Column, Mask
from texsim_server.collections.metadata import nfc, shortened, values_of
from texsim_server.collections.searching.filters import unknown_keys
from texsim_server.library.matching import Matching
from texsim_server.serving import limits
from texsim_server.serving.cancellation import checkpoint


def key_summaries(matching: Matching) -> list[KeySummary]:
    admitted, summaries = _admitted(matching), []
    for name in matching.table.key_names():
        checkpoint()
        column = matching.table.column(name)
        if (entries := admitted[column.versions]).any():
            summaries.append(_summary(name, column, entries))
    return heapq.nsmallest(MAX_BATCH, summaries, key=lambda summary: (-summary.count, summary.key))


def _admitted(matching: Matching) -> Mask:
    mask = np.zeros(matching.table.length, bool)
    mask[matching.versions] = True
    return mask


def _summary(name: str, column: Column, entries: Mask) -> KeySummary:
    def textures(chosen: Mask) -> int:
        return int(np.count_nonzero(np.diff(column.versions[chosen], prepend=-1)))

    numeric = entries & ~np.isnan(column.numbers())
    numbers = column.numbers()[numeric]
    low, high = (float(numbers.min()), float(numbers.max())) if len(numbers) else (None, None)
    value_count = int(np.count_nonzero(np.bincount(column.codes[entries])))
    return KeySummary(name, textures(entries), value_count, textures(numeric), low, high)


def value_page(matching: Matching, key: str, page_size: int, page_token: str) -> ValuePage:
    """A token is the number of values that came before."""
    if not key:
        raise InvalidArgument("name the key whose values are wanted")
    if page_token and not (page_token.isdecimal() and len(page_token) < 12):
        raise InvalidArgument("the page token is not one that this call gave")
    key, start = nfc(key), int(page_token or 0)
    column = matching.table.column(key)
    entries = _admitted(matching)[column.versions]
    counts = np.bincount(column.codes[entries])
    owners = np.zeros(len(counts), np.int64)  # one version for each value
    owners[column.codes[entries]] = column.versions[entries]

    def fetch(count: int) -> list[tuple[int, int]]:
        least = np.sort(counts)[-start - count :].min(initial=len(entries))
        codes = np.flatnonzero(counts >= max(least, 1)).tolist()
        codes.sort(key=lambda code: (-counts[code], column.value(code)))
        return list(enumerate(codes[start : start + count], start + 1))

    page, token = limits.page(fetch, page_size, lambda entry: str(entry[0]))
    values = [
        ValueCount(_whole(matching, key, column.value(code), owners[code]), int(counts[code]))
        for _, code in page
    ]
    return ValuePage(values, token, unknown_keys(matching.table, matching.where, [key]))


def _whole(matching: Matching, key: str, value: str, owner: np.int64) -> str:
    """A long value is only in the store. It is empty if its texture has changed meanwhile."""
    if not value.startswith("\0"):
        return value
    id = matching.table.id_of(int(matching.table.keys_of(np.array([owner]))[0]))
    row = matching.collection.rows_by_id([id]).get(id)
    stored = values_of(row.metadata.get(key, ())) if row else ()
    return next((whole for whole in stored if shortened(whole) == value), "")
