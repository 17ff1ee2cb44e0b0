import csv
import json
import unicodedata
from pathlib import PurePosixPath, PureWindowsPath

from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from tests.features.image_files import saved
from tests.servers import pattern, png
from texsim_cli.exporting import FileNames
from texsim_cli.main import app
from texsim_client import Item, SuppliedFeature

ORDINARY = ["Oak", "wood/pine 2.v3", "wood/écorce/木目", "a"]
AWKWARD = [
    *("../up", "/root", "a/../../up", "C:\\x", "a//b", "dir/", ".hidden", "nul", "dot./x"),
    *("oak", "a.png/b", "@eaDir/c", "METADATA.JSON/x", "é" * 300, "'); DROP TABLE textures; --?"),
]


def export(server, client, folder):
    target = ["--server", server.address, "--collection", client.collection]
    return CliRunner().invoke(app, ["export", str(folder), *target, "--json"])


def test_every_original_comes_back_inside_the_folder(server, client, tmp_path):
    client.create_collection("lbp-basic", size=64)
    images = {id: png(pattern(n)) for n, id in enumerate(ORDINARY + AWKWARD)}
    images["wood/pine 2.v3"] = saved(pattern(1), "JPEG")
    client.ingest(Item(id, image, {"id": id}) for id, image in images.items())
    folder = tmp_path / "deep" / "down" / "out"
    assert set(json.loads(export(server, client, folder).stdout)["renamed"]) == set(AWKWARD)

    listed = json.loads((folder / "metadata.json").read_text("utf-8"))["textures"]
    assert {each["id"]: (folder / each["file"]).read_bytes() for each in listed} == images
    assert all(each["metadata"] == {"id": each["id"]} for each in listed)
    assert all(folder in file.parents for file in tmp_path.rglob("*") if file.is_file())
    assert (folder / "wood/pine 2.v3.jpg").exists()
    assert all((folder / f"{id}.png").exists() for id in ORDINARY if id != "wood/pine 2.v3")

    exported = {each.id: (each.digest, each.metadata) for each in client.list_textures()}
    client.delete_textures(images)
    target = ["--server", server.address, "--collection", client.collection]
    assert CliRunner().invoke(app, ["ingest", str(folder), *target]).exit_code == 0
    assert {each.id: (each.digest, each.metadata) for each in client.list_textures()} == exported


def test_the_spreadsheet_keeps_text_as_text(server, client, tmp_path):
    client.create_collection(supplied=[SuppliedFeature("v", "euclidean", 1)])
    metadata = {"=key": "=1+1", "code": "007", "note": 'two\nlines, "quoted"', "tab": "\t@x"}
    client.ingest([Item("-id", None, metadata, {"v": [1]})])
    assert export(server, client, tmp_path).exit_code == 0
    with (tmp_path / "metadata.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [
            ["id", "file", "metadata.=key", "metadata.code", "metadata.note", "metadata.tab"],
            ["'-id", "", "'=1+1", "'007", metadata["note"], "'\t@x"],
        ]


def test_a_folder_in_use_is_left_alone(server, client, tmp_path):
    client.create_collection("lbp-basic", size=64)
    client.add("a", pattern(0))
    (tmp_path / "a.png").write_text("mine")
    assert "not empty" in str(export(server, client, tmp_path).exception)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a.png", "mine")]


PIECES = ["a", "A", "/", ".", "..", "\\", ":", " ", ".png", "é", "e\u0301", "ß", "SS", "con", "~"]


@settings(max_examples=200)
@given(st.sets(st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join)))
def test_file_names_are_relative_and_distinct_on_any_disk(ids):
    names = FileNames()
    paths = [names.claim(id, ".png") for id in sorted(ids)]
    folded = {PurePosixPath(unicodedata.normalize("NFC", path).casefold()) for path in paths}
    assert len(folded) == len(ids)
    assert not folded & {parent for path in folded for parent in path.parents}
    for path in paths:
        assert PureWindowsPath(path).parts == tuple(path.split("/"))
        assert not PureWindowsPath(path).anchor
        assert not [part for part in path.split("/") if part.startswith(".")]
