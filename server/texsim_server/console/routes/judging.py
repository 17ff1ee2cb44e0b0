"""Experiments, and their participants' answers."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends

from texsim.v1.quality import Truth
from texsim_server.console.calls import Api, api_router
from texsim_server.judging import experiments
from texsim_server.judging.participants import Answer, Arrangement, Participants
from texsim_server.judging.results import Summary, summary_of, truth_source
from texsim_server.judging.sittings import Sitting, sitting_of

router = api_router("/collections/{collection}/experiments")


def _participants(api: Api, collection: str, experiment: str) -> Participants:
    return Participants(api.service.collections.get(collection), experiment)


People = Annotated[Participants, Depends(_participants)]


@dataclass(frozen=True)
class NewTruth:
    name: str
    replace: bool = False


@router.get("", name="ListExperiments")
def list_experiments(api: Api, collection: str) -> list[Summary]:
    found = api.service.collections.get(collection)
    names = experiments.experiments_of(found).names()
    return [summary_of(Participants(found, name)) for name in names]


@router.post("", name="CreateExperiment")
def create_experiment(api: Api, collection: str, design: experiments.Design) -> Summary:
    found = api.service.collections.get(collection)
    return summary_of(Participants(found, experiments.create_experiment(found, design).name))


@router.get("/{experiment}", name="GetExperiment")
def get_experiment(people: People) -> Summary:
    return summary_of(people)


@router.delete("/{experiment}", name="DeleteExperiment", status_code=204)
def delete_experiment(people: People) -> None:
    """With every answer. Ground truths saved from it stay."""
    people.delete_with_experiment()


@router.get("/{experiment}/sitting", name="GetSitting")
def get_sitting(people: People, participant: str) -> Sitting:
    """The experiment in this participant's order, with their answers so far."""
    return sitting_of(people, participant)


@router.delete("/{experiment}/sitting", name="DeleteSitting", status_code=204)
def delete_sitting(people: People, participant: str) -> None:
    people.remove(participant)


@router.put("/{experiment}/answer", name="PutAnswer", status_code=204)
def put_answer(people: People, participant: str, answer: Answer) -> None:
    """Which pair of a trial is the more alike."""
    people.answer(participant, answer)


@router.put("/{experiment}/arrangement", name="PutArrangement")
def put_arrangement(people: People, participant: str, arrangement: Arrangement) -> Arrangement:
    """A participant's groups. `revision` must be the one last read, so that no work is lost."""
    return people.arrange(participant, arrangement)


@router.post("/{experiment}/truth", name="CreateTruth")
def save_truth(api: Api, collection: str, people: People, new: NewTruth) -> Truth:
    """Make a ground truth of the answered trials, or of the finished groupings."""
    source = truth_source(people)
    return api.quality.create_truth(collection, new.name, source, 0, False, new.replace)
