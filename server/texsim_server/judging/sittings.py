"""An experiment as one participant sees it: in their own order, with their answers so far."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from texsim_server.judging.experiments import Kind, Pair, standing_ids
from texsim_server.judging.participants import Arrangement, Participants, record_name


@dataclass(frozen=True)
class Trial:
    number: int
    pairs: Sequence[Pair]  # left, then right
    chosen: int | None  # a place in `pairs`


@dataclass(frozen=True)
class Sitting:
    participant: str
    kind: Kind
    ids: Sequence[str]
    trials: Sequence[Trial]
    arrangement: Arrangement


def sitting_of(participants: Participants, name: str) -> Sitting:
    """Leaves out the textures that were deleted or replaced, and keeps the order of the rest."""
    experiment, participant = participants.experiment, participants.get(name)
    standing = standing_ids(participants.collection, experiment)
    chance = random.Random(f"{experiment.seed} {record_name(name)}")

    def shuffled(pair: Pair) -> Pair:
        return pair if chance.random() < 0.5 else (pair[1], pair[0])

    trials = []
    for number, pairs in enumerate(experiment.trials):
        sides = chance.sample([0, 1], 2)
        choice = participant.choices.get(number)
        chosen = None if choice is None else sides.index(choice)
        trials.append(Trial(number, [shuffled(pairs[side]) for side in sides], chosen))
    chance.shuffle(trials)
    ids = chance.sample(sorted(experiment.digests), len(experiment.digests))
    groups = [[id for id in group if id in standing] for group in participant.arrangement.groups]
    return Sitting(
        participant.name,
        experiment.kind,
        [id for id in ids if id in standing],
        [trial for trial in trials if standing.issuperset([*trial.pairs[0], *trial.pairs[1]])],
        replace(participant.arrangement, groups=[group for group in groups if group], window=""),
    )
