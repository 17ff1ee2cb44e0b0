from benchmarks.features_page import PAGE, current_page
from tests.features.one_level import gravel
from texsim_features import extract, registry
from texsim_features.catalogue import entries


def test_every_set_is_listed_with_its_summary_and_source():
    listed = entries()
    assert [entry.name for entry in listed] == registry.names()
    assert all(entry.summary and entry.source for entry in listed)


def test_an_entry_carries_what_was_measured():
    entry = next(entry for entry in entries() if entry.name == "lbp-hf")
    assert entry.length == len(extract(gravel().grey, "lbp-hf"))
    assert list(entry.parameters) == ["points", "radius", "level"]
    assert list(entry.g) == list(entry.m) == [10, 20, 40, 60]


def test_a_ranker_fitted_to_pertex_has_no_score_on_it():
    rankers = [entry for entry in entries() if entry.name.startswith("perceptual")]
    assert rankers
    assert all(entry.g is entry.m is entry.agreement is None for entry in rankers)


def test_the_docs_page_is_current():
    assert PAGE.read_text("utf-8") == current_page(), "run `python -m benchmarks.features_page`"
