import numpy as np
import pytest

from tests.server.quality.synthetic import COUNT, IDS, SIMILARITY, matrix_file
from texsim.v1.quality import JudgementFile
from texsim_client import AlreadyExists, InvalidArgument, Item, NotFound, SuppliedFeature, quality
from texsim_server.quality.truths import JUDGEMENTS, judgements_of


def test_a_truth_is_stored_under_the_collections_ids(server, filled):
    truth = filled.get_truth("people")
    assert (truth.form, truth.texture_count, truth.judged_share) == ("matrix", COUNT, 1)
    assert list(filled.list_truths()) == [truth]
    stored = judgements_of(server.service.collections.get(filled.collection), "people")
    assert stored.ids == tuple(IDS)
    np.testing.assert_allclose(stored.similarity, SIMILARITY)


def test_a_name_is_overwritten_only_on_request_and_nothing_is_left_behind(server, filled):
    collection = server.service.collections.get(filled.collection)
    with pytest.raises(AlreadyExists):
        filled.create_truth("people", metadata_key="side")
    with pytest.raises(InvalidArgument):
        filled.create_truth("people", JudgementFile("bad.csv", b"nonsense"), replace=True)
    assert filled.get_truth("people").form == "matrix"
    assert filled.create_truth("people", metadata_key="side", replace=True).form == "classes"
    assert len(collection.store.record_names(collection.scope, JUDGEMENTS)) == 1
    filled.delete_truth("people")
    assert collection.store.record_names(collection.scope, JUDGEMENTS) == []
    with pytest.raises(NotFound):
        filled.get_truth("people")


@pytest.mark.parametrize(
    ("source", "form"),
    [
        ({"labels": {"1": "a", "2": "a", "3": "b"}}, "classes"),
        ({"groupings": [[["1", "2"], ["3"]], [["1", "2", "3"]]]}, "groupings"),
        ({"trials": [("1", "2", "2", "3")]}, "pair-of-pairs"),
        ({"trials": [("1", "2", "3")]}, "triplets"),
    ],
)
def test_judgements_in_memory_become_a_truth_that_evaluates(filled, source, form):
    truth = filled.create_truth("other", **source)
    assert (truth.form, truth.texture_count) == (form, 3)
    evaluation = filled.evaluate("other")
    assert 0 <= evaluation.results[0].scores[evaluation.measure].value <= 1


def test_large_text_is_sent_packed(filled, tmp_path, monkeypatch):
    monkeypatch.setattr(quality, "LARGE_BYTES", 0)
    path = tmp_path / "large.csv"
    path.write_bytes(matrix_file(SIMILARITY).content)
    assert len(quality.judgement_file(path).content) < path.stat().st_size / 2
    filled.create_truth("large", path)
    assert filled.evaluate("large").results == filled.evaluate("people").results


def test_folders_are_classes(client):
    client.create_collection(supplied=[SuppliedFeature("v", "euclidean", 1)])
    places = {"wood/a": 0, "wood/b": 1, "stone/a": 8, "stone/b": 9, "loose": 0.5}
    client.ingest(Item(id, vectors={"v": np.float32([x])}) for id, x in places.items())
    assert client.create_truth("folders", folders=True).texture_count == 4
    assert client.evaluate("folders", n=[1]).results[0].g == {1: 1}


def test_unknown_ids_are_named_or_skipped_on_request(filled):
    labels = {"1": "a", "2": "a", "3": "b", "granite": "b"}
    with pytest.raises(InvalidArgument, match="granite"):
        filled.create_truth("other", labels=labels)
    truth = filled.create_truth("other", labels=labels, skip_unknown=True)
    assert (truth.texture_count, truth.skipped_count) == (3, 1)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ({}, "one source"),
        ({"folders": True, "metadata_key": "side"}, "one source"),
        ({"folders": True}, "no texture has a folder"),
        ({"trials": [("1", "2")]}, "four ids"),
        ({"labels": dict.fromkeys("123", "same")}, "prefer no texture"),
        ({"file": JudgementFile("x.csv", b"1,0\n0,1", values="near")}, "similarity, distance"),
        ({"file": JudgementFile("x.csv", b"1,0\n0,1,0,0")}, "x.csv: the matrix is not square"),
        ({"metadata_key": "side", "isomap": 101}, "1 to 100"),
    ],
)
def test_a_bad_source_is_refused_with_its_cause(filled, source, cause):
    with pytest.raises(InvalidArgument, match=cause):
        filled.create_truth("other", **source)


def test_isomap_completes_a_sparse_truth(filled):
    sparse = matrix_file(np.where(SIMILARITY > 0.6, SIMILARITY, 0))
    assert filled.create_truth("completed", sparse, isomap=4).isomap == 4
    assert filled.evaluate("completed", "good").results[0].scores["spearman"].value > 0.8
    analysis = filled.analyse_truth("people", dimensions=4, clusters=3)
    assert analysis.residual_variances[0] > 0.3
    assert analysis.residual_variances[3] < 0.01
    assert sorted(id for cluster in analysis.clusters for id in cluster.ids) == IDS


def test_an_ambiguous_file_gives_the_choice_to_make(filled):
    with pytest.raises(InvalidArgument) as refusal:
        filled.create_truth("other", JudgementFile("x.csv", b"a,b,rating\n1,2,3"))
    choice = refusal.value.choice
    assert (choice.field, list(choice.options)) == ("values", ["similarity", "distance"])
