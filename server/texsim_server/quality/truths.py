"""The ground truths of a collection."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from texsim.errors import Choice, FailedPrecondition, InvalidArgument
from texsim.v1.browsing import File
from texsim.v1.quality import Group, Truth, TruthAnalysis, TruthSource
from texsim_evaluation import Judgements, Scorer
from texsim_evaluation.tables.json_tables import MAX_JSON
from texsim_evaluation.writing import Format, write_judgements
from texsim_server.collections.collection import Collection
from texsim_server.collections.writing.moves import TRUTH, renamed_since
from texsim_server.quality.sources import blaming_the_request, judgements_in, one_of
from texsim_server.serving import limits
from texsim_server.serving.cancellation import checkpoint
from texsim_server.stores.records import Records, name_by_time

JUDGEMENTS = "judgements"
DEFAULT_CLUSTERS = 14


@dataclass(frozen=True)
class TruthSummary:
    name: str
    form: str
    texture_count: int
    trial_count: int
    judged_share: float
    isomap: int
    skipped_count: int
    created: datetime
    participant_count: int = 0


@dataclass(frozen=True)
class StoredTruth:
    truth: TruthSummary
    judgements: str  # names their record, which is written first and never changes

    def describe(self) -> Truth:
        return Truth(**vars(self.truth))


def truths_of(collection: Collection) -> Records[StoredTruth]:
    return collection.records(TRUTH, StoredTruth)


def judgements_of(collection: Collection, name: str) -> Judgements:
    """Under the textures' present ids. Some of the textures may have been deleted since."""
    record = truths_of(collection).get(name).judgements
    stored = collection.store.record(collection.scope, JUDGEMENTS, record)
    if stored is None:
        raise FailedPrecondition(f"the ground truth {name!r} has just been replaced: try again")
    judgements = Judgements.from_bytes(stored)
    ids = renamed_since(collection, record, judgements.ids)
    if all(old == new for old, new in ids.items()):
        return judgements
    kept = [id for id in judgements.ids if id in ids]
    return judgements.subset(kept).renamed(ids[id] for id in kept)


def create_truth(
    collection: Collection,
    name: str,
    source: TruthSource,
    isomap: int,
    skip_unknown: bool,
    replace: bool,
) -> Truth:
    limits.check_name(name, "ground truth")
    with collection.analysis_slot(), blaming_the_request(source.file.name if source.file else ""):
        judgements = judgements_in(source, collection)
        checkpoint()
        if isomap:
            from texsim_evaluation.structure import Isomap  # scipy loads slowly

            judgements = Isomap.of(judgements, isomap, checkpoint).completed()
        written = len(judgements)
        judgements = judgements.matched_to([row.id for row in collection.rows()], skip_unknown)
        Scorer(judgements, between_blocks=checkpoint)  # refuses what could never be scored
    count = len(judgements)
    judged_share = float(np.isfinite(judgements.similarity).sum() - count) / (count * (count - 1))
    summary = TruthSummary(
        name,
        judgements.form,
        count,
        len(judgements.trials),
        judged_share,
        isomap,
        written - count,
        datetime.now(UTC),
        judgements.participant_count,
    )
    stored = StoredTruth(summary, name_by_time())
    _store(collection, stored, judgements, replace)
    return stored.describe()


def _store(collection: Collection, new: StoredTruth, judgements: Judgements, replace: bool) -> None:
    truths, name = truths_of(collection), new.truth.name
    collection.store.put_record(collection.scope, JUDGEMENTS, new.judgements, judgements.to_bytes())
    unused: StoredTruth | None = new
    try:
        old = truths.find(name) if replace else None
        (truths.put if old else truths.create)(name, new)
        unused = old
    finally:
        if unused:
            collection.store.delete_record(collection.scope, JUDGEMENTS, unused.judgements)


def delete_truth(collection: Collection, name: str) -> None:
    stored = truths_of(collection).get(name)
    truths_of(collection).delete(name)
    collection.store.delete_record(collection.scope, JUDGEMENTS, stored.judgements)


def analyse_truth(collection: Collection, name: str, dimensions: int, count: int) -> TruthAnalysis:
    from texsim_evaluation.structure import DIMENSIONS, Isomap, clusters  # scipy loads slowly

    with collection.analysis_slot(), blaming_the_request():
        judgements = judgements_of(collection, name)
        groups = [Group(ids) for ids in clusters(judgements, count or DEFAULT_CLUSTERS)]
        isomap = Isomap.of(judgements, dimensions or DIMENSIONS, checkpoint)
        return TruthAnalysis(isomap.residual_variances(), isomap.correlation(), groups)


def export_truth(collection: Collection, name: str, format: str) -> File:
    with collection.analysis_slot():
        return as_file(judgements_of(collection, name), name, format)


def as_file(judgements: Judgements, name: str, format: str = "") -> File:
    kind: Format = one_of(Format, format, "format") or "csv"
    content = write_judgements(judgements, kind)
    if kind == "json" and len(content) > MAX_JSON:
        message = f"as JSON, {name!r} is over the limit of {MAX_JSON >> 20} MiB"
        raise InvalidArgument(message, Choice("format", ["csv"]))
    return File(content, "text/csv" if kind == "csv" else "application/json", f"{name}.{kind}")
