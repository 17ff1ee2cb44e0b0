"""The Participation service. The key of each call is a token, which says who is calling."""

from collections.abc import Sequence

from texsim.errors import FailedPrecondition, NotFound, PermissionDenied
from texsim.v1.browsing import File
from texsim.v1.experiments import Arrangement, Invitation, Sitting
from texsim.v1.quality import Group
from texsim_server.judging import tokens
from texsim_server.judging.participants import Participant, Participants, StoredArrangement
from texsim_server.judging.sittings import sitting_of
from texsim_server.service import Service
from texsim_server.serving.admission import current_key


class ParticipationApi:
    def __init__(self, service: Service) -> None:
        self._find = service.collections.get

    def check_token(self, token: str) -> None:
        tokens.holder_of(token, self._find)

    def join(self, participant: str) -> Invitation:
        participants, joined = tokens.holder_of(current_key(), self._find)
        if joined:
            raise PermissionDenied("this is one participant's own link, not an invitation")
        participants.add(participant)
        return Invitation(tokens.token_for(participants, participant))

    def get_own_sitting(self) -> Sitting:
        sitting = sitting_of(*self._caller())
        if not (len(sitting.ids) > 1 if sitting.kind == "grouping" else sitting.trials):
            raise FailedPrecondition("this experiment's textures have been deleted")
        return sitting

    def get_stimulus(self, id: str) -> File:
        participants, _ = self._caller()
        collection, shown = participants.collection, participants.experiment.digests
        row = collection.rows_by_id([id]).get(id)
        if row is None or row.digest != shown.get(id):
            raise NotFound("the experiment has no such texture")
        return File(collection.thumbnail(id), "image/jpeg")

    def put_answer(self, trial: int, pair: Sequence[str]) -> None:
        participants, caller = self._caller()
        participants.answer(caller, trial, pair)

    def put_arrangement(self, arrangement: Arrangement, window: str) -> Arrangement:
        participants, caller = self._caller()
        groups = [group.ids for group in arrangement.groups if group.ids]
        sent = StoredArrangement(groups, arrangement.finished, arrangement.revision, window)
        saved = participants.arrange(caller, sent)
        return Arrangement([Group(ids) for ids in groups], saved.finished, saved.revision)

    def _caller(self) -> tuple[Participants, Participant]:
        participants, caller = tokens.holder_of(current_key(), self._find)
        if caller is None:
            raise PermissionDenied("this is an invitation: join with a name first")
        return participants, caller
