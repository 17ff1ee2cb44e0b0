"""What the participants have said so far."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from texsim.errors import FailedPrecondition, NotFound
from texsim.v1.browsing import File
from texsim.v1.experiments import Experiment, Progress, SavedTruth
from texsim.v1.quality import Group, Grouping, Truth, TruthSource
from texsim_server.collections.collection import Collection
from texsim_server.judging.experiments import (
    Saving,
    StoredExperiment,
    experiments_of,
    standing_ids,
)
from texsim_server.judging.participants import Participant, Participants
from texsim_server.quality.sources import blaming_the_request, judgements_in
from texsim_server.quality.truths import as_file, create_truth, truths_of

# By participant: their groups, or for each trial its four ids with the chosen pair first.
Answers = dict[str, Sequence[Sequence[str]]]


def summary_of(participants: Participants) -> Experiment:
    experiment = participants.experiment
    standing = standing_ids(participants.collection, experiment)
    trials = _standing_trials(experiment, standing)
    to_finish = trials or set(range(len(experiment.trials)))

    def progress(participant: Participant) -> Progress:
        if experiment.kind == "grouping":
            placed = sum(id in standing for group in participant.arrangement.groups for id in group)
            return Progress(participant.name, placed, participant.arrangement.finished)
        answered = participant.choices.keys()
        return Progress(participant.name, len(trials & answered), to_finish <= answered)

    return Experiment(
        experiment.name,
        experiment.kind,
        experiment.created,
        [id for id in experiment.digests if id in standing],
        len(standing if experiment.kind == "grouping" else trials),
        [progress(participant) for participant in participants.all()],
        len(experiment.digests) - len(standing),
        saved_truths(participants),
    )


def saved_truths(participants: Participants) -> list[SavedTruth]:
    """Leaves out those that were deleted, or replaced from another source."""
    savings, truths = participants.experiment.savings, truths_of(participants.collection)
    digest = _digest(_answers(participants)) if savings else ""
    return [
        SavedTruth(name, outdated=saving.digest != digest)
        for name, saving in savings.items()
        if (stored := truths.find(name)) and stored.truth.created == saving.created
    ]


def outdated_truths(collection: Collection) -> set[str]:
    outdated = set()
    for experiment in experiments_of(collection).all():
        if experiment.savings:
            with suppress(NotFound):  # deleted since it was listed
                saved = saved_truths(Participants(collection, experiment.name))
                outdated |= {truth.name for truth in saved if truth.outdated}
    return outdated


def save_truth(participants: Participants, name: str, overwrite: bool) -> Truth:
    collection, experiment = participants.collection, participants.experiment
    answers = _answers(participants)
    truth = create_truth(collection, name, _source(experiment, answers), 0, False, overwrite)
    saving = {name: Saving(truth.created, _digest(answers))}
    experiments_of(collection).update(
        experiment.name, lambda old: replace(old, savings={**old.savings, **saving})
    )
    return truth


def answers_file(participants: Participants, format: str) -> File:
    collection, experiment = participants.collection, participants.experiment
    with collection.analysis_slot(), blaming_the_request():
        judgements = judgements_in(_source(experiment, _answers(participants)), collection)
        return as_file(judgements, experiment.name, format)


def _answers(participants: Participants) -> Answers:
    """Every answered trial, or every finished grouping: half a grouping says too little."""
    experiment, people = participants.experiment, participants.all()
    standing = standing_ids(participants.collection, experiment)
    trials = _standing_trials(experiment, standing)
    answers: Answers = {}
    for person in people:
        if person.arrangement.finished and standing:
            answers[person.name] = _groups(person, standing)
        elif chosen := _chosen(experiment, person, trials):
            answers[person.name] = chosen
    return answers


def _digest(answers: Answers) -> str:
    return hashlib.sha256(json.dumps(answers).encode()).hexdigest()


def _source(experiment: StoredExperiment, answers: Answers) -> TruthSource:
    if experiment.kind == "grouping":
        if not answers:
            raise FailedPrecondition(f"nobody has finished {experiment.name!r} yet")
        return TruthSource(
            groupings=[Grouping(list(map(Group, answers[name])), name) for name in answers]
        )
    if not answers:
        raise FailedPrecondition(f"nobody has answered a trial of {experiment.name!r} yet")
    return TruthSource(
        trials=[Group(ids) for name in answers for ids in answers[name]],
        participants=[name for name in answers for _ in answers[name]],
    )


def _standing_trials(experiment: StoredExperiment, standing: set[str]) -> set[int]:
    return {
        number
        for number, (first, second) in enumerate(experiment.trials)
        if standing.issuperset(first + second)
    }


def _groups(participant: Participant, standing: set[str]) -> list[list[str]]:
    groups = [standing.intersection(group) for group in participant.arrangement.groups]
    alone = [{id} for id in standing.difference(*groups)]
    return sorted(sorted(group) for group in groups + alone if group)


def _chosen(
    experiment: StoredExperiment, participant: Participant, trials: set[int]
) -> list[Sequence[str]]:
    return [
        experiment.trials[number][choice] + experiment.trials[number][1 - choice]
        for number, choice in sorted(participant.choices.items())
        if number in trials
    ]
