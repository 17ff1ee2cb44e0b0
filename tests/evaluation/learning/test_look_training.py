"""Synthetic judges who care about one property of a grain, and nothing else."""

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.distance import cdist

from texsim_evaluation import Judgements, g_and_m
from texsim_evaluation.learning import held_out_distances, train_ranker
from texsim_features import Feature, Picture
from texsim_features.look.feature import embed
from texsim_features.perceptual.ranker import joined

pytestmark = pytest.mark.filterwarnings("error")

LOOK = Feature.parse("look")
COUNT, JUDGED = 80, 50
KINDS = {
    name: np.arange(COUNT) >> bit & 1 for bit, name in enumerate(["hue", "light", "direction"])
}


def grain(number):
    random = np.random.default_rng(number)
    sigma = random.uniform(0.7, 4) * np.array([random.uniform(2, 6), 1])
    field = ndimage.gaussian_filter(random.normal(size=(128, 128)), sigma, mode="wrap")
    field = np.rot90(field / field.std(), KINDS["direction"][number])
    grey = 105 + 35 * KINDS["light"][number] + 60 * np.tanh(field * random.uniform(0.2, 3))
    tint = (1.07, 1, 0.93) if KINDS["hue"][number] else (0.97, 1, 1.03)
    return np.uint8(grey[..., None] * tint)


@pytest.fixture(scope="module")
def samples():
    return [LOOK.sample(Picture(grain(number))) for number in range(COUNT)]


@pytest.mark.parametrize("kind", KINDS)
def test_it_learns_what_the_judges_used(samples, kind):
    labels = KINDS[kind]
    judgements = Judgements.from_classes({f"{n:02}": str(labels[n]) for n in range(JUDGED)})
    trained = train_ranker(LOOK, samples[:JUDGED], judgements)
    statistics = np.stack([joined(sample) for sample in samples])

    def shortfall(model):
        vectors, unjudged = embed(model, statistics[JUDGED:]), labels[JUDGED:]
        same = (unjudged[:, None] == unjudged).astype(float)
        return 1 - g_and_m(cdist(vectors, vectors), same, 10)[0].mean()

    assert trained.better
    assert shortfall(trained.model) < shortfall(LOOK.model) / 2
    vectors = embed(trained.model, statistics)
    assert vectors.shape[1] <= 256
    assert held_out_distances(trained.model, vectors).fitted[:JUDGED].all()
