"""The parts of a backup -> collections, which stay drafts until the whole file is checked."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace

from pydantic import TypeAdapter, ValidationError

from texsim.errors import (
    AlreadyExists,
    FailedPrecondition,
    InvalidArgument,
    NotFound,
    TexsimError,
)
from texsim.v1.collections import SuppliedFeature
from texsim.v1.textures import as_vector
from texsim_features import FeatureError, SparseVector, head
from texsim_server.backups.file import END, FORMAT_VERSION, Part, Texture, damaged
from texsim_server.collections.collection import Collection
from texsim_server.collections.config import Config, FeatureEntry, supplied_entry
from texsim_server.collections.features import StoredFeature
from texsim_server.collections.operations.jobs import Job
from texsim_server.collections.registry import check_size
from texsim_server.collections.writing.writes import new_revision, source_file
from texsim_server.service import Service
from texsim_server.serving import limits
from texsim_server.serving.cancellation import checkpoint
from texsim_server.stores.protocol import CONTENT_BITS, NO_VECTOR, Row, Store, Write, id_hash
from texsim_server.stores.vectors import unpack

STEP = 128
_IDENTITY = re.compile(r"[0-9a-f]{16}")  # it names the folder of an index


@dataclass
class _Draft:
    scope: str
    config: Config | None = None
    jobs: list[Job] = field(default_factory=list)
    keys: set[int] = field(default_factory=set)


def restore(service: Service, parts: Iterator[Part], only: Sequence[str]) -> dict[str, int]:
    """Gives the number of textures in each restored collection."""
    registry = service.collections
    names = _chosen(next(parts, END), only)
    if taken := [name for name in names if registry.configs.find(name)]:
        raise AlreadyExists(
            f"a restore never overwrites, and this server already has: {', '.join(taken)}. "
            "Delete those, or restore the others one by one"
        )
    with ExitStack() as stack:
        drafts = {name: _Draft(stack.enter_context(registry.draft())) for name in names}
        for part in parts:
            checkpoint()
            if draft := drafts.get(part.collection):
                registry.keep_draft(draft.scope)
                _write(service.store, draft, part)
        configs = [draft.config for draft in drafts.values() if draft.config]
        for config in configs:
            _check_contents(registry.unlisted(config), list(drafts[config.name].keys))
        checkpoint()
        for config in configs:
            registry.list_draft(config)
            for job in drafts[config.name].jobs:
                with suppress(AlreadyExists):
                    service.operations.jobs.create(job.operation.name, job)
    for config in configs:
        collection = registry.get(config.name)
        collection.snapshot([each for each in collection.features() if not each.is_outdated])
    return {config.name: service.store.count(config.scope) for config in configs}


def _chosen(first: Part, only: Sequence[str]) -> list[str]:
    if first.format > FORMAT_VERSION:
        raise FailedPrecondition(
            f"the backup has format {first.format}, from a newer texsim; this one reads format "
            f"{FORMAT_VERSION}: upgrade texsim"
        )
    if first.format < 1:
        raise damaged("it names no format")
    for name in first.collections:
        limits.check_name(name, "collection")
    for name in set(only) - set(first.collections):
        has = ", ".join(first.collections)
        raise NotFound(f"the backup has no collection {name!r}, only: {has}")
    return sorted(set(only or first.collections))


def _write(store: Store, draft: _Draft, part: Part) -> None:
    scope = draft.scope
    if part.textures:
        writes = [_write_of(texture) for texture in part.textures]
        expected = len(draft.keys) + len(writes)
        draft.keys.update(texture.key for texture in part.textures)
        is_distinct = len(draft.keys) == expected and len({w.id for w in writes}) == len(writes)
        if not is_distinct or not all(store.write(scope, writes)):
            raise damaged("a texture is in it twice")
    for record in part.records:
        if record.value is None:
            store.delete_record(scope, record.kind, record.name)
        else:
            store.put_record(scope, record.kind, record.name, record.value)
    if part.config is not None:
        try:
            config = TypeAdapter(Config).validate_json(part.config)
            jobs = list(map(TypeAdapter(Job).validate_json, part.operations))
        except ValidationError as error:
            raise damaged(f"the settings of {part.collection!r} cannot be read") from error
        _check_config(config)
        draft.config = replace(config, name=part.collection, scope=scope)
        draft.jobs = [replace(job, scope=scope) for job in jobs if not job.is_running]


def _write_of(texture: Texture) -> Write:
    limits.check_id(texture.id)
    limits.check_metadata(texture.metadata)
    if texture.key >> CONTENT_BITS != id_hash(texture.id):
        raise damaged(f"the key of {texture.id!r} is not its own")
    original = texture.original
    digest = "" if original is None else hashlib.sha256(original).hexdigest()
    size, source = len(original or b""), source_file(texture.source)
    row = Row(texture.key, texture.id, digest, size, texture.metadata, source, new_revision())
    return Write(None, row, texture.vectors, original)


def _check_config(config: Config) -> None:
    check_size(config.size)
    limits.check_count(config.features, "features", limits.MAX_FEATURES)
    names = {entry.name for entry in config.features}
    identities = {entry.identity for entry in config.features}
    if not 0 < len(names) == len(identities) == len(config.features):
        raise damaged("a collection has no feature, or has one twice")
    for entry in (*config.features, *config.kept_for_undo):
        _check_entry(entry)
    for entry in config.features:
        if entry.head and not set(entry.head.inputs) <= set(config.features):
            raise damaged(f"{entry.name[:80]!r} is computed from a feature that is not there")
    try:
        config.weights("")
    except (FeatureError, TexsimError) as error:
        raise damaged(f"the ranker of {config.name!r} is not valid: {error}") from error


def _check_entry(entry: FeatureEntry) -> None:
    if not _IDENTITY.fullmatch(entry.identity) or entry.supplied_as not in ("", entry.identity):
        raise damaged(f"the identity of {entry.name[:80]!r} is not a digest")
    if entry.supplied_as:
        supplied_entry(SuppliedFeature(entry.name, entry.metric, entry.length, entry.sparse))


def _check_contents(collection: Collection, keys: list[int]) -> None:
    """Kernels trust the vectors in the store, so these pass the checks that a client's do."""
    store, scope = collection.store, collection.scope
    for feature in collection.features():
        identity = _identity_of(feature)
        for start in range(0, len(keys), STEP):
            checkpoint()
            for content in store.vectors(scope, identity, keys[start : start + STEP]).values():
                if content != NO_VECTOR:
                    _check_vector(feature, content)
    store.keep_vectors(scope, [entry.identity for entry in collection.config.features])


def _identity_of(feature: StoredFeature) -> str:
    try:
        if feature.extractor and feature.extractor.metric != feature.metric:
            raise damaged(f"{feature.name} has the wrong metric")
        if feature.head_model is not None:
            head.length(feature.head_model)
        return feature.identity
    except (FeatureError, TexsimError):
        raise
    except Exception as error:  # numpy and zipfile raise many kinds
        raise damaged(f"the model of {feature.name} cannot be read") from error


def _check_vector(feature: StoredFeature, content: bytes) -> None:
    try:
        stored = unpack(content)
        accepted = feature.accept(as_vector(stored))
    except (ValueError, InvalidArgument) as error:
        raise damaged(f"a vector of {feature.name} is not valid: {error}") from error
    if isinstance(stored, SparseVector) != isinstance(accepted, SparseVector):
        raise damaged(f"a vector of {feature.name} has the wrong form")
