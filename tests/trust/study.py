"""A synthetic study with every kind of record, and all that a client can read of it."""

import dataclasses
import json
import unicodedata

import httpx
import numpy as np

from tests.servers import pattern, png
from texsim_client import Client, Item, Source, SuppliedFeature
from texsim_client.experiments import Participant

COMPOSED, DECOMPOSED = (unicodedata.normalize(form, "chêne") for form in ("NFC", "NFD"))
IDS = [f"{kind}/{n}" for kind in ("ash", "elm", DECOMPOSED) for n in range(4)]
TWINS = {COMPOSED: png(pattern(30)), DECOMPOSED: png(pattern(31))}
FEATURE = "lbp-basic:level=0"
EXPERIMENTS = "/api/collections/study/experiments"


def image_of(id):
    return png(pattern(10 + IDS.index(id)))


def console(server):
    return httpx.Client(base_url=server.console_url, trust_env=False, timeout=300)


def fill(server):
    with Client(server.address, collection="study") as client:
        client.create_collection([FEATURE, "perceptual"], size=64)
        client.ingest(Item(id, image_of(id), {"wood": id.partition("/")[0]}) for id in IDS)
        client.get_image(IDS[0], thumbnail=True)
        add_truths(client)
        add_monitors(client)
        add_experiments(server, client)
    with Client(server.address, collection="twins") as client:
        client.create_collection(FEATURE, size=64)
        client.ingest(Item(id, image, {"name": id}) for id, image in TWINS.items())
        client.wait(client.update_collection(add_supplied=[SuppliedFeature("own", "euclidean", 2)]))
        client.ingest([Item("late", png(pattern(32)), {"tags": "a|b, c"}, {"own": np.ones(2)})])
    with Client(server.address, collection="shop") as client:
        add_products(client)


def add_products(client):
    """With what format 2 brought: lists, sources, a default ranker and a missing vector."""
    supplied = [SuppliedFeature(name, "cosine", 2) for name in ("a", "b")]
    client.create_collection(supplied=supplied, ranker="a@1 b@3")
    whole = Item("whole", None, {"tags": ["x", "y"]}, {"a": [0, 1], "b": [1, 2]})
    half = Item("half", vectors={"a": [2, 3]}, source=Source("/wood", "half.png", 5, 2**60))
    client.ingest([whole, half])


def add_truths(client):
    client.create_truth("woods", metadata_key="wood")
    client.create_truth("sorted", groupings=[[IDS[:6], IDS[6:]], [IDS[::2], IDS[1::2]]])
    client.create_truth("triplets", trials=[IDS[start : start + 3] for start in range(10)])
    for truth in ("woods", "sorted", "triplets"):
        client.evaluate(truth)


def add_monitors(client):
    client.create_monitor("quiet", truth="woods", interval_seconds=86400)
    client.create_monitor("firing", truth="sorted", minimums={"g@10": 1}, interval_seconds=86400)


def add_experiments(server, client):
    def joined(experiment, name):
        participant = Participant(server.address, api_key=client.invite(experiment))
        participant.join(name)
        return participant

    client.create_experiment("piles", "grouping", ids=IDS)
    with joined("piles", "First") as first, joined("piles", "Second") as second:
        first.arrange([IDS[:5], IDS[5:11]], finished=True)
        second.arrange([IDS[-2:]])
    client.create_experiment("pairs", "pair-of-pairs", ids=IDS, trial_count=6)
    with joined("pairs", "First") as first:
        for trial in first.get_sitting().trials[:4]:
            first.answer(trial.number, trial.pairs[0].ids)


def records(server):
    """As JSON. These were stored, so they must read the same whatever the features become."""
    with Client(server.address, collection="study") as client:
        found = {
            "textures": {each.id: each for each in client.list_textures()},
            "truths": {each.name: each for each in client.list_truths()},
            "evaluations": {
                each.name: client.get_evaluation(each.name) for each in client.list_evaluations()
            },
            "monitors": {
                each.name: {
                    "watch": each.watch,
                    "baseline": each.baseline,
                    "checks": {check.name: check for check in client.list_checks(each.name)},
                }
                for each in client.list_monitors()
            },
            "operations": {each.name: each for each in client.list_operations()},
        }
        for collection in client.list_collections():
            if collection.name == "shop":
                client.collection = "shop"
                found["shop"] = {"settings": collection, "textures": list(client.list_textures())}
    with console(server) as http:
        found["experiments"] = {each["name"]: each for each in http.get(EXPERIMENTS).json()}
        found["answers"] = {name: answers(http, name) for name in found["experiments"]}
    return json.loads(json.dumps(found, default=plain))


def answers(http, experiment):
    """The first participant's groups, and the pair that they chose in each trial."""
    path = f"{EXPERIMENTS}/{experiment}/sitting"
    sitting = http.get(path, params={"participant": "First"}).json()
    answered = [trial for trial in sitting["trials"] if trial.get("chosen") is not None]
    return {
        "groups": [group["ids"] for group in sitting["arrangement"]["groups"]],
        "pairs": {
            trial["number"]: sorted(trial["pairs"][trial["chosen"]]["ids"]) for trial in answered
        },
    }


def plain(value):
    return dataclasses.asdict(value) if dataclasses.is_dataclass(value) else str(value)
