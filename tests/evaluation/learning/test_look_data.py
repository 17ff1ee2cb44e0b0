"""`look` on real data. `python -m benchmarks.libraries` gives the full figures."""

import csv

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from texsim_evaluation import g_and_m
from texsim_evaluation.learning import held_out_distances
from texsim_evaluation.learning.look.__main__ import rebuild
from texsim_evaluation.learning.look.sources import image_paths, read_ratings, statistics_of
from texsim_features import decode, extract
from texsim_features.look.feature import embed, shipped_model
from texsim_features.perceptual.ranker import load_model


def vectors_of(images):
    return np.stack([extract(image, "look") for image in images])


@pytest.fixture(scope="module")
def paths(research_data):
    return image_paths(research_data)


@pytest.fixture(scope="module")
def materials(paths):
    return vectors_of(paths["first"])


def test_the_shipped_model_belongs_to_these_statistics(materials):
    recorded = shipped_model()["materials seen"][0]
    drift = np.linalg.norm(materials[:, : recorded.shape[1]] - recorded, axis=1)
    assert np.median(drift) < 0.1, "the statistics changed: rebuild the model (docs/ranking.md)"


def test_it_reports_its_cross_validated_score_not_its_fitted_one(research_data, materials):
    similarity = read_ratings(research_data).similarity
    distances, fitted = held_out_distances(shipped_model(), materials)
    assert fitted.all()
    assert 0.48 < g_and_m(distances, similarity, 10)[0].mean() < 0.53
    assert g_and_m(cdist(materials, materials), similarity, 10)[0].mean() > 0.65


@pytest.mark.parametrize("name", ["pertex", "second"])
def test_it_knows_the_other_images_that_it_was_fitted_to(paths, name):
    assert held_out_distances(shipped_model(), vectors_of(paths[name][::20])).fitted.all()


@pytest.mark.parametrize("turn", [np.flipud, np.rot90])
@pytest.mark.parametrize(("name", "step"), [("pertex", 40), ("first", 12)])
def test_it_knows_its_images_mirrored_and_turned(paths, name, step, turn):
    copies = [turn(decode(path)) for path in paths[name][::step]]
    assert held_out_distances(shipped_model(), vectors_of(copies)).fitted.all()


def test_it_finds_materials_that_it_never_saw_better_than_perceptual(research_data):
    files = sorted((research_data / "kth-tips").glob("*/*.jpg"))[::8]
    labels = np.array([path.parent.name for path in files])

    def precision(vectors):
        return np.mean(labels[cdist(vectors, vectors).argsort()[:, 1:6]] == labels[:, None])

    vectors = vectors_of(files)
    assert precision(vectors) > precision([extract(path, "perceptual") for path in files]) + 0.05
    assert held_out_distances(shipped_model(), vectors) is None


def test_a_photograph_of_wood_finds_swatches_of_wood_among_other_photographs(paths, materials):
    swatches = paths["swatches"][::12]
    is_wood = np.array([path.name.startswith("wood") for path in paths["first"]])
    library = np.vstack([vectors_of(swatches), materials[~is_wood]])
    wooden = [
        n for n, path in enumerate(swatches) if path.parent.name.startswith(("Wood", "Plank"))
    ]
    nearest = cdist(materials[is_wood], library).argmin(axis=1)
    assert np.isin(nearest, wooden).mean() > 0.5


def test_the_rebuild_command_writes_a_working_model(tmp_path, paths, research_data):
    count = 7
    for name in "first", "second":
        (tmp_path / "material-samples" / name).mkdir(parents=True)
        for path in paths[name][:count]:
            (tmp_path / "material-samples" / name / path.name).symlink_to(path)
    with (research_data / "material-samples" / "ratings.csv").open() as file:
        lines = list(file)[: count + 1]
    (tmp_path / "material-samples" / "ratings.csv").write_text("".join(lines))
    (tmp_path / "swatches" / "Any").mkdir(parents=True)
    (tmp_path / "pertex" / "images").mkdir(parents=True)
    for number in range(count):
        (tmp_path / "swatches" / "Any" / f"{number}.jpg").symlink_to(paths["swatches"][number * 99])
        (tmp_path / "pertex" / "images" / f"{number + 1}.png").symlink_to(paths["pertex"][number])
    with (research_data / "pertex" / "similarity.csv").open() as file:
        rows = [",".join(row[:count]) for row in csv.reader(file)][: count + 1]
    (tmp_path / "pertex" / "similarity.csv").write_text("\n".join(rows))

    rebuild(tmp_path, out=tmp_path / "model.npz")
    model = load_model(tmp_path / "model.npz")
    assert model.keys() == shipped_model().keys()
    first, second = (
        embed(model, np.stack([statistics_of(decode(path)) for path in paths[name][:count]]))
        for name in ("first", "second")
    )
    assert held_out_distances(model, first).fitted.all()
    assert cdist(second, first).argmin(axis=1).tolist() == list(range(count))
