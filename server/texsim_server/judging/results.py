"""What the participants have said so far."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from texsim.errors import FailedPrecondition
from texsim.v1.quality import Group, Grouping, TruthSource
from texsim_server.judging.experiments import Experiment, Kind, standing_ids
from texsim_server.judging.participants import Participant, Participants


@dataclass(frozen=True)
class Progress:
    participant: str
    done: int  # trials answered, or textures placed
    finished: bool


@dataclass(frozen=True)
class Summary:
    name: str
    kind: Kind
    created: datetime
    ids: Sequence[str]
    total: int  # trials to answer, or textures to place
    participants: Sequence[Progress]


def summary_of(participants: Participants) -> Summary:
    experiment = participants.experiment
    standing = standing_ids(participants.collection, experiment)
    trials = _standing_trials(experiment, standing)

    def progress(participant: Participant) -> Progress:
        if experiment.kind == "grouping":
            placed = sum(id in standing for group in participant.arrangement.groups for id in group)
            return Progress(participant.name, placed, participant.arrangement.finished)
        answered = len(trials & participant.choices.keys())
        return Progress(participant.name, answered, answered == len(trials))

    return Summary(
        experiment.name,
        experiment.kind,
        experiment.created,
        [id for id in experiment.digests if id in standing],
        len(standing if experiment.kind == "grouping" else trials),
        [progress(participant) for participant in participants.all()],
    )


def truth_source(participants: Participants) -> TruthSource:
    """Every answered trial, or every finished grouping: half a grouping says too little."""
    experiment, people = participants.experiment, participants.all()
    standing = standing_ids(participants.collection, experiment)
    if experiment.kind == "grouping":
        finished = [person for person in people if person.arrangement.finished]
        if not finished:
            raise FailedPrecondition(f"nobody has finished {experiment.name!r} yet")
        return TruthSource(groupings=[_grouping(person, standing) for person in finished])
    trials = list(_answers(experiment, people, _standing_trials(experiment, standing)))
    if not trials:
        raise FailedPrecondition(f"nobody has answered a trial of {experiment.name!r} yet")
    return TruthSource(trials=trials)


def _standing_trials(experiment: Experiment, standing: set[str]) -> set[int]:
    return {
        number
        for number, (first, second) in enumerate(experiment.trials)
        if standing.issuperset(first + second)
    }


def _grouping(participant: Participant, standing: set[str]) -> Grouping:
    groups = [standing.intersection(group) for group in participant.arrangement.groups]
    alone = [{id} for id in sorted(standing.difference(*groups))]
    return Grouping([Group(sorted(group)) for group in groups + alone if group])


def _answers(
    experiment: Experiment, people: Sequence[Participant], trials: set[int]
) -> Iterator[Group]:
    for person in people:
        for number, choice in person.choices.items():
            if number in trials:
                pairs = experiment.trials[number]
                yield Group(pairs[choice] + pairs[1 - choice])
