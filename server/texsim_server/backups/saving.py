"""A collection that is being written to -> the parts of a backup.

No store offers a snapshot. Each texture is read whole, as one version; the settings come last, so
that they are never older than the vectors. A restore extracts any vector that they then lack.
"""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import count

from pydantic import TypeAdapter

from texsim.v1.operations import State
from texsim_server.backups.file import END, FORMAT_VERSION, Part, Record, Texture
from texsim_server.collections.config import Config
from texsim_server.collections.operations import Job
from texsim_server.service import Service
from texsim_server.serving.admission import reserve
from texsim_server.serving.cancellation import checkpoint
from texsim_server.stores.protocol import Row, Store

PART_BYTES = 4 * 2**20
PAGE = 1000
RECORD_PASSES = 3


def parts_of(service: Service, configs: Sequence[Config]) -> Iterator[Part]:
    yield Part(FORMAT_VERSION, [config.name for config in configs])
    for config in configs:
        yield from _texture_parts(service.store, config)
        yield from _record_parts(service, config)
    yield END


def _texture_parts(store: Store, config: Config) -> Iterator[Part]:
    after, vector_bytes = "", PART_BYTES // 4  # of one texture: a guess until some are read
    while rows := store.list_rows(config.scope, after, PAGE):
        after = rows[-1].id
        while rows:
            fitting = _fitting(rows, vector_bytes)
            ids, rows = [row.id for row in rows[:fitting]], rows[fitting:]
            if textures := _whole_textures(store, config, ids):
                vector_bytes = max(sum(map(len, each.vectors.values())) for each in textures)
                yield Part(collection=config.name, textures=textures)


def _fitting(rows: Sequence[Row], vector_bytes: int) -> int:
    """How many of the first rows go in one part."""
    size = 0
    for place, row in enumerate(rows):
        size += row.byte_count + vector_bytes
        if place and size > PART_BYTES:
            return place
    return len(rows)


def _whole_textures(store: Store, config: Config, ids: Sequence[str]) -> list[Texture]:
    """Those that exist. One that is replaced while it is read is read again."""
    scope, textures = config.scope, []
    while ids:
        checkpoint()
        before = store.cursor(scope)
        rows = store.rows_by_id(scope, ids).values()
        keys = [row.key for row in rows]
        reserve(sum(row.byte_count for row in rows), wait=True)
        vectors = {e.identity: store.vectors(scope, e.identity, keys) for e in config.features}
        originals = {row.key: store.original(scope, row.key) for row in rows if row.digest}
        remaining, changes = store.rows_by_key(scope, keys), store.changes(scope, before)
        ids = []
        for row in rows:
            if changes is None or row.key in changes.present or row.key not in remaining:
                ids.append(row.id)
                continue
            own = {name: held[row.key] for name, held in vectors.items() if row.key in held}
            textures.append(Texture(row.key, row.id, row.metadata, originals.get(row.key), own))
    return textures


def _record_parts(service: Service, first: Config) -> Iterator[Part]:
    """Records name one another, so they are read again until a pass finds no change."""
    configs = service.collections.configs
    sent: dict[tuple[str, str], bytes] = {}
    for passes in count(1):
        config = configs.find(first.name)
        if config is None or config.scope != first.scope:
            return
        is_settled = True
        for record in _changed_records(service.store, config.scope, sent):
            is_settled = False
            yield Part(collection=config.name, records=[record])
        if (is_settled or passes >= RECORD_PASSES) and configs.find(first.name) == config:
            break
    assert config is not None
    dump = TypeAdapter(Job).dump_json
    operations = [
        dump(job)
        for job in service.operations.jobs.all()
        if job.scope == config.scope and job.operation.state is not State.RUNNING
    ]
    settings = TypeAdapter(Config).dump_json(config)
    yield Part(collection=config.name, config=settings, operations=operations)


def _changed_records(
    store: Store, scope: str, sent: dict[tuple[str, str], bytes]
) -> Iterator[Record]:
    """`sent` holds the digests of the records given so far."""
    kinds = store.record_kinds(scope)
    listed = {(kind, name) for kind in kinds for name in store.record_names(scope, kind)}
    for kind, name in sorted(listed | sent.keys()):
        checkpoint()
        value = store.record(scope, kind, name)
        digest = b"" if value is None else hashlib.sha256(value).digest()
        if sent.get((kind, name), b"") != digest:
            sent[kind, name] = digest
            yield Record(kind, name, value)
