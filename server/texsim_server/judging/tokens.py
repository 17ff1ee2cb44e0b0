"""The tokens in participants' links. Each names a record, and holds that record's secret."""

import base64
import hmac
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from texsim.errors import InvalidArgument, NotFound, Unauthenticated
from texsim_server.collections.collection import Collection
from texsim_server.judging.experiments import StoredExperiment, experiments_of
from texsim_server.judging.participants import Participant, Participants, record_name
from texsim_server.serving.access import TOKEN_PREFIX

Record = TypeVar("Record", StoredExperiment, Participant)


def token_for(participants: Participants, name: str = "", renew: bool = False) -> str:
    """That of one participant, or with no name the invitation's."""

    def with_secret(record: Record) -> Record:
        if record.secret and not renew:
            return record
        return replace(record, secret=secrets.token_hex(16))

    collection, experiment = participants.collection, participants.experiment.name
    if name:
        secret = participants.update(name, with_secret).secret
    else:
        secret = experiments_of(collection).update(experiment, with_secret).secret
    holder = "/".join([collection.name, experiment, name and record_name(name)])
    kind = "own" if name else "join"
    return f"{TOKEN_PREFIX}{kind}.{base64.urlsafe_b64encode(holder.encode()).decode()}.{secret}"


def holder_of(
    token: str, find: Callable[[str], Collection]
) -> tuple[Participants, Participant | None]:
    """The experiment, and the participant unless the token is the invitation's."""
    with suppress(ValueError, InvalidArgument, NotFound):
        _, holder, offered = token.removeprefix(TOKEN_PREFIX).split(".")
        collection, experiment, name = base64.urlsafe_b64decode(holder).decode().split("/", 2)
        participants = Participants(find(collection), experiment)
        participant = participants.get(name) if name else None
        secret = (participant or participants.experiment).secret
        if secret and hmac.compare_digest(secret.encode(), offered.encode()):
            return participants, participant
    raise Unauthenticated("this link does not work: ask whoever sent it for a new one")
