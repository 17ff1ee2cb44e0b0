"""The messages of experiments.proto, which documents each field."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from texsim.v1.quality import Group


@dataclass(frozen=True)
class Progress:
    participant: str
    done: int
    finished: bool


@dataclass(frozen=True)
class SavedTruth:
    name: str
    outdated: bool


@dataclass(frozen=True)
class Experiment:
    name: str
    kind: str
    created: datetime
    ids: Sequence[str]
    total: int
    participants: Sequence[Progress]
    missing_count: int
    truths: Sequence[SavedTruth]


@dataclass(frozen=True)
class Experiments:
    experiments: Sequence[Experiment]


@dataclass(frozen=True)
class Invitation:
    token: str = field(repr=False)


@dataclass(frozen=True)
class Trial:
    number: int
    pairs: Sequence[Group]
    chosen: int | None


@dataclass(frozen=True)
class Arrangement:
    groups: Sequence[Group]
    finished: bool
    revision: int


@dataclass(frozen=True)
class Sitting:
    participant: str
    kind: str
    ids: Sequence[str]
    trials: Sequence[Trial]
    arrangement: Arrangement
