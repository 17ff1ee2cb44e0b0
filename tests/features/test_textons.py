from itertools import product

import numpy as np
import pytest
import skimage.data
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.cluster.vq import vq
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from texsim_features import Feature, Picture, extract
from texsim_features.autoregressive.mgssar import mgssar_parameters
from texsim_features.autoregressive.mrsar import mrsar_parameters
from texsim_features.filters.mr8 import mr8_responses
from texsim_features.textons.aura import aura_matrix
from texsim_features.textons.nearest import nearest_textons
from texsim_features.textons.rebuild import VOCABULARIES, fit_all

LEARNED = ["sdot", "mrsar-am", "nbrhd-am", "vz-mr8", "vz-neighbourhood", "vz-mrf"]
GRASS = skimage.data.grass()[:64, :90]
FLAT = np.full((64, 64), 9, np.uint8)


def plain_aura(labels, count, neighbourhood):
    reach = neighbourhood // 2
    pairs = np.zeros((count, count))
    for (y, x), label in np.ndenumerate(labels):
        around = labels[max(y - reach, 0) : y + reach + 1, max(x - reach, 0) : x + reach + 1]
        pairs[label] += np.bincount(around.ravel(), minlength=count)
        pairs[label, label] -= 1
    return (pairs + np.tril(pairs.T, -1))[np.tril_indices(count)] / pairs.sum()


def plain_labels(vectors, name):
    """Label rows x columns x dimensions with the shipped dictionary for level 0."""
    model = Feature.parse(name).model
    scaled = vectors.reshape(-1, vectors.shape[2]) / model["scale"][0]
    return cdist(scaled, model["textons"][0]).argmin(axis=1).reshape(vectors.shape[:2])


def weber(vectors):
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors * np.log(1 + lengths / 0.03) / lengths


def assert_same_histogram(actual, expected):
    """A site almost half way between two textons may go to either."""
    assert np.abs(np.asarray(actual) - expected).sum() < 0.01


@given(st.integers(1, 14), st.integers(2, 14), st.integers(1, 70), st.sampled_from([3, 7, 21]))
def test_aura_matrix_matches_plain_loops(rows, columns, count, neighbourhood):
    labels = np.random.default_rng(0).integers(count, size=(rows, columns), dtype=np.uint16)
    expected = plain_aura(labels, count, neighbourhood)
    np.testing.assert_allclose(aura_matrix(labels, count, neighbourhood), expected, rtol=1e-6)


def test_a_lone_site_is_its_own_neighbour():
    assert aura_matrix(np.ones((1, 1), np.uint16), 2, 21).tolist() == [0, 0, 1]


def test_a_dictionary_larger_than_the_feature_is_refused():
    mismatched = Feature.parse("sdot:textons=2").with_model(Feature.parse("sdot").model)
    with pytest.raises(ValueError, match="more than 2 textons"):
        mismatched.extract(Picture(GRASS, 64))


@given(st.integers(1, 500), st.integers(1, 30), st.integers(1, 20))
def test_nearest_textons_match_scipy(sites, count, dimensions):
    random = np.random.default_rng(0)
    vectors = random.normal(size=(dimensions, sites)).astype(np.float32)
    textons = random.normal(size=(count, dimensions)).astype(np.float32)
    scale = random.uniform(0.5, 2, dimensions).astype(np.float32)
    chosen = textons[nearest_textons(vectors, textons, scale)]
    distances = np.linalg.norm(vectors.T / scale - chosen, axis=1)
    np.testing.assert_allclose(distances, vq(vectors.T / scale, textons)[1], atol=1e-3)


@pytest.mark.parametrize(
    ("name", "local"), [("sdot", mgssar_parameters), ("mrsar-am", mrsar_parameters)]
)
def test_model_auras_match_plain_steps(name, local):
    labels = plain_labels(local(Picture(GRASS, 128).level(0)).transpose(1, 2, 0), name)
    vector = extract(GRASS, f"{name}:level=0,neighbourhood=11", 128)
    assert_same_histogram(vector, plain_aura(labels, 200, 11))


@pytest.mark.parametrize(("size", "stride"), [(64, 1), (256, 2)])
def test_patch_features_match_plain_steps(size, stride):
    z = Picture(GRASS, size).level(0).z
    rows, columns = (range(0, length - 18, stride) for length in z.shape)
    patches = np.array([z[y : y + 19, x : x + 19].ravel() for y, x in product(rows, columns)])
    patches = patches.reshape(len(rows), len(columns), 361)
    labels = plain_labels(weber(np.delete(patches, 180, axis=2)), "vz-mrf")
    centres = np.clip(16 * (patches[..., 180] + 3) // 6, 0, 15).astype(int)
    joint = np.zeros((200, 16))
    np.add.at(joint, (labels, centres), 1 / labels.size)

    assert_same_histogram(extract(GRASS, "vz-mrf:level=0", size), joint.ravel())
    assert_same_histogram(extract(GRASS, "vz-neighbourhood:level=0", size), joint.sum(axis=1))
    spaced = labels[:: 4 // stride, :: 4 // stride]
    assert_same_histogram(extract(GRASS, "nbrhd-am:level=0", size), plain_aura(spaced, 200, 21))


def test_vz_mr8_matches_plain_steps():
    responses = mr8_responses(Picture(GRASS, 64).level(0)).transpose(1, 2, 0)
    labels = plain_labels(weber(responses), "vz-mr8")
    expected = np.bincount(labels.ravel(), minlength=200) / labels.size
    assert_same_histogram(extract(GRASS, "vz-mr8:level=0", 64), expected)


def test_glam_matches_plain_steps():
    greys = np.clip(8 * (Picture(GRASS, 64).level(0).z + 3) // 6, 0, 7).astype(int)
    assert_same_histogram(extract(GRASS, "glam:level=0,greys=8", 64), plain_aura(greys, 8, 21))


@pytest.mark.parametrize("name", LEARNED)
@pytest.mark.parametrize("textons", [7, 300])
@pytest.mark.parametrize("image", [GRASS, FLAT], ids=["grass", "flat"])
def test_any_size_works_before_and_after_training_on_one_image(name, textons, image):
    shipped = Feature.parse(f"{name}:textons={textons}")
    trained = shipped.fit([shipped.sample(Picture(image, 64))])
    assert all(np.isfinite(array).all() for array in trained.model.values())
    before, after = (np.asarray(each.extract(Picture(GRASS, 64))) for each in (shipped, trained))
    assert before.shape == after.shape
    np.testing.assert_allclose([before.sum(), after.sum()], 5, rtol=1e-4)


def test_training_is_repeatable_and_as_good_as_scikit_learn():
    feature = Feature.parse("sdot:textons=12")
    photographs = [skimage.data.grass(), skimage.data.brick(), skimage.data.gravel()]
    first, second = (
        feature.fit([feature.sample(Picture(image, 128)) for image in photographs]) for _ in "12"
    )
    assert first.identity == second.identity != feature.identity

    levels = [Picture(image, 128).level(0) for image in photographs]
    vectors = np.hstack([mgssar_parameters(level).reshape(54, -1) for level in levels]).T
    np.testing.assert_allclose(first.model["scale"][0], vectors.std(axis=0), rtol=0.1)
    vectors = vectors / first.model["scale"][0]
    error = (vq(vectors, first.model["textons"][0])[1] ** 2).sum()
    assert error < 1.2 * KMeans(12, random_state=0).fit(vectors).inertia_


def test_features_on_one_picture_keep_their_own_dictionaries():
    picture = Picture(GRASS, 64)
    for spec in ("sdot", "sdot:textons=5"):
        np.testing.assert_array_equal(
            Feature.parse(spec).extract(picture), extract(GRASS, spec, 64)
        )


def test_rebuilding_gives_dictionaries_like_the_shipped_ones(tmp_path):
    Image.fromarray(GRASS).save(tmp_path / "grass.png")
    rebuilt = fit_all([tmp_path / "grass.png"])
    for vocabulary in VOCABULARIES:
        for name, shipped in vocabulary.shipped(textons=10).items():
            assert rebuilt[vocabulary][name].shape == shipped.shape
