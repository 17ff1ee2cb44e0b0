import json
import os
import unicodedata
from importlib.metadata import version

import pytest
from PIL import Image
from typer.testing import CliRunner

from tests.servers import pattern, png, texsim, texsim_json
from texsim_cli.main import app

CHEAP = ("--feature", "lbp-basic", "--size", "64")


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "library"
    (folder / "wood").mkdir(parents=True)
    for seed, name in enumerate(["a.png", "b.v2.PNG", "wood/oak.png", "wood/[red]ash.png"]):
        (folder / name).write_bytes(png(pattern(seed)))
    (folder / "notes.txt").write_text("not an image")
    (folder / "._a.png").write_text("a resource fork")
    return folder


def test_ids_are_paths_below_the_folder(run, client, folder):
    (folder / unicodedata.normalize("NFD", "écru.png")).write_bytes(png(pattern(9)))
    (folder / "wood" / "loop").symlink_to(folder)
    printed = run("ingest", folder, *CHEAP).stdout
    assert "5 created, 3 skipped (1 hidden, 1 .txt, 1 linked in a loop)" in printed
    assert run("list").stdout.split() == ["a", "b.v2", "wood/[red]ash", "wood/oak", "écru"]


def test_ingesting_again_does_only_what_is_left(run, client, folder):
    run("ingest", folder, *CHEAP, "--metadata", "shelf=3")
    run("delete", "b.v2")
    (folder / "a.png").write_bytes(png(pattern(7)))
    printed = run("ingest", folder).stdout
    assert "replaced a\n" in printed
    assert "1 created, 1 replaced, 2 unchanged" in printed
    assert client.get_texture("a").metadata == {"shelf": "3"}


def test_failed_files_are_named_and_the_rest_ingested(run, client, folder):
    (folder / "a.jpg").write_bytes(png(pattern(8)))
    (folder / "broken.png").write_bytes(b"not a picture")
    (folder / os.fsdecode(b"caf\xe9.png")).write_bytes(png(pattern(8)))
    result = run("ingest", folder, folder / "absent", *CHEAP, "--json", status=1)
    assert (json.loads(result.stdout)["created"], json.loads(result.stdout)["failed"]) == (3, 4)
    for cause in ("a.jpg and", "broken:", "no such file", "not UTF-8"):
        assert cause in result.stderr
    assert not client.find_textures(["a"])


def test_ingest_adds_a_feature_but_cannot_change_the_size(run, client, folder):
    run("ingest", folder, *CHEAP)
    run("ingest", folder / "a.png", "--feature", "mrsar")
    assert len(client.search(id="a", feature="mrsar").hits) == 3
    assert "has size 64" in str(run("ingest", folder, "--size", "128", status=1).exception)


def test_search_prints_hits_and_draws_a_sheet(run, client, folder, tmp_path):
    run("ingest", folder, *CHEAP, "--feature", "mrsar")
    run("ingest", folder / "wood", "--metadata", "kind=wood")
    hits = json.loads(run("search", folder / "a.png", "-n", "2", "--json").stdout)["hits"]
    assert (len(hits), hits[0]["id"], hits[0]["distance"]) == (2, "a", 0)

    options = ("--feature", "mrsar@2", "--feature", "lbp-basic", "--where", "kind!=wood|stone")
    table = run("search", "--id", "a", *options, "--sheet", tmp_path / "sheet.png").stdout
    weights = {"mrsar": 2, "lbp-basic": 1}
    expected = [hit for hit in client.search(id="a", feature=weights).hits if not hit.metadata]
    rows = [line.split()[1:] for line in table.splitlines()[2:]]
    assert rows == [[hit.id, f"{hit.distance:.4f}"] for hit in expected]
    assert (
        run("search", "--id", "a", "--feature", "mrsar@2 lbp-basic@1", *options[4:]).stdout == table
    )
    assert Image.open(tmp_path / "sheet.png").width > 256
    assert float(run("compare", folder / "a.png", "--id", "a").stdout) == 0


def test_a_sheet_never_replaces_the_query(run, folder):
    run("ingest", folder, *CHEAP)
    run("search", folder / "a.png", "--sheet", folder / "wood" / ".." / "a.png", status=2)
    assert (folder / "a.png").read_bytes() == png(pattern(0))


def test_a_condition_is_understood_or_refused(run, folder):
    run("ingest", folder, *CHEAP, "--metadata", "shelf=3")
    assert "wood/oak" in run("search", "--id", "a", "--where", "shelf==3").stdout
    assert "KEY=VALUE" in run("search", "--id", "a", "--where", "shelf=>3", status=2).stderr


def test_a_mistyped_data_folder_is_named_and_not_created(tmp_path):
    result = CliRunner().invoke(app, ["search", "--id", "a", "--data", str(tmp_path / "dta")])
    assert f"no texsim data in {tmp_path / 'dta'}" in str(result.exception)
    assert not list(tmp_path.iterdir())


def test_a_tilde_in_the_data_folder_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    result = CliRunner().invoke(app, ["list", "--data=~/library"])
    assert str(tmp_path / "library") in str(result.exception)


def test_a_server_is_named_by_host_and_port(server):
    assert "--server is empty" in CliRunner().invoke(app, ["list", "--server", ""]).stderr
    result = CliRunner().invoke(app, ["list", "--server", f"{server.address}/"])
    assert "is not HOST:PORT" in str(result.exception)


def test_the_version_is_the_installed_one():
    assert CliRunner().invoke(app, ["--version"]).stdout == f"texsim {version('texsim')}\n"


def test_metadata_cannot_drive_the_terminal(run, client):
    client.create_collection("lbp-basic", size=64)
    client.add("a", pattern(1), {"note": "\x1b[2J"})
    assert run("list").stdout == "a\tnote=\\x1b[2J\n"


def test_get_saves_the_original_but_never_over_a_file(run, folder, tmp_path):
    run("ingest", folder, *CHEAP)
    run("get", "a", "--save", tmp_path / "copy.png")
    run("get", "b.v2", "--save", tmp_path / "copy.png", status=1)
    assert (tmp_path / "copy.png").read_bytes() == (folder / "a.png").read_bytes()


def test_deleting_a_collection_asks_first(run, client, folder):
    run("ingest", folder, *CHEAP)
    assert "no texture 'nobody'" in run("delete", "nobody", "a", status=1).stderr
    run("collection", "delete", input="n\n", status=1)
    assert client.get_collection().texture_count == 3
    run("collection", "delete", "--yes")
    assert client.collection not in run("collection", "list").stdout


def test_features_lists_names_as_json():
    listed = json.loads(CliRunner().invoke(app, ["features", "--json"]).stdout)
    assert {"sdocs", "sdot", "mrsar", "lbp-basic"} <= {entry["name"] for entry in listed}
    assert "segment" in CliRunner().invoke(app, ["features", "sdocs"]).stdout


def test_without_a_server_the_command_starts_its_own(folder, tmp_path):
    data = {"TEXSIM_DATA": str(tmp_path / "data")}
    assert texsim_json("ingest", folder, *CHEAP, env=data)["created"] == 4
    assert len(texsim_json("search", "--id", "a", env=data)["hits"]) == 3
    failed = texsim("search", "--id", "nobody", env=data)
    assert failed.returncode == 1
    assert failed.stderr == "error: collection 'default' has no texture 'nobody'\n"
