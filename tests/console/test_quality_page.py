import json

import pytest
from playwright.sync_api import expect

from tests.console.gestures import answer, download, press
from tests.console.sites import link, stock, stored_ids, upload
from tests.servers import pattern, png
from texsim_client import Item


def test_an_evaluation_shows_its_leaderboard_and_its_worst_queries(page, server, client, api):
    stock(client, 24, ["colour", "lbp-basic"])
    page.goto(link(server, "quality", client))
    labels = "id,class\n" + "".join(f"t{n:02},{'abc'[n % 3]}\n" for n in range(24))
    page.get_by_label("Files", exact=True).set_input_files(upload("classes.csv", labels.encode()))
    press(page, "Import")
    press(page, "Evaluate")
    rows = page.locator(".leaderboard tbody tr")
    expect(rows).to_have_count(2)

    (summary,) = api.get("evaluations").json()["evaluations"]
    results = api.get(f"evaluations/{summary['name']}").json()["results"]
    best = min(results, key=lambda result: result["rank"])
    expect(rows.first).to_contain_text(best["feature"])
    for figure in ("value", "low", "high"):
        expect(rows.first).to_contain_text(f"{best['scores']['g@10'][figure] + 1e-9:.3f}")
    expect(page.get_by_text("cross-validated")).to_have_count(0)
    worst = min(best["queries"], key=lambda query: query["score"])
    shown = page.locator(".comparison").first.locator("bdi")
    expect(shown).to_have_text([worst["id"], *worst["people"], *worst["machine"]])

    expect(page.get_by_text("G@10 is how closely the machine's top 10")).to_be_visible()

    client.create_truth("people", metadata_key="kind", replace=True)
    expect(page.get_by_text("Not evaluated yet")).to_be_visible()


def test_a_worst_query_opens_with_its_feature(page, server, client):
    stock(client, 12, ["colour", "lbp-basic"]).create_truth("kinds", metadata_key="kind")
    client.evaluate("kinds")
    page.goto(link(server, "quality", client))
    page.get_by_label("Feature").select_option("lbp-basic")
    page.locator(".comparison > .tile").first.click()
    expect(page.get_by_text("Nearest by lbp-basic")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Feature")).to_have_value("lbp-basic")


def test_a_truth_of_trials_shows_the_trials_that_the_machine_gets_wrong(page, server, client):
    stock(client, 8)
    trials = []
    for anchor in stored_ids(client):
        hits = [hit.id for hit in client.search(id=anchor).hits]
        near, far = hits[0], hits[-1]
        trials.append([anchor, far, near] if anchor == "t03" else [anchor, near, far])
    client.create_truth("triplets", trials=trials)
    page.goto(link(server, "quality", client))
    press(page, "Evaluate")
    anchor, chosen, passed_over = trials[3]
    expect(page.locator(".disagreement bdi")).to_have_text([anchor, chosen, anchor, passed_over])


def test_the_page_asks_what_a_file_does_not_show(page, server, client):
    stock(client, 4).create_truth("kinds", metadata_key="kind")
    ids = [*stored_ids(client), "gone"]
    rows = [[None if a == b else 1 + (a * b + a + b) % 5 for b in range(5)] for a in range(5)]
    study = json.dumps({"pilot": rows, "main": rows}).encode()
    page.goto(link(server, "quality", client))
    page.get_by_role("link", name="Add a ground truth").click()
    page.get_by_label("Files", exact=True).set_input_files(upload("study.json", study))
    press(page, "Import")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Sheet or variable").select_option("main")
    expect(dialog).not_to_contain_text("--")
    press(dialog, "Continue")
    dialog.get_by_label("Its numbers are").select_option("distance")
    press(dialog, "Continue")
    dialog.get_by_label("ids in order").fill("\n".join(ids))
    press(dialog, "Continue")
    press(dialog, "Leave them out")
    expect(page.get_by_text("4 textures · 1 unknown id left out")).to_be_visible()


def test_the_columns_of_several_files_are_chosen_on_the_page(page, server, client):
    stock(client, 4)
    rows = b"shown,picked,other,seconds\nt00,t01,t02,1.5\nt01,t03,t02,2.5\nt02,t00,t03,1.1\n"
    page.goto(link(server, "quality", client))
    chooser = page.get_by_label("Files", exact=True)
    chooser.set_input_files([upload("ann.csv", rows), upload("bob.csv", rows)])
    press(page, "Import")
    page.get_by_label("The file holds").select_option("triplets")
    page.get_by_text("Say what each column is").click()
    for place, role in enumerate(["anchor", "positive", "negative"], 1):
        page.get_by_label(f"Column {place}").select_option(role)
    press(page, "Continue")
    expect(page.get_by_text("6 answers · 2 participants")).to_be_visible()


def test_a_truth_is_downloaded_and_deleted_and_its_link_shows_no_other(page, server, client):
    stock(client)
    for name in ("first", "second"):
        client.create_truth(name, metadata_key="kind")
        evaluation = client.evaluate(name).name
    page.goto(link(server, "quality", client, truth="second"))
    assert download(page, "Download it")[1] == client.export_truth("second")
    press(page, "Delete it")
    answer(page, "Delete")
    expect(page.get_by_label("Ground truth")).to_have_text("first")

    for truth, message in [("second", "no ground truth named"), ("first", "not of this ground")]:
        page.goto(link(server, "quality", client, truth=truth, evaluation=evaluation))
        expect(page.get_by_text(message)).to_be_visible()
        expect(page.locator(".leaderboard")).to_have_count(0)


def test_any_truths_monitor_is_seen_to_fire_even_with_no_textures(page, server, client):
    stock(client)
    for name in ("shown", "other"):
        client.create_truth(name, metadata_key="kind")
    page.goto(link(server, "quality", client, truth="shown"))
    page.get_by_label("What to watch").select_option("other")
    press(page, "Watch")
    expect(page.get_by_text("healthy")).to_be_visible()

    client.delete_textures(stored_ids(client))
    client.run_monitor("other")
    expect(page.get_by_role("alert")).to_contain_text("Monitor other is firing")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    page.reload()
    expect(page.locator(".chart .mark.firing")).to_have_count(1)


def test_a_monitor_is_rebaselined_and_deleted(page, server, client):
    stock(client, 20).create_truth("kinds", metadata_key="kind")
    before = client.create_monitor("m", truth="kinds").baseline
    client.ingest(Item(f"t{n:02}", png(pattern(n % 2) + n)) for n in range(20))
    page.goto(link(server, "quality", client))
    monitor = page.get_by_role("region", name="Monitor m")
    press(monitor, "Rebaseline")
    answer(page, "Rebaseline")
    expect(monitor.locator(".series", has_text="G@10 1.000, baseline 1.000")).to_be_visible()
    assert before["g@10"] < 0.9
    press(monitor, "Delete")
    answer(page, "Delete")
    expect(monitor).to_have_count(0)
    assert not list(client.list_monitors())


def test_training_warns_outlives_a_reload_and_is_undone(page, server, client):
    client.create_collection(["lbp-basic", "colour"], size=64)
    shades = {n: 40 + 50 * (n % 4) for n in range(32)}  # which lbp-basic cannot see
    client.ingest(
        Item(f"t{n:02}", png(pattern(n) // 8 + shade), {"shade": str(shade)})
        for n, shade in shades.items()
    )
    client.create_truth("shades", metadata_key="shade")
    page.goto(link(server, "quality", client))
    press(page, "Train")
    expect(page.get_by_role("dialog")).to_contain_text("everyone's searches")
    answer(page, "Cancel")
    assert not list(client.list_operations(client.collection))

    press(page, "Train")
    with page.expect_response("**/train?*"):
        answer(page, "Train")
    page.reload()
    report = page.get_by_role("region", name="Training")
    expect(report).to_contain_text("was put to use")
    page.reload()
    expect(report).to_contain_text("Trained on 32 textures")
    (operation,) = client.list_operations(client.collection)
    figures = [float(text) for text in report.locator(".figures strong").all_inner_texts()]
    assert figures == pytest.approx([operation.training.before, operation.training.after], abs=6e-4)
    assert client.get_collection().ranker != "lbp-basic"

    press(page, "Undo the training")
    answer(page, "Undo")
    expect(report).to_contain_text("was undone")
    assert client.get_collection().ranker == "lbp-basic"
