"""Calls on experiments: the researcher's, and those of one participant."""

from collections.abc import Sequence
from typing import Any, TypeVar

from texsim.v1.browsing import File
from texsim.v1.experiments import Arrangement, Experiment, Experiments, Invitation, Sitting
from texsim.v1.quality import Group, Truth
from texsim_client.connection import Connection

Reply = TypeVar("Reply")


class ExperimentCalls(Connection):
    def create_experiment(
        self,
        name: str,
        kind: str,
        *,
        texture_count: int | None = None,
        trial_count: int | None = None,
        ids: Sequence[str] = (),
    ) -> Experiment:
        """`kind` is "grouping" or "pair-of-pairs". The textures are `ids`, or drawn at random."""
        return self._call(
            "CreateExperiment",
            Experiment,
            collection=self.collection,
            name=name,
            kind=kind,
            texture_count=texture_count,
            trial_count=trial_count,
            ids=ids,
        )

    def get_experiment(self, name: str) -> Experiment:
        return self._on_experiment("GetExperiment", Experiment, name)

    def list_experiments(self) -> Sequence[Experiment]:
        return self._call("ListExperiments", Experiments, collection=self.collection).experiments

    def delete_experiment(self, name: str) -> None:
        self._send("DeleteExperiment", collection=self.collection, experiment=name)

    def invite(self, experiment: str, participant: str = "", *, renew: bool = False) -> str:
        """The token with which anyone may join, or a participant's own. `renew` ends the old."""
        fields = {"participant": participant, "renew": renew}
        return self._on_experiment("Invite", Invitation, experiment, **fields).token

    def get_sitting(self, experiment: str, participant: str) -> Sitting:
        return self._on_experiment("GetSitting", Sitting, experiment, participant=participant)

    def delete_sitting(self, experiment: str, participant: str) -> None:
        """Remove a participant, with their answers and their link."""
        fields = {"experiment": experiment, "participant": participant}
        self._send("DeleteSitting", collection=self.collection, **fields)

    def save_answers(self, experiment: str, truth: str, *, replace: bool = False) -> Truth:
        """Make a ground truth of the answered trials, or of the finished groupings."""
        return self._on_experiment("SaveAnswers", Truth, experiment, name=truth, replace=replace)

    def export_answers(self, experiment: str, format: str = "csv") -> bytes:
        """Those answers, by participant, as a "csv" or "json" file that `create_truth` reads."""
        return self._on_experiment("ExportAnswers", File, experiment, format=format).content

    def _on_experiment(
        self, rpc: str, reply: type[Reply], experiment: str, /, **fields: Any
    ) -> Reply:
        return self._call(rpc, reply, collection=self.collection, experiment=experiment, **fields)


class Participant(Connection):
    """Answers one experiment. Its `api_key` is a token from `Client.invite`."""

    def join(self, name: str) -> str:
        """Trade the invitation for a token of one's own, which later calls use."""
        token = self._call("Join", Invitation, participant=name).token
        self._metadata = (("authorization", f"Bearer {token}"),)
        return token

    def get_sitting(self) -> Sitting:
        return self._call("GetOwnSitting", Sitting)

    def get_thumbnail(self, id: str) -> bytes:
        return self._call("GetStimulus", File, id=id).content

    def answer(self, trial: int, pair: Sequence[str]) -> None:
        """Say which of the two pairs of the trial with this number is the more alike."""
        self._send("PutAnswer", trial=trial, pair=pair)

    def arrange(
        self, groups: Sequence[Sequence[str]], *, finished: bool = False, revision: int = 0
    ) -> Arrangement:
        """Save a grouping. `revision` is that of the arrangement last read."""
        arrangement = Arrangement([Group(ids) for ids in groups], finished, revision)
        return self._call("PutArrangement", Arrangement, arrangement=arrangement)
