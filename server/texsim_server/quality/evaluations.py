"""Evaluate: rankers, and rankings made elsewhere, against a ground truth."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import islice

import numpy as np

from texsim.errors import InvalidArgument
from texsim.v1.quality import (
    Disagreement,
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
from texsim_server.collections.searching.ranking import Ranker
from texsim_server.judging.results import outdated_truths
from texsim_server.quality.comparison import compared, earlier_than, trial_outcomes
from texsim_server.quality.history import remember
from texsim_server.quality.judged import Judged
from texsim_server.quality.sources import blaming_the_request, read_file
from texsim_server.serving import limits
from texsim_server.stores.records import name_by_time

MAX_OUTSIDE = 20
MAX_DISAGREEMENTS = 500

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class NamedScores:
    name: str
    scores: Scores
    notes: Sequence[str] = ()
    fitted: Mapping[str, float] = field(default_factory=dict)
    levels: Sequence[LevelResult] = ()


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
    against: str,
    earlier: Evaluation | None,
) -> Evaluation:
    limits.check_count(features, "features", limits.MAX_FEATURES)
    limits.check_count(outside, "outside rankings", MAX_OUTSIDE)
    if against and earlier:
        raise InvalidArgument("compare with a stored evaluation or with a given one, not both")
    with collection.analysis_slot(), blaming_the_request():
        evaluation = _measure(collection, truth, features, depths or DEPTHS, outside, levels)
        if against:
            earlier = earlier_than(collection, evaluation, against)
        if earlier:
            evaluation = compared(evaluation, earlier)
    remember(collection, evaluation)
    scores = {r.feature: r.scores[evaluation.measure].value for r in evaluation.results}
    details = {"collection": collection.name, "truth": truth, evaluation.measure: scores}
    log.info("evaluated", extra=details)
    return evaluation


def _measure(
    collection: Collection,
    truth: str,
    features: Sequence[str],
    depths: Sequence[int],
    outside: Sequence[JudgementFile],
    levels: bool,
) -> Evaluation:
    is_plain = not (features or outside)
    if is_plain:
        features = ["", *(feature.name for feature in collection.features())]
    rankers = list({ranker.name: ranker for ranker in map(collection.ranker, features)}.values())
    parts = dict.fromkeys(feature for ranker in rankers for feature in ranker.features)
    judged = Judged.of(collection, truth, list(parts))
    scorer = judged.scorer(depths)
    notes = list(_notes(judged, scorer, depths))
    if truth in outdated_truths(collection):
        notes.append(f"The answers have changed since {truth!r} was saved from its experiment.")
    if is_plain:
        rankers, left_out = _with_every_vector(judged, rankers)
        notes += left_out

    scored = [_score_ranker(judged, scorer, ranker, levels) for ranker in rankers]
    scored += [_score_outside(collection, scorer, file) for file in outside]
    standings = scorer.leaderboard([each.scores for each in scored])
    results = [_result(scorer, *pair) for pair in zip(scored, standings, strict=True)]
    notes += dict.fromkeys(note for each in scored for note in each.notes)
    now = datetime.now(UTC)
    return Evaluation(name_by_time(), truth, now, scorer.headline, len(judged.keys), results, notes)


def _with_every_vector(judged: Judged, rankers: Sequence[Ranker]) -> tuple[list[Ranker], list[str]]:
    """Those that can rank all the judged textures, if there are any, and a note on each other."""
    kept, notes = [], []
    for ranker in rankers:
        if len(ranker.features) == 1 and (lacking := judged.lacking(ranker.features[0])):
            notes.append(f"{ranker.name} is left out: it has no vector for {some_of(lacking)}.")
        else:
            kept.append(ranker)
    return kept or list(rankers), notes


def _score_ranker(judged: Judged, scorer: Scorer, ranker: Ranker, by_level: bool) -> NamedScores:
    distances, main = judged.ranked_by(ranker), main_measures(scorer)
    scores = scorer.score(distances.cross_validated)
    notes = [
        f"{feature.name} has no vector for {some_of(lacking)}, so in a mix it puts them at its "
        "typical distance."
        for feature in ranker.features
        if (lacking := judged.lacking(feature))
    ]
    notes += [
        f"{name} was fitted to {count:,} of these textures, so its figures are "
        "cross-validated. Its fitted score is no measure of quality."
        for name, count in distances.fitted_counts.items()
    ]
    if distances.fitted_counts:
        return NamedScores(ranker.name, scores, notes, scorer.score(distances.served, main).means())
    has_levels = by_level and len(ranker.features) == 1
    matrices = judged.level_distances(ranker.features[0]) if has_levels else ()
    levels = [
        LevelResult(level, scorer.score(matrix, main).means())
        for level, matrix in enumerate(matrices)
    ]
    return NamedScores(ranker.name, scores, notes, levels=levels)


def _score_outside(collection: Collection, scorer: Scorer, file: JudgementFile) -> NamedScores:
    ids = scorer.truth.ids
    with blaming_the_request(file.name):
        ranking = read_file(file)
        if ranking.form not in ("matrix", "pairs", "rankings"):
            raise JudgementError(f"it holds {ranking.form}, not ranked lists or distances")
        available = {*ids, *(row.id for row in collection.rows())}
        try:
            distances = distances_from(ranking.matched_to(available), ids)
        except JudgementError as error:  # this call has no way to skip unknown ids
            raise JudgementError(str(error), "ids" if error.field == "ids" else "") from None
    scores = scorer.score(distances)
    lengths = [length for length in np.isfinite(distances).sum(axis=1) - 1 if length > 0]
    if not lengths or scorer.headline not in scores.samples:
        raise InvalidArgument(f"{file.name} ranks none of the judged textures")
    if len(lengths) == len(ids) and min(lengths) == len(ids) - 1:
        return NamedScores(file.name, scores)
    note = (
        f"{file.name} has lists for {len(lengths):,} of {len(ids):,} queries, the shortest of "
        f"{min(lengths):,} judged textures. Places past the end of a list count as misses."
    )
    return NamedScores(file.name, scores, [note])


def _result(scorer: Scorer, scored: NamedScores, standing: Standing) -> Result:
    scores = {
        name: Score(
            estimate.value,
            estimate.low,
            estimate.high,
            scorer.chance[name],
            scorer.ceiling.get(name),
        )
        for name, estimate in scored.scores.estimates().items()
    }
    g, m = (
        {int(name[2:]): score.value for name, score in scores.items() if name.startswith(prefix)}
        for prefix in ("g@", "m@")
    )
    ids, by_query = scorer.truth.ids, scored.scores.by_query
    queries = [
        QueryResult(
            ids[query],
            float(by_query[query]),
            [ids[place] for place in scorer.people_nearest[query]],
            [ids[place] for place in scored.scores.nearest[query]],
        )
        for query in scored.scores.worst_first()
    ]
    missed = islice(scorer.disagreements(scored.scores), MAX_DISAGREEMENTS)
    has_trials = scorer.truth.has_trials
    outcomes = trial_outcomes(scored.scores.samples[scorer.headline]) if has_trials else ""
    return Result(
        scored.name,
        g,
        m,
        scores,
        standing.rank,
        standing.p_value,
        bool(scored.fitted),
        scored.fitted,
        scored.levels,
        queries,
        [Disagreement(**vars(trial)) for trial in missed],
        outcomes.count("0"),
        outcomes,
    )


def _notes(judged: Judged, scorer: Scorer, depths: Sequence[int]) -> Iterator[str]:
    if judged.missing:
        yield f"Judged textures that are gone, and left out: {some_of(judged.missing)}."
    if scorer.ceiling:
        yield (
            "The noise ceiling is what half of the people score against the other half. All of "
            "them together are steadier, so a ranker can pass it."
        )
    if judged.truth.has_trials:
        return
    if judged.truth.form == "attributes":
        yield "Similarity is derived from rated attributes; nobody was asked about it."
    others = len(judged.keys) - 1
    if max(depths) > others:
        yield f"A query has only {others:,} others to rank, so a greater N means {others:,}."
    derived = "Pair-of-pairs and triplet" if PAIR_OF_PAIRS in scorer.measures else "Triplet"
    yield f"{derived} trials are derived from the judgements; nobody answered them."
