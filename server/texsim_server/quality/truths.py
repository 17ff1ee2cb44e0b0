"""The ground truths of a collection."""

from texsim_evaluation import Judgements
from texsim_server.collections.collection import Collection


def judgements_of(collection: Collection, name: str) -> Judgements:
    raise NotImplementedError
