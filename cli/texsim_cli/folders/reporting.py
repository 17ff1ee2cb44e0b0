"""Say what an ingest did, or would do."""

from collections import Counter
from collections.abc import Sequence

from texsim_cli import output
from texsim_cli.commands.catalogue import name_unmatched_rows, name_unmatched_textures
from texsim_cli.folders.planning import Action, Plan, Step
from texsim_cli.folders.selection import is_system_folder

KINDS_SHOWN = 5
IDS_SHOWN = 5
_VERBS = {
    Action.CREATED: "create",
    Action.REPLACED: "replace",
    Action.RENAMED: "rename",
    Action.UPDATED: "update",
    Action.DELETED: "delete",
}
_LISTED = (Action.REPLACED, Action.RENAMED, Action.DELETED)


def report(plan: Plan, collection: str, *, as_json: bool, is_dry_run: bool = False) -> None:
    tally = Counter(step.action for step in plan.steps)
    counts = {str(action): tally[action] for action in Action}
    if as_json:
        output.print_json({**counts, **_details(plan), "dry_run": is_dry_run})
    else:
        for step in plan.steps:
            if step.action in (_VERBS if is_dry_run else _LISTED):
                verb = f"would {_VERBS[step.action]}" if is_dry_run else step.action
                output.say(
                    f"{verb} {step.old_id} to {step.id}" if step.old_id else f"{verb} {step.id}"
                )
        parts = [f"{count:,} {action}" for action, count in counts.items() if count]
        if plan.found.skipped:
            parts.append(skipped_text(plan.found.skipped))
        title = f"{collection} (dry run, nothing changed)" if is_dry_run else collection
        output.say(f"{title}: {', '.join(parts) or 'no images'}")
        for note in _notes(plan):
            output.say(note)
    if matched := plan.catalogue:
        name_unmatched_rows(matched.unmatched_rows, len(matched.unmatched_rows))
        name_unmatched_textures(matched.unmatched_textures, len(matched.unmatched_textures))
    for step in plan.steps:
        if step.error:
            output.complain(f"error: {step.id}: {step.error.message}")


def skipped_text(kinds: Counter[str]) -> str:
    shown = dict(kinds.most_common(KINDS_SHOWN))
    shown |= {kind: count for kind, count in kinds.items() if is_system_folder(kind)}
    listed = ", ".join(f"{count:,} {kind}" for kind, count in shown.items())
    return f"{kinds.total():,} skipped ({listed}{', ...' if len(kinds) > len(shown) else ''})"


def _details(plan: Plan) -> dict[str, object]:
    of_catalogue = ("id_column", "unmatched_rows", "unmatched_textures") if plan.catalogue else ()
    return {
        **{name: getattr(plan.catalogue, name) for name in of_catalogue},
        "skipped": plan.found.skipped.total(),
        "skipped_kinds": plan.found.skipped,
        "gone": plan.gone,
        "out_of_reach": plan.out_of_reach,
        "materials": _material_count(plan),
        "results": list(map(_result, plan.steps)),
    }


def _result(step: Step) -> dict[str, object]:
    result: dict[str, object] = {"id": step.id, "outcome": step.action, "error": step.error}
    return result | {"old_id": step.old_id} if step.old_id else result


def _notes(plan: Plan) -> list[str]:
    notes = []
    if plan.gone:
        notes.append(
            f"gone from the folder, but still stored: {_some(plan.gone)}. Remove with --prune"
        )
    if plan.out_of_reach:
        notes.append(
            "kept, as the folder is empty, unreadable or unmounted, or a renamed file failed: "
            + _some(plan.out_of_reach)
        )
    if plan.materials:
        notes.append(
            f"{len(plan.materials):,} files are the maps of "
            f"{output.counted(_material_count(plan), 'PBR material')}: "
            "`texsim search --materials` finds each once, by its colour map"
        )
    return notes


def _material_count(plan: Plan) -> int:
    return len({member.material for member in plan.materials.values()})


def _some(ids: Sequence[str]) -> str:
    more = ", ..." if len(ids) > IDS_SHOWN else ""
    return f"{output.counted(len(ids), 'texture')} ({', '.join(ids[:IDS_SHOWN])}{more})"
