"""A small collection of ready-made vectors, with a synthetic truth that they partly follow."""

import io

import numpy as np
from scipy.spatial.distance import cdist

from texsim.v1.quality import JudgementFile
from texsim_client import Item, SuppliedFeature

COUNT = 40
IDS = [f"{number:03}" for number in range(1, COUNT + 1)]
_random = np.random.default_rng(0)
POINTS = _random.normal(size=(COUNT, 4)).astype(np.float32)
VECTORS = {
    "good": (POINTS + 0.2 * _random.normal(size=POINTS.shape)).astype(np.float32),
    "poor": (POINTS + 2.0 * _random.normal(size=POINTS.shape)).astype(np.float32),
}
SIMILARITY = 1 - cdist(POINTS, POINTS) / cdist(POINTS, POINTS).max()


def matrix_file(matrix, name="people.csv"):
    text = io.BytesIO()
    header = ",".join(str(number) for number in range(1, len(matrix) + 1))
    np.savetxt(text, matrix, delimiter=",", header=header, comments="")
    return JudgementFile(name, text.getvalue())


def items(rows=range(COUNT), good="good"):
    return [
        Item(
            IDS[row],
            metadata={"side": "east" if POINTS[row, 0] > 0 else "west"},
            vectors={"good": VECTORS[good][row], "poor": VECTORS["poor"][row]},
        )
        for row in rows
    ]


def fill(client):
    client.create_collection(supplied=[SuppliedFeature(name, "euclidean", 4) for name in VECTORS])
    assert not any(result.error for result in client.ingest(items()))
    client.create_truth("people", matrix_file(SIMILARITY))
    return client
