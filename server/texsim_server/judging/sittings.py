"""An experiment as one participant sees it: in their own order, with their answers so far."""

import random

from texsim.v1.experiments import Arrangement, Sitting, Trial
from texsim.v1.quality import Group
from texsim_server.judging.experiments import Pair, standing_ids
from texsim_server.judging.participants import Participant, Participants, record_name


def sitting_of(participants: Participants, participant: Participant) -> Sitting:
    """Leaves out the textures that were deleted or replaced, and keeps the order of the rest."""
    experiment, saved = participants.experiment, participant.arrangement
    standing = standing_ids(participants.collection, experiment)
    chance = random.Random(f"{experiment.seed} {record_name(participant.name)}")

    def shuffled(pair: Pair) -> Group:
        return Group(pair if chance.random() < 0.5 else pair[::-1])

    trials = []
    for number, pairs in enumerate(experiment.trials):
        sides = chance.sample([0, 1], 2)
        choice = participant.choices.get(number)
        chosen = None if choice is None else sides.index(choice)
        trials.append(Trial(number, [shuffled(pairs[side]) for side in sides], chosen))
    chance.shuffle(trials)
    ids = chance.sample(sorted(experiment.digests), len(experiment.digests))
    groups = [[id for id in group if id in standing] for group in saved.groups]
    return Sitting(
        participant.name,
        experiment.kind,
        [id for id in ids if id in standing],
        [trial for trial in trials if all(standing.issuperset(pair.ids) for pair in trial.pairs)],
        Arrangement([Group(ids) for ids in groups if ids], saved.finished, saved.revision),
    )
