import csv
import json
import shutil
from contextlib import closing

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from tests.servers import pattern, png
from texsim_cli.main import app
from texsim_client import TexsimError
from texsim_evaluation import g_and_m, pair_of_pairs_agreement
from texsim_evaluation.reproduction import experiment, published, report
from texsim_evaluation.reproduction.cache import VectorCache
from texsim_evaluation.reproduction.dataset import Dataset
from texsim_evaluation.reproduction.experiment import Result
from texsim_features import DEFAULT_SIZE, Feature, Picture, extract, registry
from texsim_indexes import distance

COUNT = 14
RATINGS = np.random.default_rng(0).uniform(0, 0.5, (COUNT, COUNT))
SIMILARITY = np.maximum(RATINGS + RATINGS.T, np.eye(COUNT))


def write_dataset(folder):
    """Synthetic textures and judgements, laid out as Pertex is."""
    (folder / "images").mkdir(parents=True)
    for number in range(1, COUNT + 1):
        (folder / "images" / f"{number:03}.png").write_bytes(png(pattern(number)))
    header = ",".join(map(str, range(1, COUNT + 1)))
    np.savetxt(folder / "similarity.csv", SIMILARITY, delimiter=",", header=header, comments="")
    return folder


@pytest.fixture
def dataset(tmp_path):
    return write_dataset(tmp_path / "dataset")


def reproduce(dataset, to, *options):
    arguments = ["reproduce", "--dataset", str(dataset), "--to", str(to), *options]
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


@pytest.mark.parametrize("name", ["lbp-basic", "glh"])
def test_scores_are_those_of_the_features_own_vectors(dataset, tmp_path, name):
    results = json.loads(reproduce(dataset, tmp_path, "--feature", name, "--json"))["results"]
    assert [result["resolution"] for result in results] == list(published.RESOLUTIONS)
    assert not any(result["published"] for result in results)  # this is not Pertex

    metric = Feature.parse(name).metric
    for result, spec in (results[2], f"{name}:level=2"), (results[5], name):
        vectors = [extract(path, spec) for path in sorted((dataset / "images").iterdir())]
        distances = np.array([[distance(a, b, metric) for b in vectors] for a in vectors])
        g, m = g_and_m(distances, SIMILARITY, 10)
        expected = g.mean(), m.mean(), pair_of_pairs_agreement(distances, SIMILARITY)
        found = [result["measured"][measure] for measure in ("g@10", "m@10", "agreement")]
        assert found == pytest.approx(expected)


def vectors_of(features, images):
    for image in images:
        picture = Picture.open(image, DEFAULT_SIZE)
        yield [feature.extract(picture) for feature in features]


def run(dataset, cache_file, specs, stop_after=None):
    """The results, and how many images had been extracted before the run began."""
    steps = []

    def progress(stage, done, total):
        steps.append(done)
        if done == stop_after:
            raise KeyboardInterrupt

    features = experiment.choose_features(specs)
    with closing(VectorCache(cache_file)) as cache:
        results = experiment.reproduce(Dataset.open(dataset), features, cache, vectors_of, progress)
    return results, steps[0]


def test_an_interrupted_run_resumes_and_gives_the_same_results(dataset, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        run(dataset, tmp_path / "resumed", ["lbp-basic"], stop_after=5)
    results, ready = run(dataset, tmp_path / "resumed", ["lbp-basic"])
    assert ready == 5
    assert results == run(dataset, tmp_path / "fresh", ["lbp-basic"])[0]


def test_a_changed_image_or_parameter_is_extracted_again(dataset, tmp_path):
    cache = tmp_path / "cache"
    before, _ = run(dataset, cache, ["gdir-sobel"])
    (dataset / "images" / "003.png").write_bytes(png(pattern(99)))
    after, ready = run(dataset, cache, ["gdir-sobel"])
    assert ready == COUNT - 1
    assert after != before
    assert run(dataset, cache, ["gdir-sobel:bins=8"])[1] == 0


@pytest.mark.parametrize(
    ("spec", "message"),
    [("perceptual", "texsim evaluate"), ("glh:level=1", "leave `level` out"), ("gcm", "glcm")],
)
def test_a_feature_that_cannot_be_reproduced_is_refused(dataset, tmp_path, spec, message):
    with pytest.raises((TexsimError, ValueError), match=message):
        reproduce(dataset, tmp_path, "--feature", spec)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (shutil.rmtree, "must hold a folder images/"),
        (lambda images: (images / "004.png").unlink(), "no texture has the id '4'"),
        (lambda images: (images / "004.png").write_bytes(b"text"), r"004\.png: "),
    ],
)
def test_a_faulty_dataset_is_explained(dataset, tmp_path, spoil, message):
    spoil(dataset / "images")
    with pytest.raises((TexsimError, ValueError), match=message):
        reproduce(dataset, tmp_path, "--feature", "glh")


def test_the_default_is_every_published_set_and_no_learned_ranker():
    names = {feature.name for feature in experiment.choose_features([])}
    assert len(published.AGREEMENT) == 51
    assert names >= {*published.AGREEMENT, "sdot", "sdocs", "glam", "cch"}
    learning = [registry.find(name).learning for name in names]
    assert all(way.fit for way in learning if way)


def test_a_score_far_above_the_published_one_is_a_miss_too():
    def matches(g, agreement):
        measured = {"g@60": g, "agreement": agreement}
        results = [Result("mrsar", "multi", measured, published.figures("mrsar", "multi"))]
        return [cell.matches for cell in report.best_scores(results) + report.agreements(results)]

    assert matches(0.425, 0.575) == [True, True]
    assert matches(0.435, 0.635) == [False, False]
    assert matches(0.385, 0.565) == [False, False]


def test_check_fails_on_a_miss_on_either_side_or_with_nothing_to_check(
    dataset, tmp_path, monkeypatch
):
    def outcome(figures, *options):
        results = [Result("glh", "multi", {"agreement": 0.55}, figures)]
        monkeypatch.setattr(experiment, "reproduce", lambda *arguments: results)
        arguments = ["reproduce", "--dataset", str(dataset), "--to", str(tmp_path), "--json"]
        done = CliRunner().invoke(app, [*arguments, *options], catch_exceptions=False)
        return done.exit_code, len(json.loads(done.stdout)["misses"])

    monkeypatch.setattr("texsim_evaluation.reproduction.plot.write_plot", lambda *arguments: None)
    assert outcome({"agreement": 0.51}) == (0, 1)
    checked = [outcome({"agreement": rate}, "--check") for rate in (0.51, 0.54, 0.59)]
    assert checked == [(1, 1), (0, 0), (1, 1)]
    assert outcome({}, "--check") == (1, 0)


def test_lbp_basic_reproduces_the_thesis_on_pertex(research_data, tmp_path):
    printed = reproduce(research_data / "pertex", tmp_path, "--feature", "lbp-basic")
    assert "1 of 1 sets agree" in printed
    assert "12 of 12 figures in the thesis's table 6.1" in printed

    with (tmp_path / "reproduction.csv").open(newline="") as file:
        rows = {row["resolution"]: row for row in csv.DictReader(file)}
    assert float(rows["multi"]["published m@10"]) == 0.2
    assert float(rows["multi"]["m@10"]) == pytest.approx(0.2, abs=0.01)
    with Image.open(tmp_path / "reproduction.png") as plot:
        assert plot.width > plot.height > 100
