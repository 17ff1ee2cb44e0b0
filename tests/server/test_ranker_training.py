import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from tests.servers import pattern, texsim_json
from texsim_client import FailedPrecondition, Item, NotFound
from texsim_evaluation.learning.views import as_jpeg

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


@pytest.mark.parametrize("named", ["", "perceptual"])
def test_judgements_improve_the_ranker_and_its_score_stays_honest(library, named):
    library.create_truth("specks", metadata_key="side")
    before = library.get_collection()
    training = library.wait(library.train(named, truth="specks")).training
    assert (training.feature, training.replaced) == (named or "learned", True)
    assert training.after > training.before
    features = library.get_collection().features
    assert [each.name for each in features if each.trained] == [training.feature]

    unseen = library.search(speckled(1000, bright=True), n=8).hits
    assert sum(hit.metadata["side"] == "1" for hit in unseen) >= 7
    (result,) = library.evaluate("specks", training.feature).results
    assert result.cross_validated
    assert result.g[10] == pytest.approx(training.after, abs=0.005)
    monitor = library.create_monitor("watch", truth="specks")
    assert monitor.baseline["g@10"] == pytest.approx(training.after, abs=0.005)

    library.wait(library.undo_training())
    assert library.get_collection() == before


def test_random_judgements_leave_the_ranker_alone(library):
    before = library.get_collection()
    classes = np.random.default_rng(0).integers(0, 4, COUNT)
    library.create_truth("noise", labels={f"t{n}": str(label) for n, label in enumerate(classes)})
    assert not library.wait(library.train(truth="noise")).training.replaced
    assert library.get_collection() == before


def test_a_second_file_of_each_picture_does_not_make_random_judgements_learnable(library):
    library.ingest(Item(f"copy{n}", as_jpeg(speckled(n, n % 2), 1, 90)) for n in range(COUNT))
    classes = np.random.default_rng(0).permutation(COUNT) % 8
    labels = {f"{kind}{n}": str(classes[n]) for kind in ("t", "copy") for n in range(COUNT)}
    library.create_truth("noise", labels=labels)
    assert not library.wait(library.train(truth="noise")).training.replaced


def test_training_says_when_it_has_too_little(library):
    with pytest.raises(NotFound, match="absent"):
        library.train(truth="absent")
    library.create_truth("few", labels={"t0": "a", "t1": "a", "t2": "b"})
    with pytest.raises(FailedPrecondition, match="cannot train on 'few'"):
        library.wait(library.train(truth="few"))


def test_refitting_a_feature_retires_the_head_over_it_until_that_is_undone(library):
    library.create_truth("specks", metadata_key="side")
    library.wait(library.train(truth="specks"))
    with_head = library.get_collection()
    training = library.wait(library.train("perceptual", truth="specks")).training
    assert training.ranker == "perceptual"
    assert "learned" not in [each.name for each in library.get_collection().features]
    library.wait(library.undo_training())
    restored = library.get_collection()
    assert restored.ranker == "learned"
    assert {f.identity for f in restored.features} == {f.identity for f in with_head.features}


def test_the_command_teaches_a_default_collection_brightness_and_undoes_it(server, client):
    client.create_collection(size=64)
    client.ingest(
        Item(f"t{n}", pattern(n) // 2 + 12 * (n % 3), {"level": str(n % 3)}) for n in range(36)
    )
    client.create_truth("brightness", metadata_key="level")
    place = "--server", server.address, "--collection", client.collection
    training = texsim_json("train", "--truth", "brightness", *place)
    assert training["before"] < 0.7 < 0.9 < training["after"]
    hits = client.search(pattern(100) // 2 + 24, n=8).hits
    assert {hit.metadata["level"] for hit in hits} == {"2"}
    assert texsim_json("train", "--undo", *place)["ranker"] == "look"
