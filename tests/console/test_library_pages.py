"""A texture's page, Browse, Duplicates and Settings."""

import io

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from tests.console.gestures import answer, download, press
from tests.console.sites import ODD_IDS, image, link, stock, stock_shop, stored_ids
from tests.servers import pattern, png
from texsim_client import Item


def test_a_texture_is_shown_at_full_size_and_downloaded(page, server, client):
    file = io.BytesIO()
    Image.fromarray(np.tile(pattern(0), (5, 14))).save(file, "TIFF")
    stock(client, 0).ingest([Item("wood/chêne", file.getvalue())])
    page.goto(link(server, "search", client, id="wood/chêne"))
    page.get_by_role("link", name="Details").click()
    press(page, "Actual pixels")
    box = page.get_by_alt_text("wood/chêne").bounding_box()
    assert (box["width"], box["height"]) == (896, 320)
    name, content = download(page, "Download")
    assert name.startswith("chêne.tif")
    assert content == file.getvalue()


def test_metadata_is_edited_and_what_others_changed_stays(page, server, client):
    stock_shop(client)
    page.goto(link(server, "texture", client, id="t00"))
    press(page, "Remove product p0")
    client.merge_metadata("t00", {"price": "99"})
    press(page, "Add a row")
    page.keyboard.type("tags")
    page.keyboard.press("Tab")
    page.keyboard.type("<b>new</b>\n")
    expect(page.get_by_text("Saved.")).to_be_visible()
    tags = ["matt", "a|b", "<b>new</b>"]
    assert client.get_texture("t00").metadata == {"price": "99", "tags": tags}


def test_a_texture_is_deleted_only_when_that_is_confirmed(page, server, client):
    stock(client, 2)
    page.goto(link(server, "texture", client, id="t00"))
    press(page, "Delete")
    answer(page, "Cancel")
    assert stored_ids(client) == ["t00", "t01"]
    press(page, "Delete")
    answer(page, "Delete")
    expect(page.locator(".tile")).to_have_text(["t01"])
    page.go_back()
    expect(page.get_by_text("There is no texture “t00”")).to_be_visible()


def test_textures_are_found_by_any_part_of_their_name(page, server, client):
    names = [*ODD_IDS, "wood/Oak", "a|b"]
    stock(client, 0).ingest(Item(id, image(n)) for n, id in enumerate(names))
    page.goto(link(server, "search", client))
    page.get_by_label("Find by name").fill("oak")
    page.keyboard.press("Enter")
    expect(page.locator(".tile")).to_have_text(["wood/Oak"])
    for part, id in [("a|b", "a|b"), ('="doc', ODD_IDS[0]), ("🧶", ODD_IDS[2])]:
        page.get_by_label("Find by name").fill(part)
        expect(page.locator(".tile")).to_have_text([id])


def test_many_are_selected_tagged_and_deleted(page, server, client):
    stock_shop(client)
    page.goto(link(server, "browse", client))
    page.get_by_label("Select t02").click()
    page.get_by_label("Select t04").click(modifiers=["Shift"])
    press(page, "Tag")
    page.keyboard.type("tags")
    page.keyboard.press("Tab")
    page.keyboard.type("sale\n")
    expect(page.get_by_text("Tagged 3 textures")).to_be_visible()
    assert client.get_texture("t02").metadata["tags"] == ["matt", "a|b", "sale"]
    assert client.get_texture("t05").metadata["tags"] == ["gloss"]

    page.get_by_label("Select t11").click()
    page.get_by_label("tags sale").check()  # which hides t11, so it must not stay selected
    press(page, "Select all 3")
    press(page, "Delete")
    answer(page, "Delete")
    expect(page.get_by_text("Deleted 3 textures")).to_be_visible()
    assert stored_ids(client) == [f"t{n:02}" for n in (0, 1, *range(5, 12))]


def test_a_selection_reaches_past_a_page_and_a_request(page, server, client, api):
    supplied = [{"name": "own", "metric": "euclidean", "length": 2}]
    server.http.post("/api/collections", json={"name": client.collection, "supplied": supplied})
    client.ingest(
        Item(f"t{n:04}", None, {"old": "yes"}, {"own": np.array([n, 0.0])}) for n in range(1010)
    )
    page.goto(link(server, "browse", client))
    press(page, "Select all 1,010")
    page.get_by_label("Select t0000").uncheck()
    press(page, "Tag")
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("textbox", name="Key").fill("old")
    dialog.get_by_label("How").select_option("remove")
    answer(page, "Tag")
    expect(page.get_by_text("Tagged 1,009 textures")).to_be_visible()
    assert api.get("count", params={"where": "has:old"}).json()["count"] == 1


def test_the_lesser_of_two_copies_is_deleted(page, server, client):
    large = pattern(0, side=256)
    small = np.asarray(Image.fromarray(large).resize((160, 160)))
    others = [Item(f"other{n}", png(pattern(n, side=256))) for n in (1, 2)]
    stock(client, 0).ingest([Item("large", png(large)), Item("small", png(small)), *others])
    page.goto(link(server, "browse", client))
    page.get_by_role("link", name="Find duplicates").click()
    expect(page.locator(".copies bdi")).to_have_text(["large", "small"])
    press(page, "Select all but the first of each")
    press(page, "Delete")
    answer(page, "Delete")
    expect(page.get_by_text("No duplicates")).to_be_visible()
    assert stored_ids(client) == ["large", "other1", "other2"]


def test_a_ticked_copy_is_let_go_once_it_is_the_only_one(page, server, client):
    content = png(pattern(0, side=256))
    stock(client, 0).ingest([Item("a", content), Item("b", content)])
    page.goto(link(server, "duplicates", client))
    page.get_by_label("Select b").check()
    page.get_by_title("a", exact=True).click()
    expect(page.get_by_role("link", name="Find similar")).to_be_visible()
    client.delete_textures(["a"])
    page.go_back()
    expect(page.get_by_text("No duplicates")).to_be_visible()
    expect(page.get_by_role("button", name="Delete")).to_have_count(0)


def test_a_feature_is_added_made_the_default_and_another_deleted(page, server, client):
    stock(client, 3)
    page.goto(link(server, "settings", client))
    page.get_by_label("Feature to add").select_option("colour")
    press(page, "Add")
    press(page, "Make default")
    answer(page, "Make default")
    expect(page.get_by_text("Searches go by Colour")).to_be_visible()
    press(page.get_by_role("row", name="lbp-basic"), "Delete")
    answer(page, "Delete")
    expect(page.get_by_role("row", name="lbp-basic")).to_have_count(0)
    assert [feature.name for feature in client.get_collection().features] == ["colour"]


def test_a_collection_is_made_and_is_deleted_only_by_typing_its_name(page, server, client):
    name = f"{stock(client, 1).collection}-2.é"
    page.goto(link(server, "settings", client))
    page.get_by_label("Overall look").uncheck()
    page.get_by_label("Pattern", exact=True).uncheck()
    page.get_by_label("Name").fill(name)
    press(page, "Create")
    expect(page.get_by_text("No textures yet")).to_be_visible()
    page.get_by_role("link", name="Settings").click()
    press(page, "Delete the collection")
    page.keyboard.type(f"{client.collection}\n")
    expect(page.get_by_role("dialog")).to_be_visible()
    assert name in [each.name for each in client.list_collections()]
    page.get_by_label("Type its name").fill(name)
    answer(page, "Delete")
    expect(page.get_by_label("Collection", exact=True)).not_to_contain_text(name)
    assert name not in [each.name for each in client.list_collections()]
