import numpy as np
import pytest
import skimage.data

from texsim_evaluation.learning import held_out_distances
from texsim_features import Feature, FeatureError, decode, extract
from texsim_features.perceptual import backbone

BRICK = skimage.data.brick()


@pytest.fixture
def transformers():
    return pytest.importorskip("transformers", reason="needs the reference extra")


def test_a_client_cannot_name_the_backbone():
    with pytest.raises(FeatureError, match="no parameter"):
        Feature.parse("perceptual-deep:backbone=folder")


def test_it_ranks_pertex_as_people_did_and_knows_it_was_fitted_to_it(research_data):
    # People put 15 and 218 together, and 4 far from both.
    images = [research_data / "pertex" / "images" / f"{n:03}.png" for n in (15, 218, 4)]
    images[2] = np.fliplr(decode(images[2]))
    vectors = np.array([extract(image, "perceptual-deep") for image in (*images, BRICK)])
    assert vectors.shape[1] <= 256
    distances, fitted = held_out_distances(Feature.parse("perceptual-deep").model, vectors)
    assert fitted.tolist() == [True, True, True, False]
    assert distances[0, 1] < distances[0, 2:].min()


def test_a_folder_serves_only_while_it_holds_the_same_weights(transformers, tmp_path, monkeypatch):
    network = transformers.AutoModel.from_pretrained(backbone.DEFAULT_BACKBONE)
    network.save_pretrained(tmp_path / "same")
    next(p for p in network.parameters() if p.shape == (1536, 384)).data *= 1.2
    network.save_pretrained(tmp_path / "retrained")

    expected = extract(BRICK, "perceptual-deep")
    monkeypatch.setenv(backbone.VARIABLE, str(tmp_path / "same"))
    np.testing.assert_allclose(extract(BRICK, "perceptual-deep"), expected, atol=1e-4)
    monkeypatch.setenv(backbone.VARIABLE, str(tmp_path / "retrained"))
    with pytest.raises(FeatureError, match="fitted over another backbone"):
        extract(BRICK, "perceptual-deep")


def test_a_folder_without_a_model_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv(backbone.VARIABLE, str(tmp_path))
    with pytest.raises(FeatureError, match=f"cannot load.*{backbone.VARIABLE}"):
        extract(BRICK, "perceptual-deep")
