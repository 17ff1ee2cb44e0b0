"""A collection that is being written to -> the parts of a backup.

No store offers a snapshot. Each texture is read whole, as one version; the settings come last, so
that they are never older than the vectors. A restore extracts any vector that they then lack.
"""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import count

from pydantic import TypeAdapter

from texsim.v1.textures import Source
from texsim_server.backups.file import END, FORMAT_VERSION, Part, Record, Texture
from texsim_server.collections.config import Config
from texsim_server.collections.operations.jobs import Job
from texsim_server.service import Service
from texsim_server.serving.admission import reserve
from texsim_server.serving.cancellation import checkpoint
from texsim_server.stores.protocol import Row, Store, StoredTexture

PART_BYTES = 4 * 2**20
PAGE = 1000
PASSES = 3


def parts_of(service: Service, configs: Sequence[Config]) -> Iterator[Part]:
    yield Part(FORMAT_VERSION, [config.name for config in configs])
    for config in configs:
        yield from _texture_parts(service.store, config)
        yield from _record_parts(service, config)
    yield END


def _texture_parts(store: Store, config: Config) -> Iterator[Part]:
    identities = [entry.identity for entry in config.features]
    vector_bytes = PART_BYTES // 4  # of one texture: a guess until some are read
    for rows in _pages(store, config.scope):
        while rows:
            checkpoint()
            fitting = _fitting(rows, vector_bytes)
            chosen, rows = rows[:fitting], rows[fitting:]
            reserve(sum(row.byte_count for row in chosen), wait=True)
            found = store.read(config.scope, [row.id for row in chosen], identities, originals=True)
            if textures := list(map(_texture_of, found.values())):
                vector_bytes = max(sum(map(len, each.vectors.values())) for each in textures)
                yield Part(collection=config.name, textures=textures)


def _pages(store: Store, scope: str) -> Iterator[list[Row]]:
    """Each id once. A texture may be renamed to an id already passed, so the list is read again."""
    seen: set[str] = set()
    for _ in range(PASSES):
        after, cursor = "", store.cursor(scope)
        while rows := store.list_rows(scope, after, PAGE):
            checkpoint()
            after = rows[-1].id
            yield [row for row in rows if row.id not in seen]
            seen.update(row.id for row in rows)
        if store.cursor(scope) == cursor:
            return


def _fitting(rows: Sequence[Row], vector_bytes: int) -> int:
    """How many of the first rows go in one part."""
    size = 0
    for place, row in enumerate(rows):
        size += row.byte_count + vector_bytes
        if place and size > PART_BYTES:
            return place
    return len(rows)


def _texture_of(stored: StoredTexture) -> Texture:
    row = stored.row
    source = row.source and Source(*row.source)
    return Texture(row.key, row.id, row.metadata, stored.original, stored.vectors, source)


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
        if (is_settled or passes >= PASSES) and configs.find(first.name) == config:
            break
    assert config is not None
    dump = TypeAdapter(Job).dump_json
    operations = [
        dump(job)
        for job in service.operations.jobs.all()
        if job.scope == config.scope and not job.is_running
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
