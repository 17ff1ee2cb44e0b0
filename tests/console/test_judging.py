from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.console.sites import image, stock
from texsim_client import Item, SuppliedFeature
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

    def create(self, kind, **design):
        return self.api.post("experiments", json={"name": "e", "kind": kind, **design})

    def sitting(self, name):
        return self.api.get("experiments/e/sitting", params={"participant": name}).json()

    def put(self, route, name, **body):
        return self.api.put(f"experiments/e/{route}", params={"participant": name}, json=body)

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
    assert study.participants() == []


def test_a_participant_has_one_record_however_they_type_their_name(study):
    study.create("pair-of-pairs", trial_count=5)
    first = study.sitting("Zoë Lee")["trials"][0]
    for name, side in (("Zoë Lee", 0), (" zoe\u0308  LEE", 1)):
        study.put("answer", name, trial=first["number"], pair=first["pairs"][side])
    assert study.participants() == [{"participant": "Zoë Lee", "done": 1, "finished": False}]
    assert [trial["chosen"] for trial in study.sitting("zoë lee")["trials"]] == [1, *[None] * 4]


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
        study.put("arrangement", " ", groups=[IDS[:2]]),
        study.put("answer", "Ann", trial=0, pair=IDS[:2]),
    ):
        assert refused.status_code == 400
    assert study.participants() == []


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
