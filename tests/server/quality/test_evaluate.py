import numpy as np
import pytest
from scipy.spatial.distance import cdist

from tests.evaluation.naive_measures import g_and_m_of_matrices
from tests.server.quality.synthetic import (
    COUNT,
    IDS,
    POINTS,
    SIMILARITY,
    VECTORS,
    items,
    matrix_file,
)
from tests.servers import pattern
from texsim.v1.quality import JudgementFile
from texsim_client import FailedPrecondition, InvalidArgument, Item, NotFound, SuppliedFeature
from texsim_server.quality import history

DISTANCES = cdist(VECTORS["good"], VECTORS["good"])


def test_scores_are_those_of_the_plain_definition_and_of_real_searches(filled):
    evaluation = filled.evaluate("people", ["poor", "good"], n=[5, 10])
    poor, good = evaluation.results
    assert (good.g[5], good.m[5]) == pytest.approx(g_and_m_of_matrices(DISTANCES, SIMILARITY, 5))
    assert (evaluation.measure, good.rank, poor.rank) == ("g@5", 1, 2)
    assert good.p_value is None
    assert poor.p_value < 0.01
    assert good.scores["g@5"].chance < good.scores["g@5"].low < good.g[5] < good.scores["g@5"].high
    assert [q.score for q in good.queries] == sorted(q.score for q in good.queries)
    worst = good.queries[0]
    assert worst.machine == [hit.id for hit in filled.search(id=worst.id).hits]
    assert worst.people == [IDS[i] for i in np.argsort(-SIMILARITY[IDS.index(worst.id)])[1:11]]


def test_deleted_textures_are_left_out_and_named(filled):
    filled.delete_textures(IDS[:2])
    evaluation = filled.evaluate("people", "good")
    assert evaluation.texture_count == COUNT - 2
    assert "'001', '002'" in evaluation.notes[0]
    expected = g_and_m_of_matrices(DISTANCES[2:, 2:], SIMILARITY[2:, 2:], 10)[0]
    assert evaluation.results[0].g[10] == pytest.approx(expected)
    filled.delete_textures(IDS[4:])
    with pytest.raises(FailedPrecondition, match="are gone"):
        filled.evaluate("people")


def test_outside_rankings_score_as_the_feature_that_made_them(filled):
    nearest = np.argsort(DISTANCES)[:, :11]
    lines = ["query," + ",".join(map(str, range(1, 11)))]
    lines += [",".join(f"{place + 1}.png" for place in row) for row in nearest]
    lists = JudgementFile("lists.csv", "\n".join(lines).encode())
    evaluation = filled.evaluate("people", "good", outside=[matrix_file(DISTANCES, "d.csv"), lists])
    own, matrix, listed = evaluation.results
    assert matrix.scores == own.scores
    assert listed.g[10] == own.g[10]
    assert listed.g[20] < own.g[20]
    assert "kendall" not in listed.scores
    assert any("shortest of 10" in note for note in evaluation.notes)


@pytest.mark.parametrize("feature", ["gabor-jf-fd", "sdocs"])
def test_a_level_scores_as_that_level_extracted_alone(client, feature):
    client.create_collection([feature, f"{feature}:level=1"], size=128)
    client.ingest(Item(id, pattern(seed, 128)) for seed, id in enumerate(IDS[:12]))
    client.create_truth("people", matrix_file(SIMILARITY[:12, :12]))
    whole, alone = client.evaluate("people", n=[3], levels=True).results
    assert [level.level for level in whole.levels] == [0, 1, 2, 3, 4]
    assert whole.levels[1].scores == pytest.approx({"g@3": alone.g[3], "m@3": alone.m[3]})
    assert alone.levels == []


def test_the_history_keeps_the_latest(filled, monkeypatch):
    monkeypatch.setattr(history, "KEPT", 2)
    first, *kept = (filled.evaluate("people", "good", n=[n]) for n in (1, 2, 3))
    assert [past.name for past in filled.list_evaluations()] == [past.name for past in kept]
    assert filled.get_evaluation(kept[0].name) == kept[0]
    with pytest.raises(NotFound):
        filled.get_evaluation(first.name)


def test_bad_requests_name_their_cause(filled):
    with pytest.raises(NotFound, match="there are: people"):
        filled.evaluate("peple")
    with pytest.raises(FailedPrecondition, match="no feature mrsar"):
        filled.evaluate("people", "mrsar")
    with pytest.raises(InvalidArgument, match="values of N"):
        filled.evaluate("people", n=[0])
    with pytest.raises(InvalidArgument, match=r"x\.csv: it holds classes"):
        filled.evaluate("people", outside=[JudgementFile("x.csv", b"id,class\n1,a\n2,b")])


def test_a_mix_is_one_ranker_and_ranks_as_its_searches_do(filled):
    (mix,) = filled.evaluate("people", {"poor": 1, "good": 3}).results
    assert mix.feature == "good@3 poor@1"
    for query in mix.queries[:5]:
        hits = filled.search(id=query.id, feature="good@3 poor@1").hits
        assert query.machine == [hit.id for hit in hits]
    listed = filled.evaluate("people", ["good", "poor@1 good@3"]).results
    assert listed[1].scores == mix.scores != listed[0].scores


def test_a_plain_evaluation_has_the_default_ranker_and_passes_over_missing_vectors(filled):
    late = SuppliedFeature("late", "euclidean", 4)
    filled.wait(filled.update_collection(add_supplied=[late], ranker="good@2 late@1"))
    filled.ingest(Item(id, vectors={"late": POINTS[row]}) for row, id in enumerate(IDS[1:], 1))
    evaluation = filled.evaluate("people")
    assert [result.feature for result in evaluation.results] == ["good@2 late@1", "good", "poor"]
    assert "late is left out: it has no vector for '001'." in evaluation.notes
    with pytest.raises(FailedPrecondition, match="late has no vector for '001'"):
        filled.evaluate("people", "late")


def test_trials_show_their_ceiling_and_where_people_and_machine_disagree(filled):
    trials = [(IDS[q], *(IDS[i] for i in np.argsort(DISTANCES[q])[[1, -1]])) for q in range(10)]
    turned = [(anchor, far, near) for anchor, near, far in trials]
    answers = [*trials[2:] * 4, trials[0], *turned[:1] * 3, *turned[1:2] * 4]
    people = [f"p{n // 8}" for n in range(32)] + ["p0", "p1", "p2", "p3"] * 2
    assert filled.create_truth("trials", trials=answers, participants=people).participant_count == 4
    result = filled.evaluate("trials", "good").results[0]
    assert (result.scores["triplets"].value, result.disagreement_count) == (0.8, 2)
    assert result.scores["triplets"].ceiling == 1
    for found, trial, against in zip(result.disagreements, trials[1::-1], (0, 1), strict=True):
        anchor, near, far = trial
        assert (found.people, found.machine) == ([anchor, far], [anchor, near])
        assert (found.votes_for, found.votes_against) == (4 - against, against)
    assert filled.evaluate("people").results[0].scores["g@10"].ceiling is None


@pytest.mark.parametrize("truth", ["people", "trials"])
def test_only_a_real_drop_counts_and_it_counts_until_it_is_accepted(filled, truth):
    drawn = np.random.default_rng(0).permuted(np.tile(np.arange(COUNT), (300, 1)), axis=1)[:, :3]
    ordered = [(q, *sorted(two, key=lambda other: -SIMILARITY[q, other])) for q, *two in drawn]
    filled.create_truth("trials", trials=[[IDS[place] for place in trial] for trial in ordered])
    with pytest.raises(FailedPrecondition, match="no earlier evaluation"):
        filled.evaluate(truth, against="last")
    first = filled.evaluate(truth)

    def changes(against):
        return [result.change for result in filled.evaluate(truth, against=against).results]

    jitter = 0.02 * np.random.default_rng(1).normal(size=(COUNT, 4))
    nudged = zip(IDS, np.float32(VECTORS["good"] + jitter), strict=True)
    filled.ingest(Item(id, vectors={"good": vector}) for id, vector in nudged)
    assert [change.dropped for change in changes(first.name)] == [False, False]
    filled.ingest(items(good="poor"))
    for against in ("last", "last", first):
        good, poor = changes(against)
        assert (good.dropped, poor.dropped, poor.difference) == (True, False, 0)
    before, after = (result.scores[first.measure].value for result in first.results)
    assert (good.earlier, good.difference) == pytest.approx((before, after - before))
    filled.evaluate(truth)
    assert not any(change.dropped for change in changes("last"))


def test_last_is_the_rankers_own_last_evaluation(filled):
    own = filled.evaluate("people", "poor")
    filled.evaluate("people", "good")
    again = filled.evaluate("people", "poor", against="last")
    assert (again.against, again.results[0].change.dropped) == (own.name, False)


def test_evaluations_of_different_things_are_not_compared(filled):
    first = filled.evaluate("people")
    with pytest.raises(FailedPrecondition, match="by g@10, and this one by g@5"):
        filled.evaluate("people", n=5, against=first)
    with pytest.raises(FailedPrecondition, match="none of these rankers"):
        filled.evaluate("people", "good@1 poor@1", against=first)
    with pytest.raises(FailedPrecondition, match="lacks its score on each query"):
        filled.evaluate("people", against=next(filled.list_evaluations()))
    filled.create_truth("people", metadata_key="side", replace=True)
    with pytest.raises(FailedPrecondition, match="have changed"):
        filled.evaluate("people", against=first)
