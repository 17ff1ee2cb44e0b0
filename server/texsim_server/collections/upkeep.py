"""What a server does for its collections in the background."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from texsim.errors import TexsimError
from texsim_server.collections.collection import Collection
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
            visit_each(collections, _follow, "follow a collection")

    thread = Background("polling", run)
    thread.start()
    return thread


def _follow(collection: Collection) -> None:
    collection.snapshot([feature for feature in collection.features() if not feature.is_outdated])


def visit_each(
    collections: CollectionRegistry, visit: Callable[[Collection], None], task: str
) -> None:
    """One broken collection must not keep the others from their turn."""
    names: set[str] = set()
    with _surviving(task):
        names = collections.known_names()
    for name in names:
        with _surviving(task, collection=name):
            visit(collections.get(name))


@contextmanager
def _surviving(task: str, **details: str) -> Iterator[None]:
    try:
        yield
    except TexsimError:
        pass  # a collection has been deleted, or the store is down, which searches report
    except Exception:
        log.exception("cannot %s", task, extra=details)
