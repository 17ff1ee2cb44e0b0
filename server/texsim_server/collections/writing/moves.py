"""The records of renames: those under way, and those that ground truths must follow."""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from texsim.errors import NotFound
from texsim_server.collections.collection import Collection
from texsim_server.stores.records import Records

TRUTH = "ground truth"  # the kind of their records


@dataclass(frozen=True)
class Move:
    old_id: str
    new_id: str
    key: int  # with the revision, the state of the texture that is copied
    revision: int


def pending_moves(collection: Collection) -> Records[list[Move]]:
    return collection.records("pending rename", list[Move])


def _finished_moves(collection: Collection) -> Records[list[Move]]:
    return collection.records("rename", list[Move])


def end_moves(collection: Collection, name: str, made: list[Move]) -> None:
    """Two replicas may end the same ones, so each writes a record of its own."""
    if made and collection.store.record_names(collection.scope, TRUTH):
        _finished_moves(collection).put(name + secrets.token_hex(4), made)
    with suppress(NotFound):
        pending_moves(collection).delete(name)


def renamed_since(collection: Collection, since: str, ids: Sequence[str]) -> dict[str, str]:
    """Today's id for each of these, which were in use when `name_by_time` gave `since`.

    It leaves out a deleted texture whose id another of them has taken.
    """
    former = {id: id for id in ids}  # by today's id
    followed = set()
    for moves in _finished_moves(collection).all(after=since):
        for move in moves:
            if move.old_id in former and move not in followed:
                followed.add(move)  # it may be in two records
                former[move.new_id] = former.pop(move.old_id)
    return {old: new for new, old in former.items()}
