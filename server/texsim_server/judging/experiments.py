"""An experiment: the textures, and the trials, that every participant is shown."""

import math
import random
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

import numpy as np

from texsim.errors import Choice, FailedPrecondition, InvalidArgument
from texsim.wire import MAX_BATCH
from texsim_server.collections.collection import Collection
from texsim_server.serving import limits
from texsim_server.serving.cancellation import checkpoint
from texsim_server.stores.records import Records

MIN_TEXTURES, MAX_TEXTURES = 4, 1000
MAX_TRIALS = 5000
MAX_EXPERIMENTS = 100

DEFAULT_TEXTURES, DEFAULT_TRIALS = 48, 100
KINDS = ("grouping", "pair-of-pairs")

Pair = tuple[str, str]


@dataclass(frozen=True)
class Saving:
    """A ground truth that was made of the answers."""

    created: datetime  # the truth's, which tells it from a later one of its name
    digest: str  # of the answers


@dataclass(frozen=True)
class StoredExperiment:
    name: str
    kind: str
    created: datetime
    seed: str  # of each participant's order; it also tells apart experiments that shared a name
    digests: Mapping[str, str]  # of each texture's image, by id
    trials: Sequence[tuple[Pair, Pair]]
    secret: str = ""  # of the invitation, once there is one
    savings: Mapping[str, Saving] = field(default_factory=dict)  # by the truth's name


def experiments_of(collection: Collection) -> Records[StoredExperiment]:
    return collection.records("experiment", StoredExperiment)


def create_experiment(
    collection: Collection,
    name: str,
    kind: str,
    texture_count: int | None,
    trial_count: int | None,
    ids: Sequence[str],
) -> None:
    """The textures are `ids`, or else `texture_count` drawn at random."""
    limits.check_name(name, "new experiment")
    if kind not in KINDS:
        raise InvalidArgument(
            f"an experiment's kind is {' or '.join(KINDS)}", Choice("kind", KINDS)
        )
    experiments = experiments_of(collection)
    limits.check_count([*experiments.names(), name], "experiments", MAX_EXPERIMENTS)
    count = len(set(ids)) or (DEFAULT_TEXTURES if texture_count is None else texture_count)
    if not MIN_TEXTURES <= count <= MAX_TEXTURES:
        raise InvalidArgument(f"an experiment has {MIN_TEXTURES} to {MAX_TEXTURES:,} textures")
    digests = _named(collection, ids) if ids else _drawn(collection, count)
    trials = []
    if kind == "pair-of-pairs":
        trials = _trials(list(digests), DEFAULT_TRIALS if trial_count is None else trial_count)
    seed = secrets.token_hex(8)
    experiments.create(name, StoredExperiment(name, kind, datetime.now(UTC), seed, digests, trials))


def standing_ids(collection: Collection, experiment: StoredExperiment) -> set[str]:
    """Its textures that still have the image that participants were shown."""
    rows = collection.rows_by_id(list(experiment.digests))
    return {id for id, row in rows.items() if row.digest == experiment.digests[id]}


def _named(collection: Collection, ids: Sequence[str]) -> dict[str, str]:
    digests = {id: collection.row(id).digest for id in dict.fromkeys(ids)}
    if blank := [id for id, digest in digests.items() if not digest]:
        raise FailedPrecondition(f"texture {blank[0]!r} has no image to show")
    return digests


def _drawn(collection: Collection, count: int) -> dict[str, str]:
    """As many as there are, if that is fewer."""
    table = collection.snapshot().table
    keys = np.random.default_rng().permutation(table.keys())
    digests: dict[str, str] = {}
    for start in range(0, len(keys), MAX_BATCH):
        checkpoint()
        drawn = list(map(table.id_of, keys[start : start + MAX_BATCH].tolist()))
        rows = collection.rows_by_id(drawn)
        for row in filter(None, map(rows.get, drawn)):
            if row.digest:
                digests[row.id] = row.digest
            if len(digests) == count:
                return digests
    if len(digests) < MIN_TEXTURES:
        raise FailedPrecondition(
            f"an experiment needs {MIN_TEXTURES} textures with images, and "
            f"{collection.name!r} has {len(digests)}"
        )
    return digests


def _trials(ids: Sequence[str], count: int) -> list[tuple[Pair, Pair]]:
    """Drawn without regard to any feature, so that the answers favour none."""
    most = min(math.comb(math.comb(len(ids), 2), 2), MAX_TRIALS)
    if not 1 <= count <= most:
        raise InvalidArgument(f"{len(ids):,} textures allow 1 to {most:,} trials, not {count:,}")

    def pair() -> Pair:
        first, second = sorted(random.sample(ids, 2))
        return first, second

    trials: set[tuple[Pair, Pair]] = set()
    while len(trials) < count:
        first, second = sorted([pair(), pair()])
        if first != second:
            trials.add((first, second))
    return sorted(trials)
