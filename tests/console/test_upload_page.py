from playwright.sync_api import expect

from tests.console.sites import console_server, image, link, stock, upload
from texsim_client import Client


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


def test_a_stored_image_is_replaced_only_on_request(page, server, client):
    stock(client, 2)
    page.goto(link(server, "upload", client))
    files = [upload("t00.png", image(0)), upload("t01.png", image(9))]
    page.locator("input[multiple]").set_input_files(files)
    expect(page.get_by_role("status")).to_contain_text("1 already there, 1 failed")
    assert client.get_image("t01") == image(1)
    page.get_by_role("button", name="Replace it").click()
    expect(page.get_by_role("status")).to_contain_text("1 already there, 1 replaced")
    assert client.get_image("t01") == image(9)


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
