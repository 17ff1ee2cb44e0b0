"""The ground truths of a collection."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, get_args

import numpy as np

from texsim.errors import FailedPrecondition, InvalidArgument
from texsim.v1.quality import Group, JudgementFile, Truth, TruthAnalysis, TruthSource
from texsim_evaluation import JudgementError, Judgements, Scorer, read_judgements
from texsim_evaluation.errors import MAX_ROWS, MAX_TEXTURES
from texsim_evaluation.judgements import Form, Values
from texsim_server.collections.collection import Collection
from texsim_server.serving import limits
from texsim_server.serving.cancellation import checkpoint
from texsim_server.stores.records import Records, name_by_time

JUDGEMENTS = "judgements"
DEFAULT_CLUSTERS = 14


@dataclass(frozen=True)
class StoredTruth:
    truth: Truth
    judgements: str  # names their record, which is written first and never changes


def truths_of(collection: Collection) -> Records[StoredTruth]:
    return collection.records("ground truth", StoredTruth)


def judgements_of(collection: Collection, name: str) -> Judgements:
    """Under the collection's own ids, sorted. Some of the textures may have been deleted since."""
    record = truths_of(collection).get(name).judgements
    stored = collection.store.record(collection.scope, JUDGEMENTS, record)
    if stored is None:
        raise FailedPrecondition(f"the ground truth {name!r} has just been replaced: try again")
    return Judgements.from_bytes(stored)


@contextmanager
def blaming_the_request(subject: str = "") -> Iterator[None]:
    try:
        yield
    except JudgementError as error:
        raise InvalidArgument(f"{subject}: {error}" if subject else str(error)) from None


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
        judgements = _judgements_in(source, collection)
        checkpoint()
        if isomap:
            from texsim_evaluation.structure import Isomap  # scipy loads slowly

            judgements = Isomap.of(judgements, isomap, checkpoint).completed()
        written = len(judgements)
        judgements = judgements.matched_to([row.id for row in collection.rows()], skip_unknown)
        Scorer(judgements, between_blocks=checkpoint)  # refuses what could never be scored
    count = len(judgements)
    judged_share = float(np.isfinite(judgements.similarity).sum() - count) / (count * (count - 1))
    truth = Truth(
        name,
        judgements.form,
        count,
        len(judgements.trials),
        judged_share,
        isomap,
        written - count,
        datetime.now(UTC),
    )
    _store(collection, StoredTruth(truth, name_by_time()), judgements, replace)
    return truth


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


def read_file(file: JudgementFile) -> Judgements:
    return read_judgements(
        file.content,
        file.name,
        form=_one_of(Form, file.form),
        values=_one_of(Values, file.values),
        part=file.part or None,
        ids=file.ids or None,
    )


def _one_of(literal: Any, word: str) -> Any:
    if word and word not in get_args(literal):
        raise InvalidArgument(f"{word!r} is not one of: {', '.join(get_args(literal))}")
    return word or None


def _judgements_in(source: TruthSource, collection: Collection) -> Judgements:
    if sum(map(bool, vars(source).values())) != 1:
        raise InvalidArgument(
            "a ground truth has one source: a file, labels, groupings, trials, a metadata key "
            "or folders"
        )
    if source.file:
        return read_file(source.file)
    if source.groupings:
        limits.check_count(source.groupings, "participants", MAX_TEXTURES)
        sessions = [[group.ids for group in grouping.groups] for grouping in source.groupings]
        return Judgements.from_groupings(sessions)
    if source.trials:
        return _from_trials(source.trials)
    if source.labels:
        return Judgements.from_classes(source.labels)
    key = source.metadata_key
    labels = {
        row.id: label
        for row in collection.rows()
        if (label := row.metadata.get(key) if key else row.id.rpartition("/")[0])
        and isinstance(label, str)
    }
    if not labels:
        raise InvalidArgument(f"no texture has {f'the metadata {key!r}' if key else 'a folder'}")
    return Judgements.from_classes(labels)


def _from_trials(trials: Sequence[Group]) -> Judgements:
    limits.check_count(trials, "trials", MAX_ROWS)
    answers: list[Any] = [tuple(trial.ids) for trial in trials]
    lengths = set(map(len, answers))
    if lengths not in ({3}, {4}):
        raise InvalidArgument("trials have four ids each (pair-of-pairs), or three (triplets)")
    return (Judgements.from_triplets if lengths == {3} else Judgements.from_pair_of_pairs)(answers)
