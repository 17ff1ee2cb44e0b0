"""One record for each participant in an experiment."""

import unicodedata
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from texsim.errors import AlreadyExists, FailedPrecondition, InvalidArgument, NotFound
from texsim_server.collections.collection import Collection
from texsim_server.judging.experiments import experiments_of
from texsim_server.serving import limits
from texsim_server.stores.records import Records

MAX_PARTICIPANTS = 1000
MAX_NAME_LENGTH = 64


@dataclass(frozen=True)
class StoredArrangement:
    """A grouping so far. When it is finished, a texture in no group is like no other."""

    groups: Sequence[Sequence[str]] = ()
    finished: bool = False
    revision: int = 0  # how often it had been saved when it was read
    window: str = ""  # names the page that saves it, which may overwrite its own saves


@dataclass(frozen=True)
class Participant:
    name: str
    choices: Mapping[int, int] = field(default_factory=dict)  # trial -> its pair 0 or 1
    arrangement: StoredArrangement = field(default_factory=StoredArrangement)
    secret: str = ""  # of their own link, once there is one


class Participants:
    def __init__(self, collection: Collection, experiment: str) -> None:
        self.collection = collection
        self.experiment = experiments_of(collection).get(experiment)
        kind = f"participant in {experiment} ({self.experiment.seed})"
        self._records: Records[Participant] = collection.records(kind, Participant)

    def all(self) -> list[Participant]:
        return self._records.all()

    def get(self, name: str) -> Participant:
        participant = self._records.find(record_name(name))
        if participant is None:
            raise NotFound(f"{self.experiment.name!r} has no participant {name!r}")
        return participant

    def add(self, name: str) -> None:
        key = record_name(name)
        limits.check_count([*self._records.names(), key], "participants", MAX_PARTICIPANTS)
        try:
            self._records.create(key, Participant(" ".join(name.split())))
        except AlreadyExists:
            raise AlreadyExists(
                "that name is taken: choose another, or carry on from your own link"
            ) from None

    def update(self, name: str, change: Callable[[Participant], Participant]) -> Participant:
        try:
            return self._records.update(record_name(name), change)
        except NotFound:  # its message would name the other participants
            raise NotFound(f"{self.experiment.name!r} has no participant {name!r}") from None

    def answer(self, participant: Participant, trial: int, pair: Sequence[str]) -> None:
        """A second answer to a trial takes the place of the first."""
        if not 0 <= trial < len(self.experiment.trials):
            raise InvalidArgument(f"{self.experiment.name!r} has no trial {trial}")
        pairs, chosen = self.experiment.trials[trial], tuple(sorted(pair))
        if chosen not in pairs:
            raise InvalidArgument(f"that pair is not in trial {trial}")
        choice = {trial: pairs.index(chosen)}
        self.update(participant.name, lambda old: replace(old, choices={**old.choices, **choice}))

    def arrange(
        self, participant: Participant, arrangement: StoredArrangement
    ) -> StoredArrangement:
        if self.experiment.kind != "grouping":
            raise InvalidArgument(f"{self.experiment.name!r} is not a grouping experiment")
        placed = [id for group in arrangement.groups for id in group]
        if len(set(placed) & self.experiment.digests.keys()) != len(placed):
            raise InvalidArgument("groups hold the experiment's textures, each at most once")
        limits.check_count(arrangement.window, "characters in `window`", MAX_NAME_LENGTH)

        def rearranged(old: Participant) -> Participant:
            saved = old.arrangement
            # A window that never got the reply to a save is a revision behind its own work.
            is_own = saved.window and saved.window == arrangement.window
            if saved.revision != arrangement.revision and not is_own:
                raise FailedPrecondition(
                    f"the groups of {old.name!r} were changed in another window: reload the page"
                )
            new = replace(arrangement, revision=saved.revision + 1)
            return replace(old, arrangement=new)

        return self.update(participant.name, rearranged).arrangement

    def remove(self, name: str) -> None:
        self._records.delete(record_name(self.get(name).name))

    def delete_with_experiment(self) -> None:
        for name in self._records.names():
            with suppress(NotFound):
                self._records.delete(name)
        experiments_of(self.collection).delete(self.experiment.name)


def record_name(name: str) -> str:
    """The same however a returning participant spaces or capitalises their name."""
    key = unicodedata.normalize("NFC", " ".join(name.split()).casefold())
    if not 1 <= len(key) <= MAX_NAME_LENGTH or any(unicodedata.category(c) == "Cc" for c in key):
        raise InvalidArgument(
            f"a participant's name has 1 to {MAX_NAME_LENGTH} characters and no control characters"
        )
    return key
