"""Synthetic judges who care only which way a grain runs, and not how coarse it is."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage, optimize
from scipy.spatial.distance import cdist

from texsim_evaluation import JudgementError, Judgements, g_and_m
from texsim_evaluation.learning import held_out_distances, relevance, train_ranker, validation
from texsim_evaluation.learning.__main__ import rebuild
from texsim_evaluation.learning.views import as_jpeg
from texsim_evaluation.measures.trials import derive_trials
from texsim_features import Feature, Picture
from texsim_features.perceptual import ranker

pytestmark = pytest.mark.filterwarnings("error")

PERCEPTUAL = Feature.parse("perceptual")
COUNT, JUDGED = 90, 60
IDS = [f"{number:02}" for number in range(COUNT)]
CLASSES = np.arange(COUNT) % 2
SAME = (CLASSES[:, None] == CLASSES).astype(float)


def grain(number):
    random = np.random.default_rng(number)
    sigma = random.uniform(1, 4) * np.array([random.uniform(1.5, 5), 1])
    field = ndimage.gaussian_filter(random.normal(size=(256, 256)), sigma, mode="wrap")
    field = ndimage.rotate(
        field / field.std(), 30 + 30 * CLASSES[number], reshape=False, order=1, mode="grid-wrap"
    )
    return np.uint8(127 + 120 * np.tanh(field * random.uniform(0.3, 3)))


@pytest.fixture(scope="module")
def samples():
    return [PERCEPTUAL.sample(Picture(grain(number))) for number in range(COUNT)]


def vectors_of(model, samples):
    return ranker.embed(model, np.stack([ranker.joined(sample) for sample in samples]))


def train(samples, judgements, feature=PERCEPTUAL):
    return train_ranker(feature, [samples[int(name)] for name in judgements.ids], judgements)


def unjudged_score(model, samples):
    vectors = vectors_of(model, samples[JUDGED:])
    return g_and_m(cdist(vectors, vectors), SAME[JUDGED:, JUDGED:], 10)[0].mean()


def classes(count=JUDGED, labels=CLASSES):
    return Judgements.from_classes(dict(zip(IDS[:count], map(str, labels), strict=False)))


def groupings():
    shown = [np.random.default_rng(seed).permutation(JUDGED)[:25] for seed in range(10)]
    return Judgements.from_groupings(
        [[[IDS[n] for n in some if CLASSES[n] == kind] for kind in (0, 1)] for some in shown]
    )


def pairs():
    chosen = np.random.default_rng(0).integers(JUDGED, size=(400, 2))
    return Judgements.from_pairs(
        [(IDS[a], IDS[b], 1 + 6 * SAME[a, b]) for a, b in chosen if a != b]
    )


def rankings():
    alike = {q: range(q % 2, JUDGED, 2) for q in range(0, JUDGED, 3)}
    return Judgements.from_rankings([(IDS[q], {IDS[n]: 1 for n in alike[q]}) for q in alike])


def pair_of_pairs(count=1000):
    trials = derive_trials(SAME[:JUDGED, :JUDGED], count)
    return Judgements.from_pair_of_pairs([tuple(IDS[n] for n in trial) for trial in trials])


def triplets():
    chosen = np.random.default_rng(0).integers(JUDGED, size=(1200, 3))
    decided = [(a, b, c) for a, b, c in chosen if a != b and SAME[a, b] > SAME[a, c]]
    return Judgements.from_triplets([tuple(IDS[n] for n in trial) for trial in decided])


@pytest.mark.parametrize("form", [classes, groupings, pairs, rankings, pair_of_pairs, triplets])
def test_each_form_of_judgement_improves_the_ranking_of_unjudged_textures(samples, form):
    trained = train(samples, form())
    assert trained.better, trained[1:]
    assert trained.measure == ("trial agreement" if form in (pair_of_pairs, triplets) else "g@10")
    shortfall = 1 - unjudged_score(PERCEPTUAL.model, samples)
    assert 1 - unjudged_score(trained.model, samples) < shortfall / 2
    assert vectors_of(trained.model, samples).shape[1] <= 256


def test_ten_textures_already_help(samples):
    trained = train(samples, classes(10))
    assert trained.after > trained.before
    assert unjudged_score(trained.model, samples) > unjudged_score(PERCEPTUAL.model, samples)


@pytest.mark.parametrize("seed", range(4))
def test_random_judgements_score_chance_and_replace_nothing(samples, seed):
    trained = train(samples, classes(labels=np.random.default_rng(seed).permutation(CLASSES)))
    assert not trained.better
    assert trained.after < 0.6


def test_a_second_file_of_each_picture_does_not_make_random_judgements_look_learnable(samples):
    copies = [PERCEPTUAL.sample(Picture(as_jpeg(grain(number), 1, 90))) for number in range(40)]
    labels = np.random.default_rng(0).permutation(40) % 8
    trained = train(samples[:40] + copies, classes(80, np.tile(labels, 2)))
    assert not trained.better
    assert trained.after < trained.before + 0.03


def test_a_trained_model_knows_its_textures_and_their_copies_and_repeats_its_score(samples):
    trained = train(samples, classes())
    distances, fitted = held_out_distances(trained.model, vectors_of(trained.model, samples))
    assert fitted[:JUDGED].all()
    assert fitted[JUDGED:].mean() < 0.2
    judged = slice(JUDGED), slice(JUDGED)
    assert g_and_m(distances[judged], SAME[judged], 10)[0].mean() == pytest.approx(trained.after)

    feature = PERCEPTUAL.with_model(trained.model)
    copies = [feature.extract(Picture(as_jpeg(grain(number), 1.5, 90))) for number in range(5)]
    assert held_out_distances(trained.model, np.array(copies)).fitted.all()

    again = train(samples, classes(), feature)
    assert (again.before, again.after, again.better) == (trained.after, trained.after, False)


def test_a_texture_s_own_judgements_never_reach_its_held_out_distances(samples):
    relabelled = CLASSES.copy()
    relabelled[0] = 1
    models = [train(samples, classes(labels=labels)).model for labels in (CLASSES, relabelled)]
    first, second = (
        held_out_distances(model, vectors_of(model, samples[:JUDGED])).distances for model in models
    )
    np.testing.assert_allclose(first[0] / first[0].sum(), second[0] / second[0].sum(), atol=1e-5)
    assert not np.allclose(first / first.sum(), second / second.sum(), rtol=0.02)


def test_past_the_limit_it_learns_from_some_of_the_textures(samples, monkeypatch):
    monkeypatch.setattr(validation, "MAX_TEXTURES", 40)
    trained = train(samples, classes())
    assert trained.better
    assert len(trained.model["own centres"]) == 40


@pytest.mark.parametrize(
    ("judgements", "message"),
    [
        (classes(7), "7 textures are judged; training needs 8"),
        (classes(12, [0] * 12), "more alike than others"),
        (classes(12, range(12)), "more alike than others"),
        (pair_of_pairs(10), "trials; training needs 10"),
    ],
)
def test_too_little_to_go_on_is_refused(samples, judgements, message):
    with pytest.raises(ValueError, match=message):
        train(samples, judgements)


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.integers(6, 30), st.booleans())
def test_a_handful_of_arbitrary_answers_gives_a_usable_model_or_a_reason(
    samples, seed, count, rated
):
    random = np.random.default_rng(seed)
    shown = [tuple(map(str, random.choice(IDS[:12], 4, replace=False))) for _ in range(count)]
    ratings = [(a, b, random.integers(3)) for a, b, *_ in shown]
    try:
        trained = train(
            samples,
            Judgements.from_pairs(ratings) if rated else Judgements.from_pair_of_pairs(shown),
        )
    except JudgementError:
        assert rated or count < validation.MIN_TRIALS
    else:
        assert 0 <= trained.after <= 1
        assert np.isfinite(vectors_of(trained.model, samples)).all()


def test_copies_of_one_image_are_refused(samples):
    with pytest.raises(ValueError, match="images that differ"):
        train([samples[0]] * 12, classes(12))


def test_other_features_are_no_rankers(samples):
    sdot = Feature.parse("sdot")
    assert held_out_distances(None, np.eye(3)) is None
    assert held_out_distances(sdot.model, np.eye(3)) is None
    with pytest.raises(ValueError, match="cannot learn from judgements"):
        train(samples, classes(), sdot)


def test_relevance_goes_to_the_group_that_explains_the_targets():
    z = np.random.default_rng(0).normal(size=(80, 6)).astype(np.float32)
    weights, _ = relevance.fit_relevance(
        z, np.arange(6) // 2, np.sin(z[:, 2:4]), np.ones(3, "f4"), 2
    )
    assert weights[1] > 10 * max(weights[0], weights[2])


def test_the_gradient_of_the_likelihood_matches_finite_differences():
    random = np.random.default_rng(0)
    parts, y = random.normal(size=(3, 20, 2)), random.normal(size=(20, 2))
    distances = np.stack([cdist(part, part, "sqeuclidean").ravel() for part in parts])
    logs, rest = random.normal(size=4) - 1, (np.zeros(4), 2, distances, y)
    slopes = optimize.approx_fprime(logs, lambda x: relevance._improbability(x, *rest)[0], 1e-3)
    np.testing.assert_allclose(relevance._improbability(logs, *rest)[1], slopes, atol=0.02)


def test_the_rebuild_command_writes_a_working_model(tmp_path, samples):
    (tmp_path / "images").mkdir()
    for number in range(15):
        Image.fromarray(grain(number)).save(tmp_path / "images" / f"{number + 1:03}.png")
    header = ",".join(map(str, range(1, 16)))
    np.savetxt(tmp_path / "similarity.csv", SAME[:15, :15], "%g", ",", header=header, comments="")
    rebuild(tmp_path, out=tmp_path / "model.npz")
    with np.load(tmp_path / "model.npz") as arrays:
        model = dict(arrays)
    assert model.keys() == PERCEPTUAL.model.keys()
    assert held_out_distances(model, vectors_of(model, samples[:15])).fitted.all()
    assert unjudged_score(model, samples) > 0.65  # chance is about 0.5
