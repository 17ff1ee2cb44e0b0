"""Synthetic judges who go by one faint property of the vectors."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from skimage.color import rgb2lab

from texsim_evaluation import JudgementError, Judgements, g_and_m
from texsim_evaluation.learning import Input, held_out_head, train_head
from texsim_evaluation.learning.held_out import FOLDS, deal_folds, record
from texsim_evaluation.measures.trials import derive_trials
from texsim_features import SparseVector, extract, head
from texsim_features.perceptual.colour import lightness_spread
from texsim_features.perceptual.ranker import with_stage

pytestmark = pytest.mark.filterwarnings("error")

COUNT, JUDGED = 120, 80
IDS = [str(number) for number in range(JUDGED)]
VECTORS = np.random.default_rng(0).normal(size=(COUNT, 12)).astype(np.float32)
VECTORS[:, 5] /= 5
PEOPLE = cdist(VECTORS[:, 5:6], VECTORS[:, 5:6])
MATRIX = Judgements.from_matrix(IDS, PEOPLE[:JUDGED, :JUDGED], "distance")
TRIALS = Judgements.from_pair_of_pairs(
    [tuple(IDS[n] for n in trial) for trial in derive_trials(MATRIX.similarity, 2000)]
)


def mine(vectors=VECTORS[:JUDGED]):
    return [Input("mine", "euclidean", vectors)]


def score(vectors):
    return g_and_m(cdist(vectors, vectors), -PEOPLE[JUDGED:, JUDGED:], 10)[0].mean()


@pytest.mark.parametrize("judgements", [MATRIX, TRIALS])
@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_it_ranks_unjudged_textures_as_people_would_in_any_unit(judgements, unit):
    order = [int(id) for id in judgements.ids]
    trained = train_head(mine(unit * VECTORS[order]), judgements)
    assert trained.better
    assert score(VECTORS[JUDGED:]) < 0.4
    assert score(head.embed(trained.model, [unit * VECTORS[JUDGED:]])) > 0.7


@pytest.mark.parametrize("seed", range(4))
def test_random_judgements_replace_nothing_even_with_each_texture_twice(seed):
    labels = np.tile(np.random.default_rng(seed).permutation(JUDGED // 2) % 8, 2)
    twice = np.concatenate([VECTORS[: JUDGED // 2], VECTORS[: JUDGED // 2] + 0.01])
    classes = Judgements.from_classes(dict(zip(IDS, map(str, labels), strict=True)))
    assert not train_head(mine(twice[[int(id) for id in classes.ids]]), classes).better


def test_a_texture_s_own_judgements_never_reach_its_held_out_distances():
    altered = PEOPLE[:JUDGED, :JUDGED].copy()
    altered[0, 1:] = altered[1:, 0] = altered[0, :0:-1].copy()
    rows = []
    for judgements in MATRIX, Judgements.from_matrix(IDS, altered, "distance"):
        held_out = held_out_head(train_head(mine(), judgements).model, mine(VECTORS))
        assert held_out.fitted.tolist() == [number < JUDGED for number in range(COUNT)]
        rows.append(held_out.distances[0, :JUDGED] / held_out.distances[0, :JUDGED].sum())
    np.testing.assert_allclose(*rows, atol=1e-4)


def test_a_constant_input_does_no_harm_and_a_wild_vector_stays_finite():
    constant = Input("flat", "cosine", np.ones((JUDGED, 3), np.float32))
    trained = train_head([*mine(), constant], MATRIX)
    assert trained.better
    assert np.isfinite(head.embed(trained.model, [[np.full(12, 1e30, "f4")], [None]])).all()
    with pytest.raises(JudgementError, match="that differ"):
        train_head([constant], MATRIX)


def test_a_sketch_keeps_hellinger_distances_and_is_the_same_for_sparse_and_dense():
    random = np.random.default_rng(0)
    dense = np.float32(random.random((10, 50_000)) ** 4 * (random.random((10, 50_000)) < 0.05))
    points = [head.as_point(SparseVector.from_dense(row), "chi-square") for row in dense]
    np.testing.assert_allclose(pdist(points), pdist(np.sqrt(dense)), rtol=0.1)
    np.testing.assert_allclose(points[0], head.as_point(dense[0], "chi-square"))


def test_the_contrast_cue_is_the_deviation_of_lightness():
    image = np.uint8(np.random.default_rng(0).normal(128, (10, 30, 20), (128, 128, 3)).clip(0, 255))
    expected = rgb2lab(image)[..., 0].std()
    assert lightness_spread(extract(image, "colour")) == pytest.approx(expected, rel=0.06)


def test_an_input_that_has_memorised_random_judgements_does_not_pass_them_on():
    labels = np.random.default_rng(0).permutation(JUDGED) % 4
    classes = Judgements.from_classes(dict(zip(IDS, map(str, labels), strict=True)))
    order = [int(id) for id in classes.ids]
    appearance, memorised = VECTORS[order], 5 * np.eye(4, dtype=np.float32)[labels[order]]
    folds, unknowing = deal_folds(appearance), [np.zeros_like(memorised)] * FOLDS
    stage = {
        "coefficients": memorised,
        **record(appearance[None], [0.1], folds, memorised, unknowing),
    }
    vectors = np.hstack([appearance, memorised])
    fitted = Input("fitted", "euclidean", vectors, model=with_stage({}, "shipped", stage))
    assert train_head(mine(vectors), classes).after > 0.9
    assert train_head([fitted], classes).after < 0.4
