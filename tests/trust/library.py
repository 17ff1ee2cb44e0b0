"""A small synthetic deployment with one of everything, and what can be observed of it."""

import dataclasses

import numpy as np

from tests.servers import pattern, png
from texsim_client import Client, Item, SuppliedFeature

TRAINED = "sdot:level=0,textons=20"
IDS = [f"{kind}/{n}" for kind in ("wool", "écorce") for n in range(6)]
ROWS = np.arange(240, dtype=np.float32).reshape(30, 8) ** 2 % 37 % 4


def image_of(id):
    return png(pattern(IDS.index(id)))


def fill(address):
    with Client(address, collection="images") as client:
        client.create_collection(["lbp-basic", TRAINED], size=64)
        client.ingest(Item(id, image_of(id), {"kind": id.partition("/")[0]}) for id in IDS)
        client.wait(client.train(TRAINED))
        client.create_truth("kinds", folders=True)
        client.evaluate("kinds")
        client.create_monitor("watch", truth="kinds", interval_seconds=86400)
    with Client(address, collection="vectors") as client:
        dense = SuppliedFeature("dense", "euclidean", 8)
        client.create_collection(supplied=[dense, SuppliedFeature("sparse", "chi-square", 8, True)])
        vectors = ({"dense": row, "sparse": row} for row in ROWS)
        client.ingest(Item(f"row{n}", vectors=each) for n, each in enumerate(vectors))


def stored_state(address):
    """Everything that a client can read, and searches by each feature and by all at once."""
    state = {}
    with Client(address) as client:
        state["operations"] = list(client.list_operations())
        for collection in list(client.list_collections()):
            client.collection = collection.name
            textures = list(client.list_textures())
            names = [feature.name for feature in collection.features]
            state[collection.name] = {
                "settings": collection,
                "textures": textures,
                "images": [client.get_image(each.id) for each in textures if each.digest],
                "searches": [
                    client.search(id=each.id, feature=feature, n=5)
                    for each in textures[:4]
                    for feature in [*names, dict.fromkeys(names, 1)]
                ],
                "truths": list(client.list_truths()),
                "evaluations": [client.get_evaluation(e.name) for e in client.list_evaluations()],
                "monitors": [
                    (
                        dataclasses.replace(each, last_check=None),
                        next(client.list_checks(each.name)),
                    )
                    for each in client.list_monitors()
                ],
            }
    return state
