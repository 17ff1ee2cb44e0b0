"""The main job on real data: Pertex through a running server and the command line."""

import numpy as np
import pytest

from tests.servers import server_process, texsim_json

# G and M at 10, 20, 40 and 60 from plain implementations of the papers, and the shortfall allowed.
REFERENCE = {
    "sdot": ([0.243, 0.296, 0.376, 0.428, 0.210, 0.234, 0.265, 0.287], 0.01),
    "mrsar": ([0.230, 0.280, 0.355, 0.408, 0.205, 0.225, 0.254, 0.275], 0.01),
    "lbp-basic": ([0.220, 0.265, 0.329, 0.378, 0.196, 0.215, 0.240, 0.258], 0.01),
    "sdocs": ([0.198, 0.252, 0.331, 0.389, 0.163, 0.187, 0.219, 0.242], 0.015),
}


@pytest.fixture(scope="module")
def run(research_data, tmp_path_factory):
    pertex = research_data / "pertex"
    with server_process(tmp_path_factory.mktemp("pertex")) as server:

        def run(*arguments):
            return texsim_json(*arguments, "--server", server.address)

        features = [f"--feature={name}" for name in [*REFERENCE, "perceptual"]]
        run("ingest", pertex / "images", *features)
        run("truth", "add", "people", pertex / "similarity.csv")
        yield run


@pytest.fixture(scope="module")
def results(run):
    evaluation = run("evaluate", "--truth", "people")
    assert evaluation["texture_count"] == 334
    return {result["feature"]: result for result in evaluation["results"]}


@pytest.mark.parametrize("feature", REFERENCE)
def test_each_feature_agrees_with_people_as_well_as_its_reference(results, feature):
    reference, shortfall = REFERENCE[feature]
    scores = [results[feature][kind][n] for kind in "gm" for n in ("10", "20", "40", "60")]
    np.testing.assert_array_less(np.subtract(reference, shortfall), scores)
    assert not results[feature]["cross_validated"]


@pytest.mark.parametrize("feature", REFERENCE)
def test_searches_return_the_rankings_that_were_scored(run, results, research_data, feature):
    best = results[feature]["best"][0]
    image = research_data / "pertex" / "images" / f"{best['id']}.png"
    by_id = run("search", "--id", best["id"], "--feature", feature)["hits"]
    by_image = run("search", image, "--feature", feature, "-n", 11)["hits"]
    assert [hit["id"] for hit in by_id] == best["machine"]
    assert [hit["id"] for hit in by_image] == [best["id"], *best["machine"]]


def test_the_shipped_ranker_is_scored_only_on_textures_it_has_not_seen(run, results):
    ranker = results["perceptual"]
    assert ranker["cross_validated"]
    assert ranker["rank"] == 1
    assert ranker["g"]["10"] < ranker["fitted"]["g@10"] - 0.05
    monitor = run("monitor", "add", "served", "--truth", "people", "--feature", "perceptual")
    assert monitor["baseline"]["g@10"] == ranker["g"]["10"]


def test_a_mix_with_a_fitted_part_is_cross_validated_too(run, results):
    rankers = ["--feature=perceptual@3 lbp-basic@1", "--feature=perceptual@1e6 lbp-basic@1"]
    mix, nearly_alone = run("evaluate", "--truth", "people", *rankers)["results"]
    assert mix["cross_validated"]
    assert mix["g"]["10"] < mix["fitted"]["g@10"] - 0.03
    assert nearly_alone["g"] == pytest.approx(results["perceptual"]["g"], abs=0.001)
