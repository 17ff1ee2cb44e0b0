"""A query means the same over HTTP, on the command line and in the client."""

import base64
import json

import pytest
from PIL import Image
from typer.testing import CliRunner

from tests.console.sites import WRITE_KEY, bearer, console_server, image, stock
from texsim_cli.main import app
from texsim_client import Client, TextureUpdate


@pytest.fixture
def shop(client):
    stock(client)
    tags = [["warm"], ["warm", "matt"], ["matt"], ["a|b"]]
    client.update_textures(
        TextureUpdate(f"t{n:02}", {"price": f"{n},50", "tags": tags[n % 4]}) for n in range(8)
    )
    return client


@pytest.fixture
def command(server, shop):
    def invoke(*arguments, status=0):
        target = ["--server", server.address, "--collection", shop.collection, "--json"]
        result = CliRunner().invoke(app, [*map(str, arguments), *target])
        assert result.exit_code == status, (result.output, result.exception)
        return json.loads(result.stdout or "null")

    return invoke


def ids(entries):
    return [entry["id"] for entry in entries]


def test_a_condition_has_one_meaning(api, command, shop):
    for conditions, numbers in [
        (["price<=2,5"], [0, 1, 2]),
        (["tags=warm", "tags=matt"], [1, 5]),
        (["tags=warm|matt", "price>4"], [4, 5, 6]),
        ([r"tags=a\|b"], [3, 7]),
        (["!has:price", "id^=t0"], [8, 9]),
        (["id*=T1", "kind!=odd"], [10]),
    ]:
        expected = [f"t{n:02}" for n in numbers]
        options = [word for condition in conditions for word in ("--where", condition)]
        assert ids(command("list", *options)["textures"]) == expected
        assert (
            ids(api.get("textures", params={"filter": conditions}).json()["textures"]) == expected
        )
        assert [texture.id for texture in shop.list_textures(conditions)] == expected
        assert command("count", *options)["count"] == len(expected)
        hits = api.get("search", params={"id": "t11", "filter": conditions}).json()["hits"]
        assert sorted(ids(hits)) == expected


def test_a_repeated_where_in_a_url_is_any_of_the_values(api, shop):
    assert api.get("count?where=tags=warm&where=tags=matt&where=price<=4,5").json()["count"] == 4
    assert api.get("count?where=kind!=odd&where=kind!=even").json()["count"] == 0
    assert api.get("count?where=price=<20").status_code == 400


def test_a_shaped_search_with_several_examples_has_one_meaning(api, command, shop, tmp_path):
    shaping = {"n": 3, "offset": 1, "group_by": "tags", "diversity": 0.4, "max_distance": 9}
    expected = [hit.id for hit in shop.search(like=["t00", "t01"], unlike="t02", **shaping).hits]
    assert len(expected) == 3
    assert expected != [hit.id for hit in shop.search(id="t01", **shaping).hits]
    examples = {"id": ["t00", "t01"], "unlike": "t02"}
    assert ids(api.get("search", params=examples | shaping).json()["hits"]) == expected
    options = ["-n3", "--offset=1", "--group-by=tags", "--diversity=0.4", "--max-distance=9"]
    assert (
        ids(command("search", "--id=t00", "--id=t01", "--unlike=t02", *options)["hits"]) == expected
    )

    files = [tmp_path / "a.png", tmp_path / "b.png"]
    for seed, file in enumerate(files, 50):
        file.write_bytes(image(seed))
    expected = [hit.id for hit in shop.search(files[0], like="t00", unlike=files[1]).hits]
    assert ids(command("search", files[0], "--id=t00", "--unlike", files[1])["hits"]) == expected
    sent = [{"image": {"content": base64.b64encode(f.read_bytes()).decode()}} for f in files]
    body = {"like": [sent[0], {"id": "t00"}], "unlike": [sent[1]]}
    assert ids(api.post("query", json=body).json()["hits"]) == expected


def test_keys_values_and_unknown_keys(api, command):
    assert command("keys") == api.get("keys").json()
    assert command("keys")["keys"][1]["maximum"] == 7.5
    values = [{"value": "matt", "count": 2}, {"value": "warm", "count": 2}]
    assert command("values", "tags", "--where=price<3")["values"] == values
    assert api.get("values?key=tags&where=price<3").json()["values"] == values
    for words in (["search", "--id=t00"], ["list"], ["count"], ["values", "tags"], ["delete"]):
        assert command(*words, "--where=prize<3")["unknown_keys"] == ["prize"]
    assert api.get("search?id=t00&group_by=sku").json()["unknown_keys"] == ["sku"]


def test_metadata_and_textures_change_by_id_or_filter(api, command, shop):
    assert command("metadata", "t00", "--set=a=1", "--set=a=2", "--remove=tags")["updated"] == 1
    assert shop.get_texture("t00").metadata == {"a": ["1", "2"], "kind": "even", "price": "0,50"}
    assert command("metadata", "--where=kind=odd", "--set=b=1", "--replace")["updated"] == 6
    body = {"metadata": {"c": ["x"]}}
    assert api.post("textures/update-matching?where=b=1", json=body).json()["changed"] == 6
    assert shop.get_texture("t01").metadata == {"b": "1", "c": ["x"]}
    report = api.post("catalogue", content=b"id;c\nt01;y\nt99;z").json()
    assert (report["changes"]["ids"], report["unmatched_rows"][0]["row"]) == (["t01"], 3)

    command("delete", status=2)
    command("delete", "--where=", status=2)
    command("delete", "--where=knid!=even", status=1)
    assert api.post("textures/delete-matching").status_code == 400
    assert api.post("textures/delete-matching?wehre=b=1").status_code == 400
    assert api.post("textures/delete-matching?where=b!=2").json()["choice"]["field"] == "force"
    assert command("delete", "--where=c=x", "--dry-run")["deleted"] == 5
    assert shop.count_textures().count == 12
    assert api.post("textures/delete-matching?where=c=y").json()["ids"] == ["t01"]
    assert command("delete", "--where=c=x")["deleted"] == 5
    assert shop.count_textures().count == 6


def test_duplicates_and_their_sheet(api, command, shop, tmp_path):
    shop.add("copy", image(3))
    found = command("duplicates", "--sheet", tmp_path / "sheet.png")
    assert [ids(group["textures"]) for group in found["groups"]] == [["copy", "t03"]]
    assert api.get("duplicates").json() == found
    with Image.open(tmp_path / "sheet.png") as sheet:
        assert sheet.width > 1.5 * sheet.height


def test_a_search_key_shapes_and_filters_within_bounds(tmp_path):
    key = "a-key-that-only-searches"
    with (
        console_server(tmp_path, write_keys=[WRITE_KEY], search_keys=key) as server,
        Client(server.address, api_key=WRITE_KEY) as client,
    ):
        stock(client, 4)

        def status(path):
            url = f"/api/collections/default/{path}"
            return server.http.get(url, headers=bearer(key)).status_code

        assert status("search?id=t00&like=t01&unlike=t02&group_by=kind&where=has:kind") == 200
        assert [status(f"search?id=t00&offset={offset}") for offset in (990, 991)] == [200, 400]
        assert [status("search?" + "like=t00&" * count) for count in (8, 9)] == [200, 400]
        assert {status(path) for path in ("count", "keys", "values?key=kind", "duplicates")} == {
            403
        }
