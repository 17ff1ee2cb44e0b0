"""A collection's past evaluations, as the store keeps them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from pydantic import TypeAdapter

from texsim.v1.quality import Evaluation
from texsim_server.collections.collection import Collection
from texsim_server.stores.records import Records

KEPT = 200
_WHOLE, _SUMMARY = "evaluation", "evaluation summary"


@dataclass(frozen=True)
class StoredScore:
    value: float
    low: float
    high: float
    chance: float
    ceiling: float | None = None


@dataclass(frozen=True)
class StoredLevel:
    level: int
    scores: Mapping[str, float]


@dataclass(frozen=True)
class StoredQuery:
    id: str
    score: float
    people: Sequence[str]
    machine: Sequence[str]


@dataclass(frozen=True)
class StoredDisagreement:
    people: Sequence[str]
    machine: Sequence[str]
    votes_for: int
    votes_against: int


@dataclass(frozen=True)
class StoredChange:
    feature: str
    earlier: float
    difference: float
    p_value: float
    dropped: bool


@dataclass(frozen=True)
class StoredResult:
    feature: str
    g: Mapping[int, float]
    m: Mapping[int, float]
    scores: Mapping[str, StoredScore]
    rank: int
    p_value: float | None
    cross_validated: bool
    fitted: Mapping[str, float]
    levels: Sequence[StoredLevel]
    queries: Sequence[StoredQuery]
    disagreements: Sequence[StoredDisagreement] = ()
    disagreement_count: int = 0
    trial_outcomes: str = ""
    change: StoredChange | None = None


@dataclass(frozen=True)
class StoredEvaluation:
    name: str
    truth: str
    created: datetime
    measure: str
    texture_count: int
    results: Sequence[StoredResult]
    notes: Sequence[str]
    against: str = ""

    def describe(self) -> Evaluation:
        return _DESCRIBED.validate_python(_STORED.dump_python(self))


_DESCRIBED, _STORED = TypeAdapter(Evaluation), TypeAdapter(StoredEvaluation)


def evaluations_of(collection: Collection) -> Records[StoredEvaluation]:
    return collection.records(_WHOLE, StoredEvaluation)


def summaries_of(collection: Collection) -> Records[StoredEvaluation]:
    """The same without their queries and trials, which are nearly all of their size."""
    return collection.records(_SUMMARY, StoredEvaluation)


def remember(collection: Collection, evaluation: Evaluation) -> None:
    whole = _STORED.validate_python(_DESCRIBED.dump_python(evaluation))
    brief = [
        replace(result, queries=(), disagreements=(), trial_outcomes="") for result in whole.results
    ]
    evaluations_of(collection).put(whole.name, whole)
    summaries_of(collection).put(whole.name, replace(whole, results=brief))
    for kind in (_SUMMARY, _WHOLE):
        for name in collection.store.record_names(collection.scope, kind)[:-KEPT]:
            collection.store.delete_record(collection.scope, kind, name)
