"""Changing or deleting every texture that a filter admits."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from texsim.errors import Choice, FailedPrecondition, InvalidArgument
from texsim.numerals import number_in
from texsim.v1.library import Changes
from texsim.v1.textures import Condition, ItemResult, Operator, Outcome, TextureUpdate
from texsim.wire import MAX_BATCH
from texsim_server.collections.collection import Collection
from texsim_server.collections.searching.filters import COMPARISONS, matches, passing
from texsim_server.collections.writing.writes import Decision, Edit, commit, decide_update
from texsim_server.library.matching import Matching
from texsim_server.serving import limits
from texsim_server.stores.protocol import StoredTexture, Write

Decide = Callable[[StoredTexture], Decision]

_MAYBE_THOUSANDS = re.compile(r"\D*[1-9]\d{0,2}\.\d{3}\D*")


def update_matching(
    matching: Matching, update: TextureUpdate, dry_run: bool, force: bool
) -> Changes:
    """`update` is for each of them, whatever its id."""
    if not (update.metadata or update.remove or update.replace_metadata):
        raise InvalidArgument("give metadata to set, or keys to remove")
    limits.check_metadata(update.metadata)
    limits.check_count(update.remove, "keys to remove")
    if not force:
        _check_not_mistyped(matching)
    return _change(matching, partial(decide_update, matching.collection, update), dry_run)


def delete_matching(matching: Matching, dry_run: bool, force: bool) -> Changes:
    if not (force and matching.where):
        _check_not_mistyped(matching)
        if len(matching.versions) == len(matching.table) > 0:
            raise _doubt(f"every texture matches, all {len(matching.table):,}")
    return _change(matching, lambda stored: (Outcome.DELETED, Write(stored.row, None)), dry_run)


def _check_not_mistyped(matching: Matching) -> None:
    """A slip in what a filter excludes makes it admit the very textures that it was to spare."""
    if not matching.where:
        raise InvalidArgument("give at least one condition")
    table = matching.table
    for condition in matching.where:
        if condition.operator in COMPARISONS and _MAYBE_THOUSANDS.fullmatch(condition.values[0]):
            raise _doubt(f"the point in {condition.values[0]!r} is read as a decimal one")
    for condition in (condition for condition in matching.where if condition.negate):
        if condition.key in matching.unknown_keys:
            raise _doubt(f"no texture has the key {condition.key!r}")
        for value in () if condition.operator is Operator.PRESENT else condition.values:
            alone = replace(condition, values=(value,), negate=False)
            if not (passing(table, (alone,)) & table.current).any():
                raise _doubt(f"no texture has the {condition.key or 'id'} {value[:80]!r}")
        if condition.operator is Operator.EQUALS:
            _check_no_other_spelling(matching, condition)


def _check_no_other_spelling(matching: Matching, excluding: Condition) -> None:
    """`kind!=wood` does not spare "Wood", nor `price!=5` a price of "5.00"."""
    spared = set(map(_meaning, excluding.values))
    column = matching.table.column(excluding.key)
    codes = np.unique(column.codes[np.isin(column.versions, matching.versions)])
    for value in map(column.value, codes.tolist()):
        if _meaning(value) in spared:
            raise _doubt(f"the {excluding.key} {value[:80]!r} is spelled otherwise, and so matches")


def _meaning(value: str) -> str | float:
    number = number_in(value)
    return value.strip().casefold() if number is None else number


def _doubt(reason: str) -> FailedPrecondition:
    message = f"nothing was changed, as {reason}: correct the filter, or force it"
    return FailedPrecondition(message, Choice("force"))


def _change(matching: Matching, decide: Decide, dry_run: bool) -> Changes:
    def if_matching(stored: StoredTexture | None) -> Decision:
        if stored and matches(stored.row.id, stored.row.metadata, matching.where):
            return decide(stored)
        return Outcome.UNCHANGED, None

    edits = (Edit(id, if_matching) for id in matching.ids())
    return Changes.of(_results(matching.collection, edits, dry_run), matching.unknown_keys)


def update_each(collection: Collection, updates: Iterable[TextureUpdate], dry_run: bool) -> Changes:
    """Any number of them, each to another texture."""
    edits = (Edit(update.id, partial(decide_update, collection, update)) for update in updates)
    return Changes.of(_results(collection, edits, dry_run))


def _results(collection: Collection, edits: Iterator[Edit], dry_run: bool) -> Iterator[ItemResult]:
    while batch := list(islice(edits, MAX_BATCH)):
        yield from commit(collection, batch, dry_run=dry_run)
