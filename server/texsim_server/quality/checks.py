"""What one check of a monitor reads."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from texsim.errors import InvalidArgument
from texsim_server.collections.collection import Collection
from texsim_server.collections.searching.ranking import Ranker
from texsim_server.quality.crowding import DEPTH, KEPT_HITS, Crowding, measure_crowding
from texsim_server.quality.judged import Judged
from texsim_server.quality.moments import Moments
from texsim_server.quality.sources import blaming_the_request
from texsim_server.quality.stored_monitors import StoredWatch
from texsim_server.quality.traffic import full_series

PRESENT, INDEX_RECALL = "present", "index-recall"
_NOT_SCORES = (PRESENT, INDEX_RECALL, KEPT_HITS)


@dataclass(frozen=True)
class Readings:
    ranker: Ranker
    index_recall: float
    traffic: Mapping[str, Moments]  # the latest full window of each series
    scores: Mapping[str, float] = field(default_factory=dict)
    is_fitted: bool = False  # whether the scores had to be cross-validated
    present: float | None = None
    crowding: Crowding = field(default_factory=lambda: Crowding({}))


def take_readings(collection: Collection, watch: StoredWatch) -> Readings:
    ranker = collection.ranker(watch.feature)
    snapshot = collection.snapshot(ranker.features)
    traffic = {name: s.latest for name, s in full_series(collection, ranker).items() if s.latest}
    with collection.analysis_slot(), blaming_the_request():
        recall = min(float(snapshot.index(f).measure_recall(DEPTH)) for f in ranker.features)
        if not watch.truth:
            return Readings(ranker, recall, traffic)
        judged = Judged.of(collection, watch.truth, ranker.features)
        named = sorted(watch.minimums.keys() - _NOT_SCORES)
        depths = [int(found[1]) for name in named if (found := re.search(r"@(\d{1,9})$", name))]
        scorer = judged.scorer(list(dict.fromkeys([DEPTH, *depths])))
        if unknown := [name for name in named if name not in scorer.measures]:
            known = ", ".join([*scorer.measures, *_NOT_SCORES])
            raise InvalidArgument(f"{unknown[0]!r} is not a measure of this truth; use: {known}")
        also = [] if judged.truth.has_trials else [f"m@{DEPTH}"]
        distances = judged.ranked_by(ranker)
        scores = scorer.score(distances.cross_validated, [*also, *named]).means()
        crowding = measure_crowding(judged, ranker, distances.served)
    is_fitted = bool(distances.fitted_counts)
    return Readings(ranker, recall, traffic, scores, is_fitted, judged.present, crowding)
