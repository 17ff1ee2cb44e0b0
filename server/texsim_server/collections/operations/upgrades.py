"""Extracting a collection's features again, after a new version of texsim has changed them."""

import threading
import time

from texsim.errors import Unavailable
from texsim_server.collections.collection import Collection
from texsim_server.collections.operations.runner import UPGRADE, Operations
from texsim_server.collections.operations.updates import Update
from texsim_server.serving.admission import current_call, is_draining, long_wait
from texsim_server.serving.cancellation import POLL_SECONDS, checkpoint


class Upgrades:
    """One operation does it, so that there is progress to show and no replica repeats the work.

    If that fails or is cancelled, the first search by each feature extracts what is left.
    """

    def __init__(self, operations: Operations) -> None:
        self._operations = operations
        self._started: dict[str, str] = {}  # the operation's name, by scope
        self._starting = threading.Lock()

    def start(self, collection: Collection) -> str:
        """Once a process, unless it is under way already. Gives the operation's name."""
        with self._starting:
            if collection.scope not in self._started:
                self._started[collection.scope] = self._join_or_submit(collection)
            return self._started[collection.scope]

    def _join_or_submit(self, collection: Collection) -> str:
        for job in self._operations.jobs.all():
            if job.scope == collection.scope and job.is_running and job.operation.kind == UPGRADE:
                return job.operation.name
        return self._operations.submit(collection, Update(), UPGRADE).name

    def wait(self, collection: Collection) -> None:
        """Only a call waits. An operation would be waiting for one that is queued behind it."""
        if current_call.get() is None:
            return
        name = self.start(collection)
        with long_wait():
            while (job := self._operations.jobs.find(name)) and job.is_running:
                checkpoint()
                if is_draining():
                    raise Unavailable("the server is stopping: try again")
                time.sleep(POLL_SECONDS)
