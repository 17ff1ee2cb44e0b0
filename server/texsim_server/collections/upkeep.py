"""What a server does for its collections in the background."""

import logging
from contextlib import suppress

from texsim.errors import TexsimError
from texsim_server.collections.registry import CollectionRegistry
from texsim_server.serving.background import Background

POLL_SECONDS = 1.0

log = logging.getLogger(__name__)


def start_tidying(collections: CollectionRegistry) -> Background:
    """Finish the deletions that were cut short. It can take minutes, so nothing waits for it."""

    def run() -> None:
        while not thread.stopping.is_set():
            if collections.needs_tidying:
                with suppress(TexsimError):  # the next start goes on with it
                    collections.tidy()
            thread.stopping.wait(POLL_SECONDS)

    thread = Background("tidying", run)
    thread.start()
    return thread


def start_polling(collections: CollectionRegistry) -> Background:
    """Keep close behind what other replicas write, so that no search has much to catch up on."""

    def run() -> None:
        while not thread.stopping.wait(POLL_SECONDS):
            with suppress(TexsimError):
                for name in collections.known_names():
                    _poll(collections, name)

    thread = Background("polling", run)
    thread.start()
    return thread


def _poll(collections: CollectionRegistry, name: str) -> None:
    try:
        collection = collections.get(name)
        collection.snapshot([f for f in collection.features() if not f.is_outdated])
    except TexsimError:
        pass  # the next search of this collection reports it
    except Exception:
        log.exception("cannot follow a collection", extra={"collection": name})
