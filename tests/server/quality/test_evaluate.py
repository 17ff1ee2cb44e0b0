import numpy as np
import pytest
from scipy.spatial.distance import cdist

from tests.evaluation.naive_measures import g_and_m_of_matrices
from tests.server.quality.synthetic import COUNT, IDS, SIMILARITY, VECTORS, matrix_file
from tests.servers import pattern
from texsim.v1.quality import JudgementFile
from texsim_client import FailedPrecondition, InvalidArgument, Item, NotFound
from texsim_server.quality import evaluations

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
    monkeypatch.setattr(evaluations, "KEPT", 2)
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
