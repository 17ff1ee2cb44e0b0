"""The Experiments service."""

from collections.abc import Sequence

from texsim.v1.browsing import File
from texsim.v1.experiments import Experiment, Experiments, Invitation, Sitting
from texsim.v1.quality import Truth
from texsim_server.judging import results, tokens
from texsim_server.judging.experiments import create_experiment, experiments_of
from texsim_server.judging.participants import Participants
from texsim_server.judging.sittings import sitting_of
from texsim_server.service import Service


class ExperimentsApi:
    def __init__(self, service: Service) -> None:
        self._find = service.collections.get

    def create_experiment(
        self,
        collection: str,
        name: str,
        kind: str,
        texture_count: int | None,
        trial_count: int | None,
        ids: Sequence[str],
    ) -> Experiment:
        create_experiment(self._find(collection), name, kind, texture_count, trial_count, ids)
        return self.get_experiment(collection, name)

    def get_experiment(self, collection: str, experiment: str) -> Experiment:
        return results.summary_of(self._participants(collection, experiment))

    def list_experiments(self, collection: str) -> Experiments:
        names = experiments_of(self._find(collection)).names()
        return Experiments([self.get_experiment(collection, name) for name in names])

    def delete_experiment(self, collection: str, experiment: str) -> None:
        self._participants(collection, experiment).delete_with_experiment()

    def invite(self, collection: str, experiment: str, participant: str, renew: bool) -> Invitation:
        participants = self._participants(collection, experiment)
        return Invitation(tokens.token_for(participants, participant, renew))

    def get_sitting(self, collection: str, experiment: str, participant: str) -> Sitting:
        participants = self._participants(collection, experiment)
        return sitting_of(participants, participants.get(participant))

    def delete_sitting(self, collection: str, experiment: str, participant: str) -> None:
        self._participants(collection, experiment).remove(participant)

    def save_answers(self, collection: str, experiment: str, name: str, replace: bool) -> Truth:
        return results.save_truth(self._participants(collection, experiment), name, replace)

    def export_answers(self, collection: str, experiment: str, format: str) -> File:
        return results.answers_file(self._participants(collection, experiment), format)

    def _participants(self, collection: str, experiment: str) -> Participants:
        return Participants(self._find(collection), experiment)
