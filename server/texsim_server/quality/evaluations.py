"""Evaluate, and its history."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

import numpy as np

from texsim.errors import InvalidArgument
from texsim.v1.quality import (
    Evaluation,
    JudgementFile,
    LevelResult,
    QueryResult,
    Result,
    Score,
)
from texsim_evaluation import JudgementError, Scorer
from texsim_evaluation.errors import some_of
from texsim_evaluation.scoring import DEPTHS, PAIR_OF_PAIRS, Scores, Standing, distances_from
from texsim_server.collections.collection import Collection
from texsim_server.collections.features import StoredFeature
from texsim_server.judging.results import outdated_truths
from texsim_server.quality.judged import Judged
from texsim_server.quality.sources import blaming_the_request, read_file
from texsim_server.serving import limits
from texsim_server.stores.records import Records, name_by_time

KEPT = 200
MAX_OUTSIDE = 20

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entrant:
    name: str
    scores: Scores
    note: str = ""
    fitted: Mapping[str, float] = field(default_factory=dict)
    levels: Sequence[LevelResult] = ()


def evaluations_of(collection: Collection) -> Records[Evaluation]:
    return collection.records("evaluation", Evaluation)


def summaries_of(collection: Collection) -> Records[Evaluation]:
    """The same without their queries, which are nearly all of their size."""
    return collection.records("evaluation summary", Evaluation)


def main_measures(scorer: Scorer) -> list[str]:
    """G and M at each N, or agreement with trials."""
    return [name for name in scorer.measures if name[:2] in ("g@", "m@")] or [scorer.headline]


def evaluate(
    collection: Collection,
    truth: str,
    features: Sequence[str],
    depths: Sequence[int],
    outside: Sequence[JudgementFile],
    levels: bool,
) -> Evaluation:
    limits.check_count(features, "features", limits.MAX_FEATURES)
    limits.check_count(outside, "outside rankings", MAX_OUTSIDE)
    chosen = list(dict.fromkeys(map(collection.feature, features)))
    chosen = chosen if chosen or outside else collection.features()
    depths = depths or DEPTHS
    with collection.analysis_slot(), blaming_the_request():
        judged = Judged.of(collection, truth, chosen)
        scorer = judged.scorer(depths)
        entrants = [_feature_entrant(judged, scorer, feature, levels) for feature in chosen]
        entrants += [_outside_entrant(collection, scorer, file) for file in outside]
        standings = scorer.leaderboard([entrant.scores for entrant in entrants])
        results = [_result(scorer, *pair) for pair in zip(entrants, standings, strict=True)]
    notes = [*_notes(judged, scorer, depths), *(e.note for e in entrants if e.note)]
    if truth in outdated_truths(collection):
        notes.append(f"the answers have changed since {truth!r} was saved from its experiment")
    evaluation = Evaluation(
        name_by_time(), truth, datetime.now(UTC), scorer.headline, len(judged.keys), results, notes
    )
    _remember(collection, evaluation)
    return evaluation


def _feature_entrant(
    judged: Judged, scorer: Scorer, feature: StoredFeature, by_level: bool
) -> Entrant:
    served, main = judged.distances(feature), main_measures(scorer)
    if held_out := judged.held_out_distances(feature):
        distances, count = held_out
        note = (
            f"{feature.name} was fitted to {count:,} of these textures, so its figures are "
            "cross-validated. Its fitted score is no measure of quality."
        )
        return Entrant(
            feature.name, scorer.score(distances), note, scorer.score(served, main).means()
        )
    levels = [
        LevelResult(level, scorer.score(distances, main).means())
        for level, distances in enumerate(judged.level_distances(feature) if by_level else ())
    ]
    return Entrant(feature.name, scorer.score(served), levels=levels)


def _outside_entrant(collection: Collection, scorer: Scorer, file: JudgementFile) -> Entrant:
    ids = scorer.truth.ids
    with blaming_the_request(file.name):
        ranking = read_file(file)
        if ranking.form not in ("matrix", "pairs", "rankings"):
            raise JudgementError(f"it holds {ranking.form}, not ranked lists or distances")
        available = {*ids, *(row.id for row in collection.rows())}
        distances = distances_from(ranking.matched_to(available), ids)
    scores = scorer.score(distances)
    lengths = [length for length in np.isfinite(distances).sum(axis=1) - 1 if length > 0]
    if not lengths or scorer.headline not in scores.samples:
        raise InvalidArgument(f"{file.name} ranks none of the judged textures")
    if len(lengths) == len(ids) and min(lengths) == len(ids) - 1:
        return Entrant(file.name, scores)
    note = (
        f"{file.name} has lists for {len(lengths):,} of {len(ids):,} queries, the shortest of "
        f"{min(lengths):,} judged textures. Places past the end of a list count as misses."
    )
    return Entrant(file.name, scores, note)


def _result(scorer: Scorer, entrant: Entrant, standing: Standing) -> Result:
    scores = {
        name: Score(estimate.value, estimate.low, estimate.high, scorer.chance[name])
        for name, estimate in entrant.scores.estimates().items()
    }
    g, m = (
        {int(name[2:]): score.value for name, score in scores.items() if name.startswith(prefix)}
        for prefix in ("g@", "m@")
    )
    ids, by_query = scorer.truth.ids, entrant.scores.by_query
    queries = [
        QueryResult(
            ids[query],
            float(by_query[query]),
            [ids[place] for place in scorer.people_nearest[query]],
            [ids[place] for place in entrant.scores.nearest[query]],
        )
        for query in entrant.scores.worst_first()
    ]
    return Result(
        entrant.name,
        g,
        m,
        scores,
        standing.rank,
        standing.p_value,
        bool(entrant.fitted),
        entrant.fitted,
        entrant.levels,
        queries,
    )


def _notes(judged: Judged, scorer: Scorer, depths: Sequence[int]) -> Iterator[str]:
    if judged.missing:
        yield f"Judged textures that are gone, and left out: {some_of(judged.missing)}."
    if judged.truth.has_trials:
        return
    others = len(judged.keys) - 1
    if max(depths) > others:
        yield f"A query has only {others:,} others to rank, so a greater N means {others:,}."
    derived = "Pair-of-pairs and triplet" if PAIR_OF_PAIRS in scorer.measures else "Triplet"
    yield f"{derived} trials are derived from the judgements; nobody answered them."


def _remember(collection: Collection, evaluation: Evaluation) -> None:
    brief = [replace(result, queries=()) for result in evaluation.results]
    evaluations_of(collection).put(evaluation.name, evaluation)
    summaries_of(collection).put(evaluation.name, replace(evaluation, results=brief))
    for kind in ("evaluation summary", "evaluation"):
        for name in collection.store.record_names(collection.scope, kind)[:-KEPT]:
            collection.store.delete_record(collection.scope, kind, name)
    scores = {r.feature: r.scores[evaluation.measure].value for r in brief}
    log.info(
        "evaluated",
        extra={
            "collection": collection.name,
            "truth": evaluation.truth,
            evaluation.measure: scores,
        },
    )
