from playwright.sync_api import expect

from tests.console.gestures import answer, drop, press
from tests.console.sites import console_server, image, link, stock, stored_ids, upload
from tests.features.image_files import LOSSLESS, LOSSY
from texsim_client import Client
from texsim_features.decoding import suffix_of


def test_an_empty_server_offers_upload_and_reports_each_failure(page, tmp_path):
    with console_server(tmp_path) as server, Client(server.address) as client:
        page.goto(server.console_url)
        expect(page.get_by_role("heading", level=1)).to_contain_text("No textures yet")
        files = {"a.png": image(0), "b.png": image(1), "b.jpg": image(2), "c.png": b"\x89PNG"}
        chooser = page.locator("input[multiple]")
        chooser.set_input_files([upload(name, content) for name, content in files.items()])

        expect(page.get_by_label("Collection")).to_have_text("default · 1")
        expect(page.get_by_role("status")).to_have_text("4 of 4 files: 1 added, 3 failed")
        failures = page.get_by_role("listitem")
        expect(failures.filter(has_text="would share the id “b”")).to_have_count(2)
        expect(failures.filter(has_text="c.png")).to_contain_text("not an image")
        assert client.get_image("a") == image(0)


def choose(page, files):
    page.locator("input[multiple]").set_input_files([upload(*file) for file in files.items()])


def test_a_double_click_replaces_one_image_after_both_are_shown(page, server, client):
    stock(client, 5)
    page.goto(link(server, "upload", client))
    choose(page, {f"t0{n}.png": image(10 + n if n < 4 else n) for n in range(5)})
    status = page.get_by_role("status")
    expect(status).to_contain_text("1 already there, 4 to decide")
    rows = page.locator(".clashes li")
    expect(rows.first.locator("img")).to_have_count(2)
    ids = [name.removesuffix(".png") for name in rows.locator("bdi").all_inner_texts()]

    def replaced():
        return [id for id in ids if client.get_image(id) != image(int(id[1:]))]

    assert replaced() == []
    rows.first.get_by_role("button", name="Replace it").click()
    expect(status).to_contain_text("1 replaced")
    page.mouse.down()  # on the same spot, however slow the second click is
    page.mouse.up()
    press(rows.nth(1), "Keep the stored one")
    expect(status).to_contain_text("1 replaced, 1 kept as stored, 2 to decide")
    assert replaced() == ids[:1]

    press(page, "Replace all")
    answer(page, "Replace")
    expect(status).to_contain_text("3 replaced")
    assert replaced() == [ids[0], *ids[2:]]


def test_a_folder_may_hold_every_format(page, server, client, tmp_path):
    stock(client, 0, ["colour"])
    files = {suffix_of(content): content for content, _ in (LOSSLESS | LOSSY).values()}
    assert files.keys() >= {
        ".heic",
        ".avif",
        ".jxl",
        ".jp2",
        ".tga",
        ".dds",
        ".exr",
        ".hdr",
        ".psd",
    }
    for suffix, content in files.items():
        (tmp_path / f"{suffix[1:]}{suffix.upper()}").write_bytes(content)
    page.goto(link(server, "upload", client))
    page.locator("input[webkitdirectory]").set_input_files(tmp_path)
    expect(page.get_by_role("status")).to_contain_text(f"files: {len(files)} added")
    expect(page.locator(".tile img")).to_have_count(len(files))


def test_folders_dropped_together_keep_their_names(page, server, client, tmp_path):
    stock(client, 0)
    for seed, folder in enumerate(["stone", "wood"]):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "01.png").write_bytes(image(seed))
    page.goto(link(server, "upload", client))
    expect(page.get_by_text("No textures yet")).to_be_visible()
    drop(page, tmp_path / "stone", tmp_path / "wood")
    expect(page.get_by_role("status")).to_have_text("2 of 2 files: 2 added")
    assert stored_ids(client) == ["stone/01", "wood/01"]


def test_a_prefix_metadata_and_a_catalogue_go_with_the_files(page, server, client):
    stock(client, 0)
    page.goto(link(server, "upload", client))
    page.get_by_label("Start each id with").fill("new/")
    page.get_by_label("Key", exact=True).fill("maker")
    page.get_by_label("Value", exact=True).fill("A=B")
    table = 'file,sku,tags\nnew/a,007,"oak, rustic"\nnew/gone,008,elm\n'
    page.get_by_label("Catalogue").set_input_files(upload("shop.csv", table.encode()))
    page.get_by_label("columns that hold lists").fill("tags")
    choose(page, {"a.png": image(0), "b.png": image(1)})
    report = page.locator(".catalogued")
    expect(report.get_by_role("listitem")).to_contain_text(["new/gone", "new/b"])
    tagged = {"maker": "A=B", "sku": "007", "tags": ["oak", "rustic"]}
    assert client.get_texture("new/a").metadata == tagged
    assert client.get_texture("new/b").metadata == {"maker": "A=B"}


def test_a_catalogue_for_stored_textures_is_shown_before_it_applies(page, server, client):
    stock(client, 2)
    page.goto(link(server, "upload", client))
    page.get_by_label("Catalogue").set_input_files(upload("shop.csv", b"id,price\nt00,5\nt01,6\n"))
    press(page, "Apply to the stored textures")
    expect(page.get_by_role("dialog")).to_contain_text("would change the metadata of 2 textures")
    assert "price" not in client.get_texture("t00").metadata
    answer(page, "Apply")
    expect(page.get_by_text("“shop.csv” changed")).to_be_visible()
    assert client.get_texture("t00").metadata == {"kind": "even", "price": "5"}


def test_an_uploads_catalogue_asks_before_it_changes_other_textures(page, server, client):
    stock(client, 1)
    page.goto(link(server, "upload", client))
    page.get_by_label("Catalogue").set_input_files(upload("shop.csv", b"id,kind\nt00,x\nnew,y\n"))
    choose(page, {"new.png": image(9)})
    answer(page, "Cancel")
    assert client.get_texture("t00").metadata == {"kind": "even"}


def test_one_button_sends_what_an_outage_held_up_and_the_counts_follow(page, server, client):
    stock(client, 1)
    page.goto(link(server, "upload", client))
    page.route("**/texture?*", lambda route: route.abort())
    choose(page, {f"{n}.png": image(n) for n in range(8)})
    expect(page.get_by_role("status")).to_have_text("0 of 8 files: 8 not sent")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")

    held = []
    page.route("**/texture?*", lambda route: held.append(route), times=1)
    page.route("**/texture?*", lambda route: route.continue_() if held else route.fallback())
    press(page, "Send the other 8")
    expect(page.get_by_role("status")).to_contain_text("7 added")
    page.get_by_role("link", name="Browse").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("8 textures")
    held[0].continue_()
    expect(page.get_by_role("heading", level=1)).to_have_text("9 textures")
    expect(page.get_by_label("Collection").locator(":checked")).to_contain_text("· 9")


def test_a_folder_gives_the_ids_that_the_command_line_gives(page, server, client, api, tmp_path):
    stock(client, 0)
    (tmp_path / "wood").mkdir()
    for name in ("wood/oak.v2.PNG", "wood/oak.v2.txt", "wood/._oak.png", "cafe\u0301.png"):
        (tmp_path / name).write_bytes(image(0))
    page.goto(link(server, "upload", client))
    page.locator("input[webkitdirectory]").set_input_files(tmp_path)
    expect(page.get_by_role("status")).to_have_text("2 of 2 files: 2 added")
    ids = [texture["id"] for texture in api.get("textures").json()["textures"]]
    assert ids == ["café", "wood/oak.v2"]
    skipped = sorted(page.get_by_role("listitem").all_inner_texts())
    assert skipped == ["wood/._oak.png: hidden", "wood/oak.v2.txt: not an image"]
