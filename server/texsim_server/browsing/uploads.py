"""One uploaded file -> one texture, replacing nothing unasked."""

import hashlib
import secrets
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from texsim.errors import AlreadyExists
from texsim.v1.textures import Image, IngestItem, IngestRequest, ItemResult
from texsim_server.api.textures import TexturesApi
from texsim_server.collections.collection import Collection
from texsim_server.serving import limits
from texsim_server.serving.cancellation import POLL_SECONDS, checkpoint
from texsim_server.stores.protocol import Store, id_hash

LEASE_SECONDS = 120


def upload(
    textures: TexturesApi,
    found: Collection,
    id: str,
    content: bytes,
    metadata: Mapping[str, str],
    replace: bool,
) -> ItemResult:
    """`metadata` is added to what the texture has already."""
    limits.check_id(id)
    with _turn(found.store, id):
        if stored := found.store.rows_by_id(found.scope, [id]).get(id):
            if not replace and stored.digest != hashlib.sha256(content).hexdigest():
                raise AlreadyExists(f"a different image is already stored as {id!r}")
            metadata = {**stored.metadata, **metadata}
        request = IngestRequest(found.name, [IngestItem(id, Image(content), metadata)])
        (response,) = textures.ingest(iter([request]))
    (result,) = response.results
    if result.error:
        raise result.error.exception()
    return result


@contextmanager
def _turn(store: Store, id: str) -> Iterator[None]:
    """One upload of an id at a time, on all replicas, so that the second sees the first."""
    lease, holder = f"uploads/{id_hash(id)}", secrets.token_hex(8)
    while not store.lease(lease, holder, LEASE_SECONDS):
        checkpoint()
        time.sleep(POLL_SECONDS)
    try:
        yield
    finally:
        store.lease(lease, holder, 0)
