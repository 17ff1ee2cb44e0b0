"""Swapping in what a training made, and swapping it out again."""

from dataclasses import dataclass, replace

from texsim.errors import FailedPrecondition
from texsim_server.collections.collection import Collection
from texsim_server.collections.config import Config, LastTraining, TrainingReport
from texsim_server.collections.following.follower import Progress
from texsim_server.collections.operations.updates import Update, apply_update


@dataclass(frozen=True)
class Undo:
    training: str  # the name of its `LastTraining`


def swap_in(
    collection: Collection, name: str, update: Update, report: TrainingReport, progress: Progress
) -> TrainingReport:
    """The write that makes the update also records how to undo it."""

    def recorded(old: Config, new: Config) -> Config:
        names = {entry.name for entry in update.add}
        last = LastTraining(
            name,
            replace(report, ranker=new.default_ranker),
            added=tuple(entry for entry in new.features if entry.name in names),
            removed=tuple(e for e in old.features if e.name in names or e not in new.features),
            old_ranker=old.default_ranker,
        )
        return replace(new, last_training=last)

    apply_update(collection, update, progress, recorded)
    return replace(report, ranker=collection.config.default_ranker)


def plan_undo(collection: Collection) -> Undo:
    config = collection.config
    if config.last_training is None or not config.can_undo:
        raise FailedPrecondition(f"collection {collection.name!r} has no training to undo")
    return Undo(config.last_training.name)


def undo(collection: Collection, request: Undo, progress: Progress) -> int:
    """Safe to run twice. Gives the number of textures that had no readable image."""
    config = collection.config
    last = config.last_training
    if last is None or last.name != request.training:
        raise FailedPrecondition("the collection changed before the training could be undone")
    if not config.can_undo:
        return 0
    if config.default_ranker == last.report.ranker:
        update = Update(last.removed, tuple(entry.name for entry in last.added), last.old_ranker)
    else:  # a ranker chosen since then stays, and may need a feature that the training added
        update = Update(last.removed, tuple(entry.name for entry in last.added if entry.model))
    undone = replace(last, added=(), removed=())
    return apply_update(
        collection, update, progress, lambda _, new: replace(new, last_training=undone)
    )
