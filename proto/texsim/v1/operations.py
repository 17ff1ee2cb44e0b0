"""The messages of operations.proto, which documents each field."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum, auto

from texsim.errors import Failure


@dataclass(frozen=True)
class Training:
    feature: str
    textures: int
    replaced: bool
    measure: str = ""
    before: float | None = None
    after: float | None = None
    truth: str = ""
    ranker: str = ""


class State(StrEnum):
    RUNNING = auto()
    SUCCEEDED = auto()
    FAILED = auto()
    CANCELLED = auto()


@dataclass(frozen=True)
class Operation:
    name: str
    collection: str
    kind: str
    state: State
    create_time: datetime
    stage: str = "waiting"
    completed: int = 0
    total: int = 0
    error: Failure | None = None
    training: Training | None = None
    unreadable: int = 0


@dataclass(frozen=True)
class OperationPage:
    operations: Sequence[Operation]
    next_page_token: str
