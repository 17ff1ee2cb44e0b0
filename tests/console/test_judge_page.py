import re

from playwright.sync_api import expect

from tests.console.gestures import answer, download, press
from tests.console.sites import link, stock


def start(page, server, client, kind, trials=None):
    page.goto(link(server, "judge", client))
    design = page.get_by_role("region", name=kind)
    design.get_by_label("Name").fill("e")
    if trials:
        design.get_by_label("Trials").fill(str(trials))
    design.get_by_role("button", name="Create").click()
    page.goto(page.get_by_label("Invitation").input_value())
    page.get_by_label("Your name").fill("<i>Ann</i>")
    page.keyboard.press("Enter")


def save_truth(page, server, client):
    expect(page.get_by_text("Thank you")).to_be_visible()
    page.goto(link(server, "judge", client, experiment="e"))
    expect(page.get_by_role("row").last).to_contain_text("<i>Ann</i>finished")
    page.get_by_role("button", name="Save as ground truth").click()


def sitting(api):
    return api.get("experiments/e/sitting", params={"participant": "<i>Ann</i>"}).json()


def lose_reply(route):
    assert route.fetch().ok
    route.abort()


def test_group_then_train(page, server, client, api):
    stock(client, 16, ["perceptual"])
    start(page, server, client, "Free grouping")

    def tile(place):
        return page.get_by_label(f"Texture {place + 1}", exact=True)

    def select(*places):
        for place in places:
            tile(place).press("Space")

    select(0, 1, 2, 3)
    page.keyboard.press("g")
    select(4, 5, 6)
    page.get_by_role("button", name="Group them").click()
    expect(page.locator("[aria-busy]")).to_have_count(0)
    page.route("**/arrangement?*", lose_reply, times=1)
    tile(7).drag_to(page.get_by_role("region", name="Group 2"))
    expect(page.get_by_role("alert")).to_contain_text("not saved")
    select(8)
    page.keyboard.press("1")
    expect(page.get_by_text("Saved for")).to_be_visible()
    expect(page.locator("[aria-busy]")).to_have_count(0)

    page.reload()
    expect(page.get_by_role("heading", name="7 to sort")).to_be_visible()
    assert not re.search(r"t\d\d", page.locator("main").inner_html())
    ids = sitting(api)["ids"]
    groups = sitting(api)["arrangement"]["groups"]
    assert [group["ids"] for group in groups] == [[*ids[:4], ids[8]], ids[4:8]]
    press(page, "Finish")
    answer(page, "Finish")

    save_truth(page, server, client)
    press(page, "Train")
    answer(page, "Train")
    expect(page.get_by_role("region", name="Training")).to_contain_text("Trained on 16 textures")


def test_pairs_by_keyboard_resume_and_become_a_truth(page, server, client, api):
    stock(client, 8)
    start(page, server, client, "Pair of pairs", trials=4)

    def on_trial(number, key):
        expect(page.get_by_role("status")).to_contain_text(f"trial {number} of 4")
        page.keyboard.press(key)

    on_trial(1, "ArrowLeft")
    on_trial(2, "Backspace")
    on_trial(1, "ArrowRight")
    on_trial(2, "ArrowLeft")
    expect(page.get_by_role("status")).to_contain_text("trial 3")
    page.reload()
    page.route("**/answer?*", lambda route: route.abort(), times=1)
    on_trial(3, "ArrowRight")
    expect(page.get_by_role("alert")).to_contain_text("not saved")
    page.route("**/answer?*", lambda route: route.fulfill(status=429), times=1)
    on_trial(3, "ArrowLeft")
    on_trial(4, "ArrowRight")

    save_truth(page, server, client)
    assert [trial["chosen"] for trial in sitting(api)["trials"]] == [1, 0, 0, 1]
    assert download(page, "Download the answers") == ("e.csv", client.export_answers("e"))
    press(page, "Evaluate")
    expect(page.locator(".leaderboard th").nth(1)).to_have_text("pair-of-pairs")


def test_a_double_click_answers_one_trial(page, server, client, api):
    stock(client, 8)
    start(page, server, client, "Pair of pairs", trials=2)
    page.get_by_label("The first pair").click()
    expect(page.get_by_role("status")).to_contain_text("trial 2")
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.keyboard.press("ArrowRight")
    expect(page.get_by_text("Thank you")).to_be_visible()
    assert [trial["chosen"] for trial in sitting(api)["trials"]] == [0, 1]


def test_a_grouping_becomes_a_truth(page, server, client):
    stock(client, 4)
    start(page, server, client, "Free grouping")
    for group in ((1, 2), (3, 4)):
        for number in group:
            page.get_by_label(f"Texture {number}", exact=True).click()
        page.keyboard.press("g")
    press(page, "Finish")
    save_truth(page, server, client)
    expect(page.get_by_text("Saved as “e”")).to_be_visible()
    assert client.get_truth("e").texture_count == 4


def test_the_invitation_is_copied(page, server, client):
    stock(client, 4).create_experiment("e", "grouping")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(link(server, "judge", client, experiment="e"))
    press(page, "Copy")
    expect(page.get_by_text("Copied.")).to_be_visible()
    address = f"{server.console_url}/#/take-part?token={client.invite('e')}"
    assert page.evaluate("navigator.clipboard.readText()") == address


def test_the_open_tab_of_someone_removed_does_not_bring_them_back(page, server, client):
    stock(client, 8)
    start(page, server, client, "Pair of pairs", trials=2)
    expect(page.get_by_role("status")).to_contain_text("trial 1")
    client.delete_sitting("e", "<i>Ann</i>")
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_role("alert")).to_contain_text("not saved")
    page.reload()
    expect(page.get_by_text("This experiment cannot be opened")).to_be_visible()
    assert not client.get_experiment("e").participants


def test_deleting_the_textures_finishes_nobody(page, server, client):
    stock(client, 4)
    start(page, server, client, "Pair of pairs", trials=2)
    expect(page.get_by_role("status")).to_contain_text("trial 1")
    client.delete_textures(["t00", "t01", "t02", "t03"])
    page.goto(link(server, "judge", client, experiment="e"))
    expect(page.get_by_role("alert")).to_contain_text("4 textures deleted or replaced")
    expect(page.get_by_role("row").last).to_contain_text("0 of 0")


def test_nobody_is_thanked_for_an_experiment_without_textures(page, server, client):
    stock(client, 4)
    start(page, server, client, "Pair of pairs", trials=2)
    expect(page.get_by_role("status")).to_contain_text("trial 1")
    client.delete_textures(["t00", "t01", "t02", "t03"])
    page.reload()
    expect(page.get_by_text("textures have been deleted")).to_be_visible()


def test_a_failed_save_stays_in_view_and_a_late_move_keeps_the_finish(page, server, client, api):
    stock(client, 4)
    start(page, server, client, "Free grouping")
    page.route("**/arrangement?*", lambda route: route.abort(), times=1)
    for number in (1, 2, 3, 4):
        page.get_by_label(f"Texture {number}", exact=True).click()
    page.keyboard.press("g")
    expect(page.get_by_role("alert")).to_contain_text("not saved")
    page.keyboard.press("g")
    expect(page.get_by_text("Select some textures first")).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text("not saved")

    held = []
    page.route("**/arrangement?*", lambda route: held.append(route), times=1)
    press(page, "Finish")
    page.get_by_label("Texture 1", exact=True).click()
    page.keyboard.press("g")
    with page.expect_response(lambda reply: len(reply.request.post_data_json["groups"]) == 2):
        held[0].continue_()
    expect(page.get_by_text("Thank you")).to_be_visible()
    assert sitting(api)["arrangement"]["finished"]


def test_a_mangled_link_is_not_taken_for_an_outage(page, server):
    page.goto(f"{server.console_url}/#/take-part?token=texsim-link.own.ZGVm…")
    expect(page.get_by_text("this link does not work")).to_be_visible()


def test_a_long_name_fits_a_phone(phone, server, client):
    stock(client, 8).create_experiment("e", "pair-of-pairs", trial_count=2)
    phone.goto(f"{server.console_url}/#/take-part?token={client.invite('e')}")
    phone.get_by_label("Your name").fill("W" * 64)
    press(phone, "Start")
    expect(phone.get_by_role("status")).to_contain_text("trial 1")
    assert phone.evaluate("document.documentElement.scrollWidth") == 360
    phone.goto(link(server, "judge", client, experiment="e"))
    assert phone.get_by_role("button", name="Remove").bounding_box()["x"] < 360
