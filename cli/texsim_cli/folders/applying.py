"""Carry out a plan. A texture that others have changed since it was made is left alone."""

from collections.abc import Sequence

from texsim_cli.folders.planning import Action, Plan, Step
from texsim_cli.output import ShowProgress
from texsim_client import Client, Item, ItemResult, Outcome, Precondition, TextureUpdate

_SENT = (Action.CREATED, Action.REPLACED)


def apply_plan(client: Client, plan: Plan, show: ShowProgress) -> None:
    """A step that fails is marked so. Deletions come last, so an interruption loses nothing."""
    updates = [
        step
        for step in plan.moves + plan.steps
        if step.action not in _SENT and (step.source or step.metadata)
    ]
    for step, result in zip(updates, client.update_textures(map(_update, updates)), strict=True):
        _record(step, result)
    _send(client, [step for step in plan.steps if step.action in _SENT], show)
    _remove_keys(client, [step for step in plan.steps if step.remove and not step.error])
    _prune(client, [step for step in plan.steps if step.action is Action.DELETED])


def _update(step: Step) -> TextureUpdate:
    return TextureUpdate(
        step.via or step.old_id or step.id,
        step.metadata,
        source=step.source,
        new_id=step.id if step.old_id else None,
        precondition=Precondition(digest=step.digest),
    )


def _send(client: Client, steps: Sequence[Step], show: ShowProgress) -> None:
    answered = enumerate(steps, 1)

    def note(result: ItemResult) -> None:
        done, step = next(answered)
        _record(step, result)
        show("ingesting", done, len(steps))

    show("ingesting", 0, len(steps))
    client.ingest(map(_item, steps), note)


def _item(step: Step) -> Item:
    return Item(
        step.id,
        step.file.path if step.file else None,
        step.metadata,
        source=step.source,
        precondition=Precondition(absent=step.digest is None, digest=step.digest),
        merge_metadata=not step.drops_metadata,
    )


def _remove_keys(client: Client, steps: Sequence[Step]) -> None:
    updates = (TextureUpdate(step.id, remove=step.remove) for step in steps)
    for step, result in zip(steps, client.update_textures(updates), strict=True):
        _record(step, result)


def _prune(client: Client, steps: Sequence[Step]) -> None:
    """Sending can take hours, in which time another writer may have taken one of these ids."""
    stored = client.find_textures(step.id for step in steps)
    due = []
    for step in steps:
        if step.id in stored and stored[step.id].digest != step.digest:
            step.action = Action.UNCHANGED
        elif step.id in stored:
            due.append(step)
    for step, result in zip(due, client.delete_textures(step.id for step in due), strict=True):
        _record(step, result)


def _record(step: Step, result: ItemResult) -> None:
    if result.outcome is Outcome.FAILED:
        step.action, step.error = Action.FAILED, result.error
