"""An evaluation beside an earlier one, by a paired test on their queries or trials."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from texsim.errors import FailedPrecondition
from texsim.v1.quality import Change, Evaluation, Result
from texsim_evaluation.answers import TRIAL_FORMS, Floats
from texsim_evaluation.errors import some_of
from texsim_evaluation.statistics import holm, paired_p_value
from texsim_server.collections.collection import Collection
from texsim_server.quality.history import evaluations_of, summaries_of

LAST = "last"
SIGNIFICANCE = 0.05


def trial_outcomes(agreement: Floats) -> str:
    return "".join(np.select([agreement == 1, agreement == 0], ["1", "0"], "-"))


def earlier_than(collection: Collection, evaluation: Evaluation, name: str) -> Evaluation:
    if name != LAST:
        return evaluations_of(collection).get(name).describe()
    names = {result.feature for result in evaluation.results}
    candidates = []
    for stored in reversed(summaries_of(collection).all()):
        past = stored.describe()
        # A drop must not become the standard, or running again would pass.
        has_dropped = any(result.change and result.change.dropped for result in past.results)
        is_alike = (past.truth, past.measure) == (evaluation.truth, evaluation.measure)
        if is_alike and not has_dropped and _counterparts(evaluation.results, past.results):
            candidates.append(past)
    # A ranker's own past comes before that of another which was also evaluated alone.
    own = [past for past in candidates if any(old.feature in names for old in past.results)]
    if candidates:
        return evaluations_of(collection).get((own or candidates)[0].name).describe()
    raise FailedPrecondition(
        f"no earlier evaluation scored these rankers by {evaluation.measure} against "
        f"{evaluation.truth!r}: evaluate once without comparing"
    )


def compared(evaluation: Evaluation, earlier: Evaluation) -> Evaluation:
    """With a change for each result that has an earlier one."""
    if earlier.measure != evaluation.measure:
        raise FailedPrecondition(
            f"the earlier evaluation is by {earlier.measure}, and this one by {evaluation.measure}"
        )
    olds = _counterparts(evaluation.results, earlier.results)
    if not olds:
        names = some_of([result.feature for result in earlier.results]) or "nothing"
        raise FailedPrecondition(f"the earlier evaluation has none of these rankers, only {names}")
    results = list(evaluation.results)
    samples = [_paired(results[place], old, evaluation.measure) for place, old in olds.items()]
    p_values = holm([paired_p_value(now, then) for now, then in samples])
    for place, (now, then), p_value in zip(olds, samples, p_values, strict=True):
        difference = float(np.mean(now - then))
        dropped = difference < 0 and p_value < SIGNIFICANCE
        change = Change(olds[place].feature, float(np.mean(then)), difference, p_value, dropped)
        results[place] = replace(results[place], change=change)

    notes = list(evaluation.notes)
    compared_names = {old.feature for old in olds.values()}
    if absent := [old.feature for old in earlier.results if old.feature not in compared_names]:
        notes.append(f"Only in the earlier evaluation: {some_of(absent)}.")
    return replace(evaluation, results=results, notes=notes, against=earlier.name)


def _counterparts(results: Sequence[Result], earlier: Sequence[Result]) -> dict[int, Result]:
    """By a result's place, the earlier one of its name. Two lone results pair in any case."""
    if len(results) == len(earlier) == 1:
        return {0: earlier[0]}
    by_name = {result.feature: result for result in earlier}
    return {at: by_name[new.feature] for at, new in enumerate(results) if new.feature in by_name}


def _paired(new: Result, old: Result, measure: str) -> tuple[Floats, Floats]:
    """Their scores on each query or trial."""
    is_of_trials = measure in TRIAL_FORMS
    if not old.queries or (is_of_trials and not old.trial_outcomes):
        raise FailedPrecondition(
            f"the earlier evaluation lacks its score on each {'trial' if is_of_trials else 'query'}"
        )
    old_queries = {query.id: query for query in old.queries}
    pairs = [(query, old_queries[query.id]) for query in new.queries if query.id in old_queries]
    is_same_truth = all(list(now.people) == list(then.people) for now, then in pairs)
    if not (pairs and is_same_truth and len(new.trial_outcomes) == len(old.trial_outcomes)):
        raise FailedPrecondition(
            "the ground truth or its textures have changed since the earlier evaluation, so the "
            "scores cannot be paired: evaluate once without comparing"
        )
    if is_of_trials:
        return _agreement(new.trial_outcomes), _agreement(old.trial_outcomes)
    now, then = np.array([(now.score, then.score) for now, then in pairs]).T
    return now, then


def _agreement(outcomes: str) -> Floats:
    """A tie is as good as a coin, or a ranker that lost all its decisions would show no drop."""
    return np.array([{"1": 1.0, "0": 0.0}.get(outcome, 0.5) for outcome in outcomes])
