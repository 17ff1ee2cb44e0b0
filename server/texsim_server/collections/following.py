"""Keeps a replica's indexes close behind what other replicas write, so that no search waits."""

import logging
from contextlib import suppress

from texsim.errors import TexsimError
from texsim_server.collections.directory import Directory
from texsim_server.serving.background import Background

POLL_SECONDS = 1.0

log = logging.getLogger(__name__)


class Follower:
    def __init__(self, collections: Directory) -> None:
        self._collections = collections
        self._thread = Background("following", self._run)
        self._thread.start()

    def close(self) -> None:
        self._thread.close()

    def _run(self) -> None:
        while not self._thread.stopping.wait(POLL_SECONDS):
            with suppress(TexsimError):
                for name in self._collections.known_names():
                    self._follow(name)

    def _follow(self, name: str) -> None:
        try:
            for space in self._collections.get(name).spaces():
                space.index()
        except TexsimError:
            pass  # the next search of this collection reports it
        except Exception:
            log.exception("cannot follow a collection", extra={"collection": name})
