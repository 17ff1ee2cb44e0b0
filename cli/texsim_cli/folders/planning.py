"""What an ingest will do to each texture. Planning changes nothing."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from texsim.errors import Failure
from texsim.v1.textures import Metadata, Source
from texsim_cli.folders.comparing import Comparison
from texsim_cli.folders.labelling import Labels, labelled
from texsim_cli.folders.places import full_name, is_on_disk
from texsim_cli.folders.renames import find_renames
from texsim_cli.folders.walking import UNKNOWN_TIME, File, Survey
from texsim_cli.materials import Member, find_materials
from texsim_client import Client, NotFound

if TYPE_CHECKING:
    from texsim_server.library.catalogues import Matched


class Action(StrEnum):
    CREATED = auto()
    REPLACED = auto()
    RENAMED = auto()
    UPDATED = auto()  # only the metadata
    UNCHANGED = auto()
    DELETED = auto()
    FAILED = auto()


@dataclass(slots=True)
class Step:
    id: str
    action: Action
    file: File | None = None
    old_id: str | None = None  # of a renamed texture
    digest: str | None = None  # what the stored texture must still have when the step is taken
    source: Source | None = None  # to record, if the stored one is out of date
    metadata: Metadata = field(default_factory=dict)  # to set
    remove: Sequence[str] = ()  # keys
    drops_metadata: bool = False
    error: Failure | None = None
    via: str | None = None  # the id that a renamed texture has meanwhile


@dataclass(frozen=True)
class Policy:
    labels: Labels
    replace: bool = False
    prune: bool = False
    catalogue: "Matched | None" = None  # that the labels come from


@dataclass
class Plan:
    found: Survey
    steps: list[Step]
    materials: dict[str, Member]  # by id
    catalogue: "Matched | None"
    gone: list[str] = field(default_factory=list)  # their files are gone, but they stay
    out_of_reach: list[str] = field(default_factory=list)  # their files may still exist
    moves: list[Step] = field(default_factory=list)  # bookkeeping, which is done first


def make_plan(client: Client | None, found: Survey, policy: Policy) -> Plan:
    """Without a client, the plan is for a new collection."""
    stored = {}
    with suppress(NotFound):
        stored = client.sources() if client else {}
    comparison = Comparison(found, stored)
    materials = find_materials({id: file.source.size for id, file in found.files.items()})
    plan = Plan(found, problem_steps(found), materials, policy.catalogue)

    changed = [file for file in found.files.values() if not comparison.is_same(file)]
    renames, detours = _rename_steps(comparison, changed)
    plan.steps += renames
    vacated, filled = {step.old_id for step in renames}, {step.id for step in renames}
    changed_ids = {file.id for file in changed}
    for file in found.files.values():
        if file.id in filled:
            continue
        if file.id not in stored or file.id in vacated:
            plan.steps.append(Step(file.id, Action.CREATED, file, source=file.source))
        elif file.id in changed_ids:
            plan.steps.append(_step_for_changed(file, comparison, policy))
        else:
            plan.steps.append(_step_for_same(file, comparison, policy))

    _plan_missing(plan, comparison, changed, policy.prune)
    plan.moves = detours + _folder_moves(comparison, plan.steps)
    _plan_metadata(plan.steps, client, materials, policy.labels)
    return plan


def problem_steps(found: Survey) -> list[Step]:
    return [
        Step(id, Action.FAILED, error=Failure("INVALID_ARGUMENT", problem))
        for id, problem in found.problems.items()
    ]


def _rename_steps(comparison: Comparison, changed: Sequence[File]) -> tuple[list[Step], list[Step]]:
    """The renames, and the detours that let textures trade ids."""
    steps: dict[str, Step] = {}
    detours = []
    for id, file in find_renames(comparison, changed):
        if file is None:
            steps[id] = _set_aside(id, comparison)
            continue
        step = Step(file.id, Action.RENAMED, file, id, comparison.stored[id].digest, file.source)
        if detour := steps.pop(id, None):
            detours.append(detour)
            step.via = detour.id
        steps[id] = step
    return list(steps.values()), detours


def _set_aside(id: str, comparison: Comparison) -> Step:
    """Its source names no file, so that a later run finds its image or says that it has gone."""
    digest, source = comparison.stored[id].digest, comparison.sources[id]
    mark, path = f"~{digest[:8]}", PurePosixPath(source.path)
    nowhere = str(path.with_stem(path.stem + mark))
    source = Source(comparison.folder_of(id) or "", nowhere, source.size, UNKNOWN_TIME)
    return Step(id + mark, Action.RENAMED, old_id=id, digest=digest, source=source)


def _plan_missing(plan: Plan, comparison: Comparison, changed: Sequence[File], prune: bool) -> None:
    renames = [step for step in plan.steps if step.old_id]
    renamed = {step.old_id for step in renames}
    missing = [id for id in comparison.missing if id not in renamed]
    failed = {step.id for step in plan.steps if step.error}
    failing = [file for file in changed if file.id in failed or not os.access(file.name, os.R_OK)]
    kept = comparison.out_of_reach(missing)
    kept |= comparison.perhaps_renamed(missing, failing + plan.found.refused)
    plan.out_of_reach = sorted(kept)

    gone: dict[str, str | None]
    gone = {id: comparison.stored[id].digest for id in missing if id not in kept}
    gone |= {step.id: step.digest for step in renames if not step.file}
    if prune:
        plan.steps += [Step(id, Action.DELETED, digest=digest) for id, digest in gone.items()]
    else:
        plan.gone = list(gone)


def _step_for_same(file: File, comparison: Comparison, policy: Policy) -> Step:
    digest, source = comparison.stored[file.id]
    step = Step(file.id, Action.UNCHANGED, file, digest=digest)
    if source != file.source:
        is_orphan = source is None or not is_on_disk(source)
        if is_orphan or policy.replace or comparison.owns(file):
            step.source = file.source
    return step


def _step_for_changed(file: File, comparison: Comparison, policy: Policy) -> Step:
    digest, source = comparison.stored[file.id]
    step = Step(file.id, Action.REPLACED, file, digest=digest, source=file.source)
    if comparison.owns(file):
        return step
    if policy.replace:
        # Another folder's texture is another thing, which its metadata does not describe.
        step.drops_metadata = source is not None and not comparison.is_copy(file)
        return step
    origin = full_name(source) if source else "a place that is not recorded"
    message = (
        f"{file.name} would overwrite a texture that came from {origin}: "
        "keep both with --prefix, or overwrite it with --replace"
    )
    return Step(file.id, Action.FAILED, error=Failure("ALREADY_EXISTS", message))


def _folder_moves(comparison: Comparison, steps: Sequence[Step]) -> list[Step]:
    """A moved folder is known by its unchanged files only once, so all the rest follow it."""
    recorded = {step.id for step in steps if step.source and step.action is not Action.REPLACED}
    recorded |= {step.old_id for step in steps if step.old_id}
    moves = []
    for id, source in comparison.sources.items():
        if source.folder in comparison.moved and id not in recorded:
            moved = replace(source, folder=comparison.moved[source.folder])
            digest = comparison.stored[id].digest
            moves.append(Step(id, Action.UNCHANGED, digest=digest, source=moved))
    return moves


def _plan_metadata(
    steps: Sequence[Step], client: Client | None, materials: dict[str, Member], labels: Labels
) -> None:
    """Stored metadata is fetched only for the files that bring some of their own."""
    bringing = []
    for step in steps:
        if step.file and (
            (asked := labels(step.file)) or step.file.metadata or step.id in materials
        ):
            bringing.append((step, step.file, asked))
    keeping = [s for s, _, _ in bringing if s.digest is not None and not s.drops_metadata]
    textures = client.find_textures(s.old_id or s.id for s in keeping) if client else {}
    for step, file, asked in bringing:
        texture = textures.get(step.old_id or step.id)
        stored = texture.metadata if texture else {}
        wanted = labelled(file, stored, asked, materials.get(step.id), step.old_id)
        changed = {key: value for key, value in wanted.items() if stored.get(key, ()) != value}
        step.metadata = {key: value for key, value in changed.items() if value != ()}
        step.remove = [key for key in changed if key not in step.metadata]
        if changed and step.action is Action.UNCHANGED:
            step.action = Action.UPDATED
