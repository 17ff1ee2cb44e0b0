"""The judgements that a request gives or points to."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, get_args

from texsim.errors import Choice, InvalidArgument
from texsim.v1.quality import Group, Grouping, JudgementFile, TruthSource
from texsim_evaluation import JudgementError, Judgements, Options, read_judgements, read_study
from texsim_evaluation.answers import Answers, Form, Values
from texsim_evaluation.errors import MAX_ROWS
from texsim_server.collections.collection import Collection
from texsim_server.serving import limits
from texsim_server.serving.cancellation import checkpoint

MAX_PARTICIPANTS = 5_000


@contextmanager
def blaming_the_request(subject: str = "") -> Iterator[None]:
    try:
        yield
    except JudgementError as error:
        choice = Choice(error.field, error.options) if error.field else None
        raise InvalidArgument(f"{subject}: {error}" if subject else str(error), choice) from None


def judgements_in(source: TruthSource, collection: Collection) -> Judgements:
    if sum(bool(value) for name, value in vars(source).items() if name != "participants") != 1:
        raise InvalidArgument(
            "a ground truth has one source: a file, several files, labels, groupings, trials, a "
            "metadata key or folders"
        )
    if source.participants and len(source.participants) != len(source.trials):
        raise InvalidArgument("give one participant for each trial, or none at all")
    if source.file:
        return read_file(source.file)
    if source.files:
        limits.check_count(source.files, "files", MAX_PARTICIPANTS)
        return read_study(_each_file(source.files), [row.id for row in collection.rows()])
    if source.groupings:
        return _from_groupings(source.groupings)
    if source.trials:
        return _from_trials(source.trials, source.participants)
    return Judgements.from_classes(source.labels or _labels(collection, source.metadata_key))


def read_file(file: JudgementFile) -> Judgements:
    return read_judgements(file.content, file.name, **vars(_options(file)))


def one_of(literal: Any, word: str, field: str) -> Any:
    """None for an empty word."""
    words = get_args(literal)
    if word and word not in words:
        raise InvalidArgument(f"{word!r} is not one of: {', '.join(words)}", Choice(field, words))
    return word or None


def _options(file: JudgementFile) -> Options:
    return Options(
        form=one_of(Form, file.form, "form"),
        values=one_of(Values, file.values, "values"),
        part=file.part or None,
        ids=file.ids or None,
        first_number=file.first_number,
        columns=file.columns,
        attributes=file.attributes,
    )


def _each_file(files: Sequence[JudgementFile]) -> Iterator[tuple[str, bytes, Options]]:
    for file in files:
        checkpoint()
        yield file.name, file.content, _options(file)


def _from_groupings(groupings: Sequence[Grouping]) -> Judgements:
    limits.check_count(groupings, "participants", MAX_PARTICIPANTS)
    named = {
        grouping.participant or str(number): [group.ids for group in grouping.groups]
        for number, grouping in enumerate(groupings, 1)
    }
    if len(named) < len(groupings):
        raise InvalidArgument("each participant has one grouping")
    return Judgements.from_answers(Answers.of_groupings(named))


def _from_trials(trials: Sequence[Group], participants: Sequence[str]) -> Judgements:
    limits.check_count(trials, "trials", MAX_ROWS)
    answers: list[Any] = [tuple(trial.ids) for trial in trials]
    lengths = set(map(len, answers))
    if lengths == {3}:
        return Judgements.from_triplets(answers, participants)
    if lengths == {4}:
        return Judgements.from_pair_of_pairs(answers, participants)
    raise InvalidArgument("trials have four ids each (pair-of-pairs), or three (triplets)")


def _labels(collection: Collection, key: str) -> dict[str, str]:
    """Each texture's metadata under `key`, or without one its folder."""
    labels = {
        row.id: label
        for row in collection.rows()
        if (label := row.metadata.get(key) if key else row.id.rpartition("/")[0])
        and isinstance(label, str)
    }
    if not labels:
        raise InvalidArgument(f"no texture has {f'the metadata {key!r}' if key else 'a folder'}")
    return labels
