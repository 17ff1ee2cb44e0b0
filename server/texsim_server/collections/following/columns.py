"""Metadata by key, as arrays over a table's versions."""

import json
import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from texsim.numerals import number_in
from texsim_indexes.journal import extended
from texsim_server.collections.metadata import shortened
from texsim_server.serving.cancellation import checkpoint, holding

PARSE_STEP = 10_000

Mask = NDArray[np.bool_]
Integers = NDArray[np.int64]
Numbers = NDArray[np.float64]


class _Entries:
    """One key's values in every version so far, as pairs of a version and a value's code."""

    def __init__(self) -> None:
        self.values: list[str] = []  # by code; long ones are `shortened`
        self.codes_by_value: dict[str, int] = {}
        self.versions, self.codes = np.empty(0, np.int64), np.empty(0, np.int64)
        self._numbers_by_code, self._numbers = np.empty(0), np.empty(0)
        self._reading = threading.Lock()

    def extend(self, versions: Sequence[int], values: Sequence[str]) -> None:
        codes = {}
        for value in dict.fromkeys(values):
            short = shortened(value)
            codes[value] = self.codes_by_value.setdefault(short, len(self.values))
            if codes[value] == len(self.values):
                self.values.append(short)
        self.codes = extended(self.codes, np.array([codes[value] for value in values]))
        self.versions = extended(self.versions, np.array(versions))

    def numbers(self) -> Numbers:
        with holding(self._reading):
            codes = self.codes[len(self._numbers) :]
            unread = self.values[len(self._numbers_by_code) :]
            numbers = np.array(list(map(number_in, unread)), np.float64)
            self._numbers_by_code = extended(self._numbers_by_code, numbers)
            self._numbers = extended(self._numbers, self._numbers_by_code[codes])
            return self._numbers


@dataclass(frozen=True)
class Column:
    """One key's entries in a table of `length` versions. No version has a value twice."""

    _entries: _Entries
    length: int
    versions: Integers  # ascending
    codes: Integers

    def value(self, code: int) -> str:
        return self._entries.values[code]

    def numbers(self) -> Numbers:
        """Each entry's value as a number, or NaN."""
        return self._entries.numbers()[: len(self.codes)]

    def extremes(self, greatest: bool) -> Numbers:
        """Each version's least or greatest number, or NaN."""
        extremes = np.full(self.length, np.nan)
        (np.fmax if greatest else np.fmin).at(extremes, self.versions, self.numbers())
        return extremes

    def among(self, values: Sequence[str]) -> Mask:
        """The entries that have one of these values."""
        known = self._entries.codes_by_value
        return np.isin(self.codes, [known.get(shortened(value), -1) for value in values])

    def owners(self, entries: Mask | None = None) -> Mask:
        """The versions that have one of these entries; by default, any."""
        mask = np.zeros(self.length, bool)
        mask[self.versions if entries is None else self.versions[np.flatnonzero(entries)]] = True
        return mask

    def groups(self, versions: Integers) -> Integers:
        """The code of each version's first value. One with none, or "", gets a code of its own."""
        alone = -1 - versions
        if len(self.versions) == 0:
            return alone
        places = np.minimum(self.versions.searchsorted(versions), len(self.versions) - 1)
        codes, blank = self.codes[places], self._entries.codes_by_value.get("", -1)
        return np.where((self.versions[places] == versions) & (codes != blank), codes, alone)


class Columns:
    """Parses each version once, when a column is first needed. Other keys then cost nothing."""

    def __init__(self, metadata: Sequence[str]) -> None:
        self._metadata = metadata
        self._entries: dict[str, _Entries] = {}
        self._parsed = 0
        self._parsing = threading.Lock()

    def column(self, name: str, length: int) -> Column:
        entries = self._up_to(length).get(name) or _Entries()
        versions = entries.versions
        end = versions.searchsorted(length)
        return Column(entries, length, versions[:end], entries.codes[:end])

    def names(self, length: int) -> list[str]:
        """Includes keys that only earlier or later versions have."""
        return list(self._up_to(length))

    def _up_to(self, length: int) -> Mapping[str, _Entries]:
        if self._parsed < length:
            with holding(self._parsing):
                while self._parsed < length:
                    checkpoint()
                    self._parse(self._metadata[self._parsed : self._parsed + PARSE_STEP])
        return self._entries

    def _parse(self, texts: Sequence[str]) -> None:
        versions, values = defaultdict(list), defaultdict(list)
        for version, metadata in enumerate(json.loads(f"[{','.join(texts)}]"), self._parsed):
            for name, given in metadata.items():
                for value in (given,) if isinstance(given, str) else dict.fromkeys(given):
                    versions[name].append(version)
                    values[name].append(value)
        for name in versions:
            self._entries.setdefault(name, _Entries()).extend(versions[name], values[name])
        self._parsed += len(texts)
