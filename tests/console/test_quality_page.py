from playwright.sync_api import expect

from tests.console.sites import link, stock, upload


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def test_an_evaluation_shows_its_leaderboard_and_its_worst_queries(page, server, client, api):
    stock(client, 24, ["colour", "lbp-basic"])
    page.goto(link(server, "quality", client))
    labels = "id,class\n" + "".join(f"t{n:02},{'abc'[n % 3]}\n" for n in range(24))
    page.get_by_label("File", exact=True).set_input_files(upload("classes.csv", labels.encode()))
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

    client.create_truth("people", metadata_key="kind", replace=True)
    page.reload()
    expect(page.get_by_text("Not evaluated yet")).to_be_visible()


def test_the_history_marks_an_alert(page, server, client):
    stock(client, 20)
    page.goto(link(server, "quality", client))
    page.get_by_label("Metadata key").fill("kind")
    press(page, "Use labels")
    press(page, "Watch this truth")
    expect(page.get_by_text("healthy")).to_be_visible()
    client.delete_textures(["t00", "t01"])
    press(page, "Check now")
    expect(page.locator(".chart .mark.firing")).to_have_count(1)
    expect(page.locator(".alert")).to_contain_text("present is 0.900")
