import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from texsim_client import FailedPrecondition, Item, NotFound

COUNT = 48


def speckled(seed, bright):
    """Grain of any coarseness, with faint specks that only this synthetic judge cares about."""
    random = np.random.default_rng(seed)
    grain = gaussian_filter(random.normal(size=(128, 128)), random.uniform(1, 6, 2))
    specks = gaussian_filter(1.0 * (random.random((128, 128)) < 0.003), 0.7)
    pixels = 128 + 25 * grain / grain.std() + (120 if bright else -120) * specks
    return pixels.clip(0, 255).astype(np.uint8)


@pytest.fixture
def library(client):
    client.create_collection("perceptual", size=128)
    client.ingest(Item(f"t{n}", speckled(n, n % 2), {"side": str(n % 2)}) for n in range(COUNT))
    return client


def test_judgements_improve_the_ranker_and_its_score_stays_honest(library):
    library.create_truth("specks", metadata_key="side")
    training = library.wait(library.train(truth="specks")).training
    assert training.replaced
    assert training.after > training.before
    assert library.get_collection().features[0].trained

    unseen = library.search(speckled(1000, bright=True), n=8).hits
    assert sum(hit.metadata["side"] == "1" for hit in unseen) >= 7
    (result,) = library.evaluate("specks").results
    assert result.cross_validated


def test_random_judgements_leave_the_ranker_alone(library):
    before = library.get_collection()
    classes = np.random.default_rng(0).integers(0, 4, COUNT)
    library.create_truth("noise", labels={f"t{n}": str(label) for n, label in enumerate(classes)})
    assert not library.wait(library.train(truth="noise")).training.replaced
    assert library.get_collection() == before


def test_training_says_when_it_has_too_little(library):
    with pytest.raises(NotFound, match="absent"):
        library.train(truth="absent")
    library.create_truth("few", labels={"t0": "a", "t1": "a", "t2": "b"})
    with pytest.raises(FailedPrecondition, match="cannot train on 'few'"):
        library.wait(library.train(truth="few"))
