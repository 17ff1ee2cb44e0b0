"""An operation, as stored."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, Literal

from texsim.errors import Failure
from texsim.v1 import operations as api
from texsim_server.collections.config import TrainingReport
from texsim_server.collections.operations.training import Train
from texsim_server.collections.operations.undoing import Undo
from texsim_server.collections.operations.updates import Update


@dataclass(frozen=True)
class JobError:
    code: str
    message: str


@dataclass(frozen=True)
class JobStatus:
    name: str
    collection: str
    kind: str
    state: Literal["running", "succeeded", "failed", "cancelled"]
    create_time: datetime
    stage: str = "waiting"
    completed: int = 0
    total: int = 0
    error: JobError | None = None
    training: TrainingReport | None = None
    unreadable: int = 0


@dataclass(frozen=True)
class Job:
    operation: JobStatus
    scope: str
    work: Train | Undo | Update
    cancelled: bool = False
    attempts: int = 0  # starts that ended with the process, so that a fatal job cannot loop

    @property
    def is_running(self) -> bool:
        return self.operation.state == "running"

    def describe(self) -> api.Operation:
        status = self.operation
        converted: dict[str, Any] = {
            "state": api.State(status.state),
            "error": status.error and Failure(**asdict(status.error)),
            "training": status.training and api.Training(**asdict(status.training)),
        }
        return api.Operation(**vars(status) | converted)
