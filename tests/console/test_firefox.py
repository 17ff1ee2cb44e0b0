"""The main jobs in a second browser."""

import pytest

from tests.console.firefox import FIREFOX, firefox, until
from tests.console.sites import image, link, stock, stored_ids

ARROW_LEFT = "\ue012"  # as WebDriver spells it


@pytest.fixture(scope="module")
def window(tmp_path_factory):
    if not FIREFOX:
        pytest.skip("there is no firefox-esr on PATH")
    with firefox(tmp_path_factory.mktemp("profile")) as running:
        yield running


def button(label):
    return f"//main[not(@aria-busy)]//button[.='{label}']"


def labelled(label):
    return f"//*[@aria-label='{label}']"


def text(part):
    return f"//main[contains(., '{part}')]"


def expect_hits(window, result):
    shown = "[...document.querySelectorAll('.results .tile')].map((tile) => tile.title)"
    until(lambda: window.run(shown) == [hit.id for hit in result.hits])


def test_search(window, server, client, tmp_path):
    stock(client)
    (tmp_path / "mine.png").write_bytes(image(50))
    window.open(link(server, "search", client))
    window.type("//input[@type='file']", tmp_path / "mine.png")
    expect_hits(window, client.search(image(50), n=24))
    window.find("//img[@alt='The query']")
    window.click("//*[@class='results']//a[@title='t03']")
    expect_hits(window, client.search(id="t03", n=24))
    window.click(labelled("More like t05"))
    expect_hits(window, client.search(id="t03", like=["t05"], n=24))
    window.click(labelled("kind even"))
    expect_hits(window, client.search(id="t03", like=["t05"], where={"kind": "even"}))
    window.back()
    until(lambda: window.run("document.activeElement.title") == "t03")


def test_upload_replace_tag_and_delete(window, server, client, tmp_path):
    stock(client, 2)
    for name in ("t00.png", "new.png"):
        (tmp_path / name).write_bytes(image(50))
    window.open(link(server, "upload", client))
    window.type("//input[@multiple]", f"{tmp_path}/t00.png\n{tmp_path}/new.png")
    window.find("//figure[figcaption='New']//img")
    window.click(button("Replace it"))
    window.find(text("1 added, 1 replaced"))
    assert client.get_image("t00") == image(50)

    window.click("//nav/a[.='Browse']")
    window.click(labelled("Select new"))
    window.click(button("Tag"))
    window.type("//dialog//input[@name='key']", "room")
    window.type("//dialog//input[@name='value']", "hall")
    window.click("//dialog//button[.='Tag']")
    window.find(text("Tagged 1 texture"))
    assert client.get_texture("new").metadata == {"room": "hall"}

    window.open(link(server, "texture", client, id="t01"))
    window.find("//img[@alt='t01']")
    window.click(button("Delete"))
    window.click("//dialog//button[.='Delete']")
    window.find("//h1[.='2 textures']")
    assert stored_ids(client) == ["new", "t00"]


def test_judge_and_evaluate(window, server, client):
    stock(client, 8).create_experiment("e", "pair-of-pairs", trial_count=3)
    window.open(f"{server.console_url}/#/take-part?token={client.invite('e')}")
    window.type("//input[@name='participant']", "Ann")
    window.click(button("Start"))
    for number in (1, 2, 3):
        window.find(text(f"trial {number} of 3"))
        window.type("//main", ARROW_LEFT)
    window.find(text("Thank you, Ann"))
    assert [trial.chosen for trial in client.get_sitting("e", "Ann").trials] == [0, 0, 0]

    window.open(link(server, "judge", client, experiment="e"))
    window.click(button("Save as ground truth"))
    window.click(button("Evaluate"))
    window.find("//*[@class='leaderboard']//strong[.='lbp-basic']")
