import csv
import json
from concurrent.futures import ThreadPoolExecutor
from operator import itemgetter

import numpy as np
import pytest

from tests.console.sites import bearer, image, stock
from tests.servers import texsim_json
from texsim_client import Item, SuppliedFeature
from texsim_client.experiments import Participant
from texsim_server.quality.truths import judgements_of

IDS = [f"t{n:02}" for n in range(6)]


@pytest.fixture
def study(api, client):
    stock(client, 6)
    return Study(api)


class Study:
    """The experiment named e."""

    def __init__(self, api):
        self.api = api
        self.tokens = {}

    def create(self, kind, **design):
        self.tokens = {}
        return self.api.post("experiments", json={"name": "e", "kind": kind, **design})

    def call(self, method, route, token, **body):
        url = self.api.base_url.join(f"/api/participation/{route}")
        return self.api.request(method, url, headers=bearer(token), json=body or None)

    def join(self, name):
        invitation = self.api.post("experiments/e/invitation").json()["token"]
        return self.call("POST", "join", invitation, participant=name)

    def token(self, name):
        if name not in self.tokens:
            self.tokens[name] = self.join(name).json()["token"]
        return self.tokens[name]

    def sitting(self, name):
        sitting = self.call("GET", "sitting", self.token(name)).json()
        for trial in sitting["trials"]:
            trial["pairs"] = [pair["ids"] for pair in trial["pairs"]]
        arrangement = sitting["arrangement"]
        arrangement["groups"] = [group["ids"] for group in arrangement["groups"]]
        return sitting

    def put(self, route, name, **body):
        if "groups" in body:
            body["groups"] = [{"ids": ids} for ids in body["groups"]]
        return self.call("PUT", route, self.token(name), **body)

    def answer_all(self, name, choose):
        def answer(trial):
            return self.put("answer", name, trial=trial["number"], pair=choose(trial["pairs"]))

        with ThreadPoolExecutor(4) as pool:
            assert {r.status_code for r in pool.map(answer, self.sitting(name)["trials"])} == {204}

    def participants(self):
        return self.api.get("experiments/e").json()["participants"]

    def save(self):
        return self.api.post("experiments/e/truth", json={"name": "said"})


def said(server, client):
    return judgements_of(server.service.collections.get(client.collection), "said")


def lowest(pairs):
    return min(pairs, key=sorted)


def test_everyone_gets_the_same_trials_in_an_order_and_on_sides_of_their_own(study):
    study.create("pair-of-pairs", trial_count=60)
    ann, bob = (study.sitting(name)["trials"] for name in ("Ann", "Bob"))
    assert ann == study.sitting("Ann")["trials"]
    assert [trial["number"] for trial in ann] != [trial["number"] for trial in bob]

    def content(trials):
        return {frozenset(map(frozenset, trial["pairs"])) for trial in trials}

    assert content(ann) == content(bob)
    assert len(content(ann)) == 60
    assert all(len(trial) == 2 and set(map(len, trial)) == {2} for trial in content(ann))
    assert 10 < sum(lowest(trial["pairs"]) == trial["pairs"][0] for trial in ann) < 50


def test_typing_a_name_that_is_taken_opens_nothing(study):
    study.create("pair-of-pairs", trial_count=5)
    study.answer_all("Zoë Lee", lowest)
    assert study.join(" zoe\u0308  LEE").status_code == 409
    assert study.join(" ").status_code == 400
    assert study.participants() == [{"participant": "Zoë Lee", "done": 5, "finished": True}]


def test_a_removed_participant_cannot_come_back_from_an_open_tab(study, api):
    study.create("grouping")
    study.put("arrangement", "Ann", groups=[IDS[:2]])
    api.delete("experiments/e/sitting?participant=ann")
    assert study.put("arrangement", "Ann", groups=[IDS[:2]]).status_code == 401
    assert study.participants() == []
    study.join("Ann")  # a namesake
    assert study.put("arrangement", "Ann", groups=[IDS[:2]]).status_code == 401


def test_a_saved_truth_says_when_the_answers_have_changed(study, client):
    def outdated():
        said = [truth.outdated for truth in client.get_experiment("e").truths]
        assert [truth.outdated for truth in client.list_truths()] == said
        return said

    study.create("pair-of-pairs", trial_count=30)
    study.answer_all("Ann", lowest)
    for change in (
        lambda: study.answer_all("Bob", lowest),
        lambda: client.delete_sitting("e", "Bob"),
        lambda: client.delete_textures(["t00"]),
    ):
        client.save_answers("e", "said", replace=True)
        assert outdated() == [False]
        change()
        assert outdated() == [True]
    assert "have changed" in client.evaluate("said").notes[-1]
    client.delete_truth("said")
    assert outdated() == []


@pytest.mark.parametrize("kind", ["grouping", "pair-of-pairs"])
def test_exported_answers_read_back_as_the_same_truth(kind, api, server, client, tmp_path):
    ids = ["=1+1", "007", "a,b;c", 'say "é"', "-x", "mar-1"]
    stock(client, 0).ingest(Item(id, image(seed)) for seed, id in enumerate(ids))
    study = Study(api)
    study.create(kind, trial_count=40)
    for cut, name in enumerate(["=cmd|x", "@Ann", "NA"], 2):
        if kind == "grouping":
            study.put("arrangement", name, groups=[ids[:cut], ids[cut:5]], finished=True)
        else:
            study.answer_all(name, itemgetter(cut % 2))
    study.save()
    saved = said(server, client)

    file = tmp_path / "answers.csv"
    where = ["--server", server.address, "--collection", client.collection]
    texsim_json("experiment", "export", "e", file, *where)
    assert file.read_bytes() == api.get("experiments/e/answers").content
    cells = {cell for row in csv.reader(file.read_text("utf-8-sig").splitlines()) for cell in row}
    assert {"'=cmd|x", "'@Ann", "'=1+1", "'007"} <= cells
    texsim_json("truth", "add", "said", file, "--replace", *where)
    read = said(server, client)
    assert read.ids == saved.ids
    assert sorted(read.trials.tolist()) == sorted(saved.trials.tolist())
    np.testing.assert_array_equal(read.similarity, saved.similarity)
    (listed,) = texsim_json("experiment", "list", *where)["experiments"]
    assert len(listed["participants"]) == 3


def test_deleted_textures_finish_nobody(study, client):
    study.create("pair-of-pairs", trial_count=5)
    study.answer_all("Ann", lowest)
    study.token("Bob")
    client.delete_textures(IDS)
    assert [each["finished"] for each in study.participants()] == [True, False]
    assert client.get_experiment("e").missing_count == 6
    assert study.call("GET", "sitting", study.token("Bob")).status_code == 409


def test_records_from_before_there_were_links_open_whole(server, client):
    stock(client, 4)
    collection = server.service.collections.get(client.collection)
    experiment = {
        "name": "e",
        "kind": "pair-of-pairs",
        "created": "2026-12-01T10:00:00Z",
        "seed": "0123456789abcdef",
        "digests": {texture.id: texture.digest for texture in client.list_textures()},
        "trials": [[IDS[:2], IDS[2:4]]],
    }
    arrangement = {"groups": [], "finished": False, "revision": 0, "window": ""}
    ann = {"name": "Ann", "choices": {"0": 1}, "arrangement": arrangement}
    for kind, name, record in (
        ("experiment", "e", experiment),
        ("participant in e (0123456789abcdef)", "ann", ann),
    ):
        collection.store.put_record(collection.scope, kind, name, json.dumps(record).encode())
    with Participant(server.address, api_key=client.invite("e", "Ann")) as returning:
        (trial,) = returning.get_sitting().trials
    assert sorted(trial.pairs[trial.chosen].ids) == IDS[2:4]


def test_the_truth_holds_every_answer_with_the_chosen_pair_first(study, server, client):
    study.create("pair-of-pairs", trial_count=20)
    assert study.save().status_code == 409
    for name in ("Ann", "Bob"):
        study.answer_all(name, lowest)
    assert study.save().json()["trial_count"] == 40
    assert all(sorted(t[:2]) < sorted(t[2:]) for t in said(server, client).trials.tolist())
    assert client.evaluate("said").measure == "pair-of-pairs"


def test_only_finished_groupings_count_and_the_ungrouped_stand_alone(study, server, client):
    study.create("grouping")
    study.put("arrangement", "Ann", groups=[IDS[:3], IDS[3:5]], finished=True)
    study.put("arrangement", "Bob", groups=[IDS[:2]], finished=True)
    study.put("arrangement", "Cy", groups=[IDS])
    study.save()
    assert said(server, client).similarity[0].tolist() == [1, 1, 0.5, 0, 0, 0]


def test_a_stale_window_cannot_overwrite_a_grouping(study):
    study.create("grouping")
    assert study.put("arrangement", "Ann", groups=[IDS[:2]]).json()["revision"] == 1
    assert study.put("arrangement", "Ann", groups=[IDS[2:]]).status_code == 409
    assert study.sitting("Ann")["arrangement"]["groups"] == [IDS[:2]]


def test_a_window_that_missed_a_reply_carries_on_and_no_other_does(study):
    study.create("grouping")
    for group in (IDS[:2], IDS[:3]):
        assert study.put("arrangement", "Ann", groups=[group], window="a").status_code == 200
    read = study.sitting("Ann")["arrangement"]
    assert study.put("arrangement", "Ann", groups=[IDS], window="b").status_code == 409
    assert study.put("arrangement", "Ann", groups=[IDS[:4]], window="a").json()["revision"] == 3
    assert study.put("arrangement", "Ann", **read).status_code == 409
    assert study.sitting("Ann")["arrangement"]["groups"] == [IDS[:4]]


def test_a_sitting_resumes_after_backup_and_restore(study, client, tmp_path):
    study.create("pair-of-pairs", trial_count=5)
    first = study.sitting("Zoë/Lee")["trials"][0]
    study.put("answer", "Zoë/Lee", trial=first["number"], pair=first["pairs"][1])
    before = study.sitting("Zoë/Lee")
    client.backup(tmp_path / "backup", [client.collection])
    client.delete_collection()
    client.restore(tmp_path / "backup")
    assert study.sitting("Zoë/Lee") == before
    assert study.save().json()["trial_count"] == 1


def test_what_was_said_of_a_deleted_or_replaced_image_is_left_out(study, server, client):
    study.create("pair-of-pairs", trial_count=105)  # every possible trial
    study.answer_all("Ann", lowest)
    client.delete_textures(["t00"])
    client.ingest([Item("t01", image(99))])
    assert len(study.sitting("Ann")["trials"]) == study.save().json()["trial_count"] == 15
    assert said(server, client).ids == tuple(IDS[2:])


def test_impossible_designs_and_answers_are_refused(study):
    for design in ({"texture_count": 3}, {"trial_count": 106}, {"name": "a/b"}):
        assert study.create("pair-of-pairs", **design).status_code == 400
    assert study.create("grouping", ids=[*IDS, "nope"]).status_code == 404
    assert study.create("grouping", ids=IDS[:4]).json()["ids"] == IDS[:4]
    assert study.create("grouping").status_code == 409
    for refused in (
        study.put("arrangement", "Ann", groups=[IDS[:2], IDS[1:3]]),
        study.put("arrangement", "Ann", groups=[IDS]),
        study.put("answer", "Ann", trial=0, pair=IDS[:2]),
    ):
        assert refused.status_code == 400
    assert study.sitting("Ann")["arrangement"]["groups"] == []


def test_answers_go_with_their_participant_or_their_experiment(study, api):
    study.create("grouping")
    for name in ("Ann", "Bob"):
        study.put("arrangement", name, groups=[IDS[:2]])
    api.delete("experiments/e/sitting?participant=ann")
    assert [each["participant"] for each in study.participants()] == ["Bob"]
    api.delete("experiments/e")
    assert api.get("experiments").json() == []
    study.create("grouping")
    assert study.participants() == []


def test_textures_without_images_are_not_drawn(api, client):
    client.create_collection(supplied=[SuppliedFeature("v", "euclidean", 1)])
    client.ingest(Item(str(n), image(n) if n < 5 else None, vectors={"v": [n]}) for n in range(50))
    assert sorted(Study(api).create("grouping").json()["ids"]) == list("01234")
