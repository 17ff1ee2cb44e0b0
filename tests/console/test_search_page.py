import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

import pytest
from playwright.sync_api import expect

from tests.console.gestures import answer, drop, press
from tests.console.sites import ODD_IDS, READ_KEY, image, link, stock, stock_shop, upload
from texsim_client import Item

OFFER_FILE = """([type, bytes]) => {
  const transfer = new DataTransfer();
  transfer.items.add(new File([new Uint8Array(bytes)], `${type}.png`));
  document.body.dispatchEvent(type === "drop"
    ? new DragEvent(type, { dataTransfer: transfer, bubbles: true })
    : new ClipboardEvent(type, { clipboardData: transfer, bubbles: true }));
}"""


def expect_hits(page, *results):
    hits = [hit for result in results for hit in result.hits]
    expect(page.locator(".results .tile bdi")).to_have_text([hit.id for hit in hits])
    expect(page.locator(".results .tile .note")).to_have_text([f"{h.distance:#.3g}" for h in hits])


def test_clicking_weighting_filtering_and_comparing_all_go_into_the_link(page, server, client):
    stock(client, features=["lbp-basic", "colour"])
    page.goto(link(server, "search", client))
    page.get_by_role("link", name="t03").click()
    expect_hits(page, client.search(id="t03", n=24))

    page.get_by_text("Research features").click()
    page.get_by_label("Weight of colour").fill("0.5")
    page.get_by_text("Another condition").click()
    page.get_by_label("Value").fill("even")
    page.keyboard.press("Enter")
    page.get_by_label("Side by side with").select_option("colour")
    expected = [
        client.search(id="t03", feature=feature, where={"kind": "even"})
        for feature in ({"lbp-basic": 1, "colour": 0.5}, "colour")
    ]
    expect_hits(page, *expected)
    page.reload()
    expect_hits(page, *expected)


def test_an_image_can_be_picked_dropped_or_pasted(page, server, client):
    stock(client)
    page.goto(link(server, "search", client))
    page.locator("input[type=file]").set_input_files(upload("mine.png", image(50)))
    expect_hits(page, client.search(image(50), n=24))
    for seed, gesture in enumerate(["drop", "paste"], 51):
        page.evaluate(OFFER_FILE, [gesture, list(image(seed))])
        expect_hits(page, client.search(image(seed), n=24))

    page.locator("input[type=file]").set_input_files(upload("notes.txt", b"not pixels"))
    expect(page.get_by_role("alert")).to_contain_text("not an image")
    page.reload()
    expect(page.get_by_text("Choose it again")).to_be_visible()


def test_a_region_is_dragged_or_moved_by_keyboard(page, server, client):
    stock(client)
    page.goto(link(server, "search", client, id="t01"))
    box = page.get_by_alt_text("The query").bounding_box()
    page.mouse.move(box["x"] + 0.8 * box["width"], box["y"] + 0.7 * box["height"])
    page.mouse.down()
    page.mouse.move(box["x"] + 0.1 * box["width"], box["y"] - 20)
    page.mouse.up()
    expect_hits(page, client.search(id="t01", region=(0.1, 0, 0.7, 0.7), n=24))
    region = parse_qs(page.url)["region"][0].split(",")
    assert list(map(float, region)) == pytest.approx([0.1, 0, 0.7, 0.7], abs=0.005)

    page.keyboard.press("ArrowDown")
    page.keyboard.press("Shift+ArrowRight")
    expect_hits(page, client.search(id="t01", region=(0.1, 0.05, 0.75, 0.7), n=24))
    page.keyboard.press("Escape")
    expect_hits(page, client.search(id="t01", n=24))


def test_markup_in_ids_and_metadata_shows_as_text(page, server, client):
    stock(client, 0)
    client.ingest(Item(id, image(n), {"<b>k</b>": id}) for n, id in enumerate(ODD_IDS))
    page.goto(link(server, "search", client))
    for id in ODD_IDS:
        page.get_by_title(id, exact=True).click()
        expect(page.locator(".query h1")).to_have_text(id)
        expect(page.locator(".query > .row .chip")).to_have_text(f"<b>k</b> {id}")
        expect(page.locator(".results .thumbnail img")).to_have_count(len(ODD_IDS) - 1)
        assert page.locator("main b, img[src=x]").count() == 0


def test_browsing_by_pages_and_by_map(page, server, client):
    stock(client, 75)
    page.goto(link(server, "browse", client))
    page.get_by_role("button", name="Next").first.click()
    expect(page.locator(".tile")).to_have_text(["t72", "t73", "t74"])
    page.get_by_role("button", name="Previous").click()
    expect(page.locator(".tile")).to_have_count(72)

    page.get_by_role("link", name="Map").click()
    tiles = page.locator(".mosaic .tile")
    tiles.first.press("ArrowRight")
    chosen = tiles.nth(1).get_attribute("title")
    assert tiles.count() == 75
    page.keyboard.press("Enter")
    expect(page.locator(".query h1")).to_have_text(chosen)


def test_look_pattern_and_colour_come_first(page, server, client):
    stock(client, 6, ["look", "perceptual", "colour", "lbp-basic"])
    page.goto(link(server, "search", client, id="t00"))
    choices = page.get_by_role("group", name="Alike in").get_by_role("button")
    expect(choices).to_have_text(["Overall look", "Pattern", "Colour"])
    expect(page.get_by_title("Use only lbp-basic")).to_be_hidden()
    for place, feature in [(1, "perceptual"), (2, "colour"), (0, "look")]:
        choices.nth(place).click()
        expect_hits(page, client.search(id="t00", feature=feature))


def test_a_mix_is_saved_as_the_default_and_then_used(page, server, client):
    stock(client, 6, ["lbp-basic", "colour"])
    mix = "lbp-basic@3 colour@1"
    page.goto(link(server, "search", client, id="t00", feature=mix))
    press(page, "Make this the default")
    answer(page, "Make default")
    expect(page.get_by_role("button", name="lbp-basic + Colour")).to_be_visible()
    assert client.get_collection().ranker == mix
    page.goto(link(server, "search", client, id="t01"))
    expect_hits(page, client.search(id="t01", feature=mix))


def test_hits_are_liked_and_unliked(page, server, client):
    stock(client)
    page.goto(link(server, "search", client, id="t00"))
    press(page, "More like t03")
    expect_hits(page, client.search(id="t00", like=["t03"], n=24))
    page.get_by_label("Less like t05").dblclick(delay=100)
    steered = client.search(id="t00", like=["t03"], unlike=["t05"], n=24)
    expect_hits(page, steered)
    page.reload()
    expect_hits(page, steered)
    press(page, "Remove: t03")
    expect_hits(page, client.search(id="t00", unlike=["t05"], n=24))


def test_facets_ranges_and_one_hit_a_group(page, server, client):
    stock_shop(client)
    page.goto(link(server, "search", client, id="t11"))
    shown = page.locator(".results .tile")

    def expect_ids(*numbers):
        expect(shown).to_have_count(len(numbers))
        assert sorted(shown.locator("bdi").all_inner_texts()) == [f"t{n:02}" for n in numbers]

    page.get_by_label("product p0").check()
    expect_ids(0, 4, 8)
    page.get_by_label("product p1").check()
    expect_ids(0, 1, 4, 5, 8, 9)
    expect(page.locator(".checkbox", has_text="gloss")).to_have_text("gloss4")
    page.get_by_label("price to").fill("20")
    page.keyboard.press("Enter")
    expect_ids(0, 1, 4)
    page.get_by_label("tags a|b").check()
    expect_ids(0, 1)

    page.goto(link(server, "search", client, id="t11"))
    expect(shown).to_have_count(11)
    page.get_by_label("One hit for each").select_option("product")
    expect_hits(page, client.search(id="t11", group_by="product"))
    expect(shown).to_have_count(4)


def test_a_filter_that_carries_over_is_shown_above_the_hits(page, server, client):
    stock(client)
    page.goto(link(server, "search", client, id="t01"))
    page.get_by_title("Show only these").click()
    page.locator("input[type=file]").set_input_files(upload("mine.png", image(50)))
    expect_hits(page, client.search(image(50), where={"kind": "odd"}))
    chip = page.get_by_label("Remove: kind is odd")
    expect(chip).to_be_in_viewport()
    assert chip.bounding_box()["y"] < page.locator(".results").bounding_box()["y"]
    chip.click()
    expect_hits(page, client.search(image(50), n=24))


def test_what_cannot_be_searched_gets_a_message_about_the_page(page, server, client, tmp_path):
    stock(client, 3)
    page.goto(link(server, "search", client, id="t00", feature="sdot"))
    expect(page.get_by_text("This collection lacks sdot")).to_be_visible()
    expect_hits(page, client.search(id="t00"))
    drop(page, tmp_path)
    expect(page.get_by_role("alert")).to_contain_text("A search takes one image")
    page.locator("input[type=file]").set_input_files(upload("blank.png", b""))
    expect(page.get_by_role("alert")).to_have_text("“blank.png” is empty.")


def test_a_key_that_does_not_do_is_asked_for_again(page, locked):
    page.goto(f"{locked.console_url}/#/texture?collection=default&id=t00")
    page.get_by_label("API key").fill(READ_KEY)
    page.keyboard.press("Enter")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("read-only")
    page.evaluate("sessionStorage.clear()")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_have_text("This server needs an API key. Enter a key")
    press(page, "Enter a key")
    expect(page.get_by_label("API key")).to_be_visible()


def test_a_key_is_asked_for_and_stays_out_of_urls(page, locked):
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    page.goto(locked.console_url)
    page.get_by_label("API key").fill("a-key-that-is-wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not valid")
    page.get_by_label("API key").fill(READ_KEY)
    page.keyboard.press("Enter")
    expect(page.locator(".thumbnail img")).to_have_count(6)
    assert all(locked.console_url in url and READ_KEY not in url for url in [*urls, page.url])


@pytest.fixture
def foreign_port(tmp_path):
    """Of an ordinary site, which has a page and a picture."""
    (tmp_path / "picture.png").write_bytes(image(0))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever).start()
        yield site.server_port
        site.shutdown()


def test_another_sites_page_reads_and_changes_nothing(page, server, client, api, foreign_port):
    stock(client, 1)
    api.post("monitors", json={"name": "m", "watch": {}}).raise_for_status()
    page.goto(f"http://localhost:{foreign_port}/")
    outcomes = page.evaluate(
        """async ([base, unguarded]) => {
          const draw = (src) => Object.assign(new Image(), { src }).decode();
          const tries = [
            draw(unguarded),
            draw(`${base}thumbnail?id=t00`),
            fetch(`${base}textures`),
            fetch(`${base}monitors/m/checks`, { method: "POST", mode: "no-cors" }),
          ];
          return (await Promise.allSettled(tries)).map(({ status }) => status);
        }""",
        [str(api.base_url), f"http://127.0.0.1:{foreign_port}/picture.png"],
    )
    assert outcomes == ["fulfilled", "rejected", "rejected", "rejected"]
    assert len(api.get("monitors/m/checks").json()["checks"]) == 1
