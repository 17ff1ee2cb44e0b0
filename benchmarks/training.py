"""What `Train` learns over stored vectors: `python -m benchmarks.training`.

Each set is dealt in two. A head is trained on one half and scored on the other, and then the
reverse. No ranker has seen a judgement of the set: a part fitted to it is taken out first.
"""

import time
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import compress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.spatial.distance import cdist
from skimage.color import rgb2lab
from sklearn.kernel_ridge import KernelRidge
from sklearn.manifold import ClassicalMDS
from sklearn.model_selection import GridSearchCV
from threadpoolctl import threadpool_limits

from benchmarks.caching import Array, cached
from benchmarks.libraries.images import (
    Shot,
    class_tokens,
    fitting_sources,
    image_sets,
    look_statistics,
)
from benchmarks.markdown import header, row
from texsim_client import Client, Item, SuppliedFeature
from texsim_evaluation import Judgements, g_and_m
from texsim_evaluation.learning import Input, train_head
from texsim_features import Feature, Model, extract, head
from texsim_features.look import feature as look
from texsim_features.perceptual.ranker import stages, with_stage
from texsim_server.server import Server
from texsim_server.settings import Settings

TRIPLETS = 500
SWATCHES = slice(None, None, 4)
FITTED_PART = {"first": "materials", "pertex": "shipped"}


def rows_of(name: str) -> slice:
    return SWATCHES if name == "swatches" else slice(None)


@cache
def stored(name: str, feature: str) -> Input:
    """A set's vectors, as a collection would hold them."""
    rows = rows_of(name)
    if feature == "dinov2":
        return Input(feature, "cosine", list(class_tokens(name)[rows]))
    model = with_stage(Feature.parse(feature).model or {}, FITTED_PART.get(name, "own"), {})
    if feature == "look":
        return Input(feature, "euclidean", look.embed(model, look_statistics(name)[rows]), 1, model)
    shots = image_sets()[name][rows]
    vectors = cached(f"{feature} of {name}", lambda shot: extract(shot.pixels(), feature), shots)
    if model and not stages(model):
        vectors = vectors[:, : model["appearance"].shape[1]]
    return Input(feature, "euclidean", vectors, 1, model)


def truths() -> Iterator[tuple[str, str, Judgements]]:
    sources = fitting_sources()
    yield "Material samples", "first", sources.material_judgements
    yield "Pertex", "pertex", sources.pertex_judgements
    shots = image_sets()["swatches"][SWATCHES]
    ids = [str(shot.path) for shot in shots]
    measured = cached("colour truths of swatches", _colour_and_contrast, shots)
    for title, columns in ("hue", [1, 2]), ("brightness", [0]), ("contrast", [3]):
        distances = cdist(measured[:, columns], measured[:, columns])
        yield f"Swatches by {title}", "swatches", Judgements.from_matrix(ids, distances, "distance")


def _colour_and_contrast(shot: Shot) -> Array:
    """By scikit-image, so that no code is shared with the features."""
    pixels = np.atleast_3d(shot.pixels())
    lab = rgb2lab(np.broadcast_to(pixels, (*pixels.shape[:2], 3))).reshape(-1, 3)
    return np.append(lab.mean(axis=0), lab[:, 0].std())


def score(vectors: Array, truth: Judgements) -> float:
    return float(g_and_m(cdist(vectors, vectors), truth.similarity, 10)[0].mean())


def kernel_ridge(inputs: Array, truth: Judgements, unseen: Array) -> Array:
    """The plain alternative: onto a scaling of people's distances, tuned by cross-validation."""
    targets = ClassicalMDS(16, metric="precomputed").fit_transform(1 - truth.similarity)
    grid = {"alpha": [0.001, 0.01, 0.1, 1], "gamma": [0.03, 0.1, 0.3, 1]}
    search = GridSearchCV(KernelRidge(kernel="rbf"), grid, scoring="neg_mean_squared_error")
    return search.fit(inputs, np.nan_to_num(targets)).predict(unseen)


def triplets(truth: Judgements) -> Judgements:
    """Random ones, answered as the truth would answer them."""
    random = np.random.default_rng(0)
    answers = []
    for _ in range(TRIPLETS):
        anchor, *pair = random.choice(len(truth), 3, replace=False)
        nearer, farther = sorted(pair, key=lambda other: -truth.similarity[anchor, other])
        answers.append((truth.ids[anchor], truth.ids[nearer], truth.ids[farther]))
    return Judgements.from_triplets(answers)


def one_half(inputs: Sequence[Input], truth: Judgements, judged: Array) -> list[float]:
    known, unknown = (truth.subset(compress(truth.ids, rows)) for rows in (judged, ~judged))
    vectors = [each.vectors for each in inputs]

    def fitted(judgements: Judgements) -> Model:
        rows = [truth.ids.index(id) for id in judgements.ids]
        given = [each._replace(vectors=[each.vectors[n] for n in rows]) for each in inputs]
        return train_head(given, judgements).model

    model = fitted(known)
    parts = head.standardised(model, vectors)
    joined = np.hstack(parts)
    return [
        score(head.starting_point(model, parts)[~judged], unknown),
        score(head.embed(model, vectors)[~judged], unknown),
        score(kernel_ridge(joined[judged], known, joined[~judged]), unknown),
        score(head.embed(fitted(triplets(known)), vectors)[~judged], unknown),
    ]


COLLECTIONS = {
    "default": ("look", "perceptual", "colour"),
    "`perceptual` only": ("perceptual", "colour"),
    "DINOv2 supplied": ("dinov2",),
}


def cost(textures: int, judged: int) -> None:
    """A whole `Train` in a real server, on random supplied vectors judged by two columns."""
    vectors = np.random.default_rng(0).normal(size=(textures, 256)).astype(np.float32)
    labels = {str(n): str(vectors[n, :2] > 0) for n in range(judged)}
    with (
        TemporaryDirectory() as folder,
        Server(Settings(data=Path(folder), listen="127.0.0.1:0")) as server,
        Client(server.address) as client,
    ):
        client.create_collection(supplied=[SuppliedFeature("mine", "euclidean", 256)])
        client.ingest(Item(str(n), vectors={"mine": each}) for n, each in enumerate(vectors))
        client.create_truth("signs", labels=labels)
        start = time.process_time()
        training = client.wait(client.train(truth="signs")).training
        assert training.replaced
        row(f"{textures:,}", f"{judged:,}", f"{time.process_time() - start:.1f}")


def quality() -> None:
    header("Truth", "Collection", "Before", "After", "Kernel ridge", f"After {TRIPLETS} triplets")
    for title, name, truth in truths():
        judged = np.random.default_rng(1).permutation(len(truth)) % 2 == 0
        for collection, (ranker, *others) in COLLECTIONS.items():
            inputs = [stored(name, ranker), *(stored(name, f)._replace(weight=0) for f in others)]
            halves = [one_half(inputs, truth, rows) for rows in (judged, ~judged)]
            row(title, collection, *np.mean(halves, axis=0))


if __name__ == "__main__":
    with threadpool_limits(1):
        quality()
        header("Textures", "Judged", "Processor seconds")
        for sizes in (5_000, 300), (50_000, 300), (5_000, 1_500):
            cost(*sizes)
