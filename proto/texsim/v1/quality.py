"""Ground truths, evaluations and monitors. quality.proto documents each field."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime


@dataclass(frozen=True)
class JudgementFile:
    name: str
    content: bytes = field(repr=False)
    form: str = ""
    values: str = ""
    part: str = ""
    ids: Sequence[str] = ()
    first_number: int | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    attributes: Sequence[str] = ()


@dataclass(frozen=True)
class Group:
    ids: Sequence[str]


@dataclass(frozen=True)
class Grouping:
    groups: Sequence[Group]
    participant: str = ""


@dataclass(frozen=True)
class TruthSource:
    """Exactly one of these is set, besides `participants`."""

    file: JudgementFile | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    groupings: Sequence[Grouping] = ()
    trials: Sequence[Group] = ()
    metadata_key: str = ""
    folders: bool = False
    files: Sequence[JudgementFile] = ()
    participants: Sequence[str] = ()


@dataclass(frozen=True)
class Truth:
    name: str
    form: str
    texture_count: int
    trial_count: int
    judged_share: float
    isomap: int
    skipped_count: int
    created: datetime
    participant_count: int = 0
    outdated: bool = False


@dataclass(frozen=True)
class TruthPage:
    truths: Sequence[Truth]
    next_page_token: str


@dataclass(frozen=True)
class TruthAnalysis:
    residual_variances: Sequence[float]
    correlation: float
    clusters: Sequence[Group]


@dataclass(frozen=True)
class Score:
    value: float
    low: float
    high: float
    chance: float
    ceiling: float | None = None


@dataclass(frozen=True)
class LevelResult:
    level: int
    scores: Mapping[str, float]


@dataclass(frozen=True)
class QueryResult:
    id: str
    score: float
    people: Sequence[str]
    machine: Sequence[str]


@dataclass(frozen=True)
class Disagreement:
    people: Sequence[str]
    machine: Sequence[str]
    votes_for: int
    votes_against: int


@dataclass(frozen=True)
class Change:
    feature: str
    earlier: float
    difference: float
    p_value: float
    dropped: bool


@dataclass(frozen=True)
class Result:
    feature: str
    g: Mapping[int, float]
    m: Mapping[int, float]
    scores: Mapping[str, Score]
    rank: int
    p_value: float | None
    cross_validated: bool
    fitted: Mapping[str, float]
    levels: Sequence[LevelResult]
    queries: Sequence[QueryResult]
    disagreements: Sequence[Disagreement] = ()
    disagreement_count: int = 0
    trial_outcomes: str = ""
    change: Change | None = None


@dataclass(frozen=True)
class Evaluation:
    name: str
    truth: str
    created: datetime
    measure: str
    texture_count: int
    results: Sequence[Result]
    notes: Sequence[str]
    against: str = ""


@dataclass(frozen=True)
class EvaluationPage:
    evaluations: Sequence[Evaluation]
    next_page_token: str


@dataclass(frozen=True)
class Watch:
    """What a monitor watches. None is the server's default."""

    truth: str = ""
    feature: str = ""
    minimums: Mapping[str, float] = field(default_factory=dict)
    max_drop: float | None = None
    interval_seconds: float | None = None
    maximums: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Check:
    name: str
    time: datetime
    feature: str
    readings: Mapping[str, float]
    problems: Sequence[str]
    alert: str = ""


@dataclass(frozen=True)
class Monitor:
    name: str
    watch: Watch
    baseline: Mapping[str, float] = field(default_factory=dict)
    firing: bool = False
    last_check: Check | None = None
    undelivered_alerts: int = 0
    firing_since: datetime | None = None


@dataclass(frozen=True)
class MonitorPage:
    monitors: Sequence[Monitor]
    next_page_token: str


@dataclass(frozen=True)
class CheckPage:
    checks: Sequence[Check]
    next_page_token: str
