"""The floors of `perceptual` on real data. `benchmarks/ranking.py` gives the full figures."""

from itertools import compress

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import additive_chi2_kernel

from texsim_evaluation import g_and_m
from texsim_evaluation.learning import held_out_distances, train_ranker
from texsim_evaluation.learning.building import build_ranker, stacked
from texsim_evaluation.learning.shipping import read_pertex
from texsim_evaluation.learning.views import as_jpeg, cropped
from texsim_features import Feature, Picture, decode, extract
from texsim_features.perceptual import ranker

PERCEPTUAL = Feature.parse("perceptual")
SOME = slice(None, None, 6)


class Pertex:
    def __init__(self, folder):
        self.paths, self.truth = read_pertex(folder)
        self.samples = [PERCEPTUAL.sample(Picture.open(path)) for path in self.paths]
        self.views, self.groups = stacked([[sample] for sample in self.samples])
        self.vectors = ranker.embed(PERCEPTUAL.model, self.views[0])

    def g(self, distances, n=10):
        return g_and_m(distances, self.truth.similarity, n)[0].mean()

    def copies(self, alter):
        return np.array([extract(alter(decode(path))) for path in self.paths[SOME]])


@pytest.fixture(scope="module")
def pertex(research_data):
    return Pertex(research_data / "pertex")


def test_the_method_meets_its_floors_on_held_out_textures_even_without_altered_views(pertex):
    distances, within = np.empty((334, 334)), []
    for fold in np.arange(5)[:, None] == np.random.default_rng(7).permutation(334) % 5:
        others = pertex.truth.subset(compress(pertex.truth.ids, ~fold))
        model = build_ranker("perceptual", pertex.views[:, ~fold], pertex.groups, others)
        vectors = ranker.embed(model, pertex.views[0])
        distances[fold] = cdist(vectors[fold], vectors)
        own = np.ix_(fold, fold)
        within.extend(g_and_m(distances[own], pertex.truth.similarity[own], 10)[0])
    assert pertex.g(distances) >= 0.36
    assert pertex.g(distances, 60) >= 0.64
    assert np.mean(within) >= 0.52


def test_the_shipped_model_belongs_to_these_statistics(pertex):
    recorded = PERCEPTUAL.model["shipped seen"][0]
    drift = np.linalg.norm(pertex.vectors[:, : recorded.shape[1]] - recorded, axis=1)
    assert drift.max() < 0.02, "the statistics changed: rebuild the models (docs/ranking.md)"


def test_the_shipped_model_reports_its_cross_validated_score_not_its_fitted_one(pertex):
    distances, fitted = held_out_distances(PERCEPTUAL.model, pertex.vectors)
    assert fitted.all()
    assert 0.40 < pertex.g(distances) < 0.47
    assert pertex.g(cdist(pertex.vectors, pertex.vectors)) > 0.7


def test_small_copies_of_pertex_are_known_for_what_they_are(pertex):
    copies = pertex.copies(lambda pixels: as_jpeg(pixels, 0.25))
    distances, fitted = held_out_distances(
        PERCEPTUAL.model, np.vstack([copies, extract(np.eye(9))])
    )
    assert fitted.tolist() == [True] * len(copies) + [False]
    originals = held_out_distances(PERCEPTUAL.model, pertex.vectors[SOME]).distances
    assert np.abs(distances[:-1, :-1] - originals).mean() < 0.02


@pytest.mark.parametrize("turn", [np.flipud, np.rot90])
def test_mirrored_and_turned_copies_of_pertex_are_known_too(pertex, turn):
    copies = pertex.copies(lambda pixels: as_jpeg(turn(pixels), 0.4))
    distances, fitted = held_out_distances(PERCEPTUAL.model, copies)
    assert fitted.all()
    originals = held_out_distances(PERCEPTUAL.model, pertex.vectors[SOME]).distances
    reported, honest = (
        g_and_m(each, pertex.truth.similarity[SOME, SOME], 10)[0].mean()
        for each in (distances, originals)
    )
    assert reported == pytest.approx(honest, abs=0.02)


def test_training_on_pertex_again_is_no_gain_and_claims_none(pertex):
    trained = train_ranker(PERCEPTUAL, pertex.samples, pertex.truth)
    honest = pertex.g(held_out_distances(PERCEPTUAL.model, pertex.vectors).distances)
    assert trained.before == pytest.approx(honest, abs=1e-3)
    assert trained.after == pytest.approx(honest, abs=0.02)
    assert not trained.better
    inherited = held_out_distances(trained.model, ranker.embed(trained.model, pertex.views[0]))
    assert pertex.g(inherited.distances) == pytest.approx(trained.after, abs=1e-3)


def test_copies_find_their_originals(pertex):
    originals, random = np.arange(334)[SOME, None], np.random.default_rng(1)
    halves = cdist(pertex.copies(lambda pixels: as_jpeg(pixels, 0.5)), pertex.vectors)
    assert (halves.argsort()[:, :1] == originals).mean() >= 0.98
    crops = cdist(pertex.copies(lambda pixels: cropped(pixels, 0.7, random)), pertex.vectors)
    assert (crops.argsort()[:, :5] == originals).any(axis=1).mean() >= 0.9


def test_it_finds_materials_that_it_never_saw_better_than_lbp(research_data):
    paths = sorted((research_data / "kth-tips").glob("*/*.jpg"))[::4]
    labels = np.array([path.parent.name for path in paths])

    def precision(distances):
        return np.mean(labels[distances.argsort()[:, 1:11]] == labels[:, None])

    vectors, codes = (
        [extract(path, name) for path in paths] for name in ("perceptual", "lbp-basic")
    )
    assert precision(cdist(vectors, vectors)) >= precision(-additive_chi2_kernel(codes))
    assert held_out_distances(PERCEPTUAL.model, np.array(vectors)) is None
