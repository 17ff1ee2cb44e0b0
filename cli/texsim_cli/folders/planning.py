"""What an ingest will do to each texture. Planning changes nothing."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto

from texsim.errors import Failure
from texsim.v1.textures import Metadata, Source
from texsim_cli.folders.comparing import Comparison, is_on_disk
from texsim_cli.folders.labelling import Labels, labelled
from texsim_cli.folders.renames import find_renames
from texsim_cli.folders.walking import File, Survey
from texsim_cli.materials import Member, find_materials
from texsim_client import Client, NotFound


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
    drops_metadata: bool = False
    error: Failure | None = None


@dataclass(frozen=True)
class Policy:
    labels: Labels
    replace: bool = False
    prune: bool = False


@dataclass
class Plan:
    found: Survey
    steps: list[Step]
    materials: dict[str, Member]  # by id
    gone: list[str] = field(default_factory=list)  # their files are gone, but they stay
    out_of_reach: list[str] = field(default_factory=list)  # their folder is empty or unreadable
    moves: list[Step] = field(default_factory=list)  # textures with no file, of a moved folder


def make_plan(client: Client | None, found: Survey, policy: Policy) -> Plan:
    """Without a client, the plan is for a new collection."""
    stored = {}
    with suppress(NotFound):
        stored = client.sources() if client else {}
    comparison = Comparison(found, stored)
    materials = find_materials({id: file.source.size for id, file in found.files.items()})
    plan = Plan(found, problem_steps(found), materials)

    changed = [file for file in found.files.values() if not comparison.is_same(file)]
    renames = find_renames(comparison, changed)
    for old_id, file in renames.items():
        digest = stored[old_id].digest
        plan.steps.append(Step(file.id, Action.RENAMED, file, old_id, digest, file.source))
    renamed = {file.id for file in renames.values()}
    plan.steps += [
        _step(f, comparison, policy) for f in found.files.values() if f.id not in renamed
    ]

    _plan_missing(plan, comparison, [id for id in comparison.missing if id not in renames], policy)
    _plan_metadata(plan.steps, client, materials, policy.labels)
    return plan


def problem_steps(found: Survey) -> list[Step]:
    return [
        Step(id, Action.FAILED, error=Failure("INVALID_ARGUMENT", problem))
        for id, problem in found.problems.items()
    ]


def _step(file: File, comparison: Comparison, policy: Policy) -> Step:
    if file.id not in comparison.stored:
        return Step(file.id, Action.CREATED, file, source=file.source)
    digest, source = comparison.stored[file.id]
    if comparison.is_same(file):
        step = Step(file.id, Action.UNCHANGED, file, digest=digest)
        if source != file.source:
            is_orphan = source is None or not is_on_disk(source)
            if is_orphan or policy.replace or comparison.owns(file):
                step.source = file.source
        return step

    step = Step(file.id, Action.REPLACED, file, digest=digest, source=file.source)
    if comparison.owns(file):
        return step
    if policy.replace:
        # Another folder's texture is another thing, which its metadata does not describe.
        step.drops_metadata = source is not None and not comparison.is_copy(file)
        return step
    origin = f"{source.folder}/{source.path}" if source else "a place that is not recorded"
    message = (
        f"{file.name} would overwrite a texture that came from {origin}: "
        "keep both with --prefix, or overwrite it with --replace"
    )
    return Step(file.id, Action.FAILED, error=Failure("ALREADY_EXISTS", message))


def _plan_missing(plan: Plan, comparison: Comparison, ids: list[str], policy: Policy) -> None:
    out_of_reach = comparison.out_of_reach(ids)
    for id in ids:
        digest, source = comparison.stored[id].digest, comparison.sources[id]
        if policy.prune and id not in out_of_reach:
            plan.steps.append(Step(id, Action.DELETED, digest=digest))
            continue
        (plan.out_of_reach if id in out_of_reach else plan.gone).append(id)
        if new_folder := comparison.moved.get(source.folder):
            moved = replace(source, folder=new_folder)
            plan.moves.append(Step(id, Action.UNCHANGED, digest=digest, source=moved))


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
        step.metadata = {key: value for key, value in wanted.items() if stored.get(key) != value}
        if step.metadata and step.action is Action.UNCHANGED:
            step.action = Action.UPDATED
