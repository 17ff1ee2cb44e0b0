"""Slips of the hand, and pages that have fallen behind the server."""

from playwright.sync_api import expect

from tests.console.gestures import answer, press
from tests.console.sites import image, link, stock, stored_ids, upload
from tests.servers import pattern, png
from texsim_client import Item


def second_click(page, control):
    """The end of a double click whose start has brought this control under the pointer."""
    control.hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)


def test_the_rest_of_a_double_click_follows_no_link_and_sends_no_form(page, server, client):
    stock(client)
    page.goto(link(server, "search", client, id="t00"))
    second_click(page, page.locator(".results .tile").first)
    assert page.evaluate("location.hash").endswith("id=t00")

    page.get_by_role("link", name="Judge").click()
    second_click(page, page.get_by_role("button", name="Create").first)
    page.get_by_label("Trials").fill("2")
    page.get_by_role("button", name="Create").last.click()
    expect(page.get_by_label("Invitation")).to_be_visible()
    assert [each.name for each in client.list_experiments()] == ["pair-of-pairs-1"]


def test_deleting_every_copy_of_an_image_is_pointed_out(page, server, client):
    content = png(pattern(0, side=256))
    stock(client, 0).ingest([Item("a", content), Item("b", content)])
    page.goto(link(server, "duplicates", client))
    page.get_by_label("Select b").check()
    press(page, "Delete")
    expect(page.get_by_role("dialog")).to_contain_text("for good")
    expect(page.get_by_role("alert")).to_have_count(0)
    answer(page, "Cancel")
    page.get_by_label("Select a", exact=True).check()
    press(page, "Delete")
    expect(page.get_by_role("dialog")).to_contain_text("No copy would be left of 1 image")


def test_a_texture_deleted_on_its_own_page_leaves_the_selection(page, server, client):
    stock(client, 3)
    page.goto(link(server, "browse", client))
    press(page, "Select all 3")
    expect(page.get_by_text("3 selected")).to_be_visible()
    page.get_by_title("t01").click()
    expect(page.get_by_role("link", name="Find similar")).to_be_visible()
    press(page, "Delete")
    answer(page, "Delete")
    expect(page.get_by_text("2 selected")).to_be_visible()


def test_a_listing_on_its_way_out_adds_nothing_to_the_selection(page, server, client):
    stock(client, 3)
    page.goto(link(server, "browse", client))
    expect(page.locator(".tile")).to_have_count(3)
    held = []
    page.route("**/count?*", lambda route: held.append(route), times=1)
    page.get_by_label("Find by name").fill("t01")
    expect(page.get_by_label("Select t00")).to_be_disabled()
    press(page, "Select all 3")
    expect(page.locator("button[aria-busy]")).to_have_count(0)
    held[0].continue_()
    page.get_by_role("button", name="Select all 1").click()
    press(page, "Delete")
    answer(page, "Delete")
    expect(page.get_by_text("Deleted 1 texture")).to_be_visible()
    assert stored_ids(client) == ["t00", "t02"]


def test_a_half_typed_tag_outlasts_an_upload_and_may_not_be_blank(page, server, client):
    stock(client, 1)
    page.goto(link(server, "upload", client))
    held = []
    page.route("**/texture?*", lambda route: held.append(route), times=1)
    page.locator("input[multiple]").set_input_files(upload("new.png", image(9)))
    page.get_by_role("link", name="Browse").click()
    page.get_by_label("Select t00").check()
    press(page, "Tag")
    page.keyboard.type("kind\t \n")
    held[0].continue_()
    expect(page.locator(".tile")).to_have_count(2)
    page.get_by_role("dialog").get_by_role("textbox", name="Value").fill("oak")
    answer(page, "Tag")
    expect(page.get_by_text("Tagged 1 texture")).to_be_visible()
    assert client.get_texture("t00").metadata == {"kind": ["even", "oak"]}


def test_metadata_is_not_called_saved_once_it_is_edited_again(page, server, client):
    stock(client, 1)
    page.goto(link(server, "texture", client, id="t00"))
    saved = page.get_by_text("Saved.")
    for edit in (
        lambda: page.get_by_label("Value").fill("oak"),
        lambda: press(page, "Remove kind oak"),
    ):
        press(page, "Save")
        expect(saved).to_be_visible()
        edit()
        expect(saved).to_have_count(0)


def test_a_catalogue_that_was_not_applied_says_so_and_keeps_its_name(page, server, client):
    stock(client, 1)
    page.goto(link(server, "upload", client))
    page.get_by_label("Catalogue").set_input_files(upload("shop.csv", b"id,kind\nt00,x\nnew,y\n"))
    page.locator("input[multiple]").set_input_files(upload("new.png", image(9)))
    answer(page, "Cancel")
    notice = page.get_by_text("“shop.csv” was not applied")
    assert notice.evaluate("e => getComputedStyle(e, '::first-letter').textTransform") == "none"
    press(page, "Try again")
    answer(page, "Apply")
    expect(page.get_by_text("“shop.csv” changed")).to_be_visible()
    assert client.get_texture("new").metadata == {"kind": "y"}


def test_replacing_a_truth_names_the_loss_and_repeats_no_question(page, server, client):
    stock(client, 4).create_truth("people", metadata_key="kind")
    labels = b"id,class\nt00,a\nt01,a\nt02,b\nt03,b\ngone,b\n"
    page.goto(link(server, "quality", client, add=1))
    page.get_by_label("Files", exact=True).set_input_files(upload("classes.csv", labels))
    press(page, "Import")
    press(page, "Leave them out")
    expect(page.get_by_role("dialog", name="Replace it?")).to_contain_text("for good")
    press(page, "Replace")
    expect(page.get_by_text("1 unknown id left out")).to_be_visible()


def test_someone_elses_training_appears_and_is_followed_through_an_outage(page, server, client):
    stock(client, 16, ["lbp-basic", "colour"]).create_truth("kinds", metadata_key="kind")
    page.goto(link(server, "quality", client))
    expect(page.get_by_text("Not evaluated yet")).to_be_visible()

    def still_running(route):
        reply = route.fetch()
        route.fulfill(response=reply, body=reply.text().replace('"succeeded"', '"running"'))

    page.route("**/operations?*", still_running)
    page.route("**/operations/*", lambda route: route.abort())
    client.wait(client.train(truth="kinds"))
    report = page.get_by_role("region", name="Training")
    expect(report).to_contain_text("cannot be reached")
    page.unroute("**/operations/*")
    expect(report).to_contain_text("Trained on 16 textures")
    page.unroute_all(behavior="ignoreErrors")


def test_a_missing_feature_is_explained_without_a_command(page, server, client):
    stock(client, 4, ["lbp-basic", "colour"])
    page.goto(link(server, "search", client, id="t00"))
    expect(page.locator(".results .tile")).to_have_count(3)
    client.wait(client.update_collection(drop="colour"))
    press(page.get_by_role("group", name="Alike in"), "Colour")
    expect(page.get_by_role("alert")).to_contain_text("has no feature colour")
    expect(page.get_by_role("alert")).not_to_contain_text("--")
