import errno
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import unicodedata
from pathlib import Path
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from tests.servers import pattern, png
from tests.trust.waiting import until
from texsim_cli.folders.applying import apply_plan
from texsim_cli.folders.planning import Policy, make_plan
from texsim_cli.folders.walking import survey
from texsim_cli.main import app
from texsim_client import Not

CHEAP = ("--feature", "lbp-basic", "--size", "64")


def image(seed):
    return png(pattern(seed))


def fill(folder, seeds):
    for name, seed in seeds.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(image(seed))
    return folder


@pytest.fixture
def run(server, client):
    def invoke(*arguments, status=0):
        target = ["--server", server.address, "--collection", client.collection]
        result = CliRunner().invoke(app, [*map(str, arguments), *target])
        assert result.exit_code == status, (result.output, result.exception)
        return result

    return invoke


@pytest.fixture
def ingest(run):
    """The ids under each outcome but `unchanged`, and under `gone` and `out_of_reach`."""

    def invoke(*arguments, status=0):
        report = json.loads(run("ingest", *arguments, *CHEAP, "--json", status=status).stdout)
        outcomes = {key: report[key] for key in ("gone", "out_of_reach") if report[key]}
        for result in report["results"]:
            if result["outcome"] != "unchanged":
                outcomes.setdefault(result["outcome"], []).append(result["id"])
        return {outcome: " ".join(sorted(ids)) for outcome, ids in outcomes.items()}

    return invoke


@pytest.fixture
def wood(tmp_path, ingest, client):
    """Ingested, with each texture tagged by its first id."""
    folder = fill(tmp_path / "wood", {"01.png": 1, "02.png": 2, "old/03.png": 3, "old/04.png": 4})
    ingest(folder)
    for id in client.sources():
        client.merge_metadata(id, {"was": id})
    return folder


@pytest.fixture
def stone(tmp_path):
    return fill(tmp_path / "stone", {"01.png": 11, "05.png": 15})


def tags(client):
    return {texture.id: texture.metadata.get("was") for texture in client.list_textures()}


def test_another_folder_never_overwrites_unasked(run, ingest, client, wood, stone):
    for path in (stone, stone / "01.png"):
        error = run("ingest", path, status=1).stderr
        assert all(part in error for part in (str(wood / "01.png"), "--prefix", "--replace"))
    assert (client.get_image("01"), tags(client)["01"]) == (image(1), "01")
    assert ingest(stone, "--prefix", "stone/") == {"created": "stone/01 stone/05"}

    assert ingest(stone, "--replace") == {"replaced": "01"}
    assert (client.get_image("01"), tags(client)["01"]) == (image(11), None)
    assert ingest(wood, status=1) == {"failed": "01"}


def test_a_texture_added_after_the_plan_was_made_is_not_overwritten(client, wood, stone):
    plan = make_plan(client, survey([stone]), Policy(lambda file: {}))
    client.add("05", image(50))
    apply_plan(client, plan, lambda *progress: None)
    assert [step.action for step in plan.steps] == ["failed", "failed"]
    assert client.get_image("05") == image(50)


def test_an_edit_replaces_however_the_file_is_reached(ingest, client, wood, tmp_path, monkeypatch):
    (tmp_path / "link").symlink_to(wood)
    monkeypatch.chdir(wood)
    for seed, path in enumerate([wood, tmp_path / "link", ".", "01.png"], 20):
        fill(wood, {"01.png": seed})
        assert ingest(path) == {"replaced": "01"}
    assert tags(client)["01"] == "01"


def test_an_edit_that_keeps_size_and_time_is_noticed(ingest, wood):
    file = wood / "01.png"
    file.write_bytes(image(1).ljust(50_000))
    ingest(wood)
    before = file.stat()
    file.write_bytes(image(9).ljust(50_000))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert ingest(wood) == {"replaced": "01"}


def test_unchanged_files_are_not_opened(ingest, wood):
    (wood / "01.png").touch()
    opened, is_listening = [], True

    def listen(event, arguments):
        if is_listening and event == "open" and str(arguments[0]).startswith(str(wood)):
            opened.append(Path(arguments[0]).name)

    sys.addaudithook(listen)
    assert (ingest(wood), ingest(wood)) == ({}, {})
    assert ingest(wood, "--metadata", "shelf=3") == {"updated": "01 02 old/03 old/04"}
    is_listening = False
    assert opened == ["01.png"]


def test_gone_files_are_named_and_pruned_only_when_asked(run, ingest, client, wood, stone):
    ingest(stone, "--prefix", "stone/")
    client.add("by hand", image(30))
    (wood / "02.png").unlink()
    (stone / "05.png").unlink()
    assert "1 texture (02). Remove with --prune" in run("ingest", wood).stdout
    assert "would delete 02\n" in run("ingest", wood, "--prune", "--dry-run").stdout
    assert ingest(wood / "01.png", "--prune") == {}
    assert ingest(wood, "--prune") == {"deleted": "02"}
    assert set(tags(client)) == {"01", "old/03", "old/04", "stone/01", "stone/05", "by hand"}


def test_what_is_only_left_out_is_not_pruned(ingest, wood):
    fill(wood, {"scan.dat": 7, ".secret.png": 8})
    ingest(wood / "scan.dat", wood / ".secret.png")
    for options in (["--exclude", "old"], ["--include", "01.*"], []):
        assert ingest(wood, "--prune", *options) == {}


def test_an_empty_or_unmounted_folder_prunes_nothing(run, ingest, client, wood, stone, tmp_path):
    (wood / "old").rename(tmp_path / "disk")
    (wood / "old").mkdir()
    assert ingest(wood, "--prune") == {"out_of_reach": "old/03 old/04"}
    (wood / "old").rmdir()
    (wood / "old").symlink_to(tmp_path / "nowhere")
    assert ingest(wood, "--prune") == {"out_of_reach": "old/03 old/04"}

    shutil.rmtree(wood)
    run("ingest", wood, "--prune", status=1)
    wood.mkdir()
    assert "nothing was pruned" in str(run("ingest", wood, "--prune", status=1).exception)
    run("ingest", wood, stone / "05.png", "--prune")
    assert len(tags(client)) == 5


def test_a_renamed_file_keeps_its_metadata_and_is_not_sent(ingest, client, wood, monkeypatch):
    (wood / "old").rename(wood / "new")
    (wood / "02.png").rename(wood / "03.png")
    (wood / "01.png").rename(wood / "02.png")
    monkeypatch.delattr(Path, "read_bytes")
    assert ingest(wood, "--prune") == {"renamed": "02 03 new/03 new/04"}
    assert tags(client) == {"02": "01", "03": "02", "new/03": "old/03", "new/04": "old/04"}
    assert ingest(wood) == {}


def move(folder, *names):
    for old, new in zip(names[::2], names[1::2], strict=True):
        (folder / f"{old}.png").rename(folder / f"{new}.png")


def test_swapped_files_keep_their_own_metadata(ingest, client, wood):
    move(wood, "01", "spare", "02", "01", "spare", "02")
    assert ingest(wood, "--prune", "--metadata", "shelf=3")["renamed"] == "01 02"
    assert tags(client) == {"01": "02", "02": "01", "old/03": "old/03", "old/04": "old/04"}
    assert ingest(wood) == {}


def test_a_swap_that_was_interrupted_is_finished_by_the_next_run(ingest, client, wood):
    move(wood, "01", "spare", "02", "01", "spare", "02")
    plan = make_plan(client, survey([wood]), Policy(lambda file: {}))
    plan.steps.clear()
    apply_plan(client, plan, lambda *progress: None)
    assert ingest(wood, "--prune") == {"renamed": "01 02"}
    assert (tags(client)["01"], tags(client)["02"]) == ("02", "01")


def test_metadata_follows_files_renumbered_to_make_room(ingest, client, wood):
    move(wood, "02", "03", "01", "02")
    fill(wood, {"01.png": 9})
    assert ingest(wood, "--prune") == {"created": "01", "renamed": "02 03"}
    assert [tags(client)[id] for id in ("01", "02", "03")] == [None, "01", "02"]


def test_metadata_follows_files_renumbered_to_close_a_gap(ingest, client, wood):
    move(wood, "02", "01", "old/03", "02")
    aside = ingest(wood)["gone"]
    assert tags(client) == {aside: "01", "01": "02", "02": "old/03", "old/04": "old/04"}
    assert ingest(wood, "--prune") == {"deleted": aside}


def test_a_file_renamed_and_edited_is_a_new_texture(ingest, wood):
    (wood / "01.png").unlink()
    fill(wood, {"oak.png": 9})
    assert ingest(wood) == {"created": "oak", "gone": "01"}


@pytest.mark.parametrize("rival", ["stone/05.png", "wood/05.jpg"])
def test_a_texture_is_not_pruned_while_its_renamed_file_fails(ingest, wood, tmp_path, rival):
    ingest(fill(tmp_path, {rival: 15}) / rival)
    move(wood, "01", "05")
    assert ingest(wood, "--prune", status=1) == {"failed": "05", "out_of_reach": "01"}


def on_another_machine(monkeypatch):
    monkeypatch.setattr(socket, "gethostname", lambda: "another")


def on_another_disk(monkeypatch):
    disk = os.statvfs(".")
    other = SimpleNamespace(**{name: getattr(disk, name) for name in dir(disk) if name[:2] == "f_"})
    other.f_fsid += 1
    monkeypatch.setattr(os, "statvfs", lambda path: other)


@pytest.mark.parametrize("elsewhere", [on_another_machine, on_another_disk])
def test_the_same_path_elsewhere_is_another_folder(ingest, client, wood, monkeypatch, elsewhere):
    elsewhere(monkeypatch)
    shutil.rmtree(wood)
    fill(wood, {"01.png": 11, "05.png": 15})
    assert ingest(wood, "--prune", status=1) == {"failed": "01", "created": "05"}
    assert ingest(wood, "--prune", status=1) == {"failed": "01"}
    assert client.get_image("01") == image(1)


@pytest.mark.parametrize("elsewhere", [on_another_machine, on_another_disk])
def test_the_same_files_seen_from_elsewhere_are_one_folder(ingest, wood, monkeypatch, elsewhere):
    elsewhere(monkeypatch)
    (wood / "01.png").write_bytes(image(9)[:100])
    assert ingest(wood, status=1) == {"failed": "01"}
    fill(wood, {"01.png": 9})
    assert ingest(wood) == {"replaced": "01"}


def test_a_mount_point_with_no_image_prunes_nothing(ingest, wood):
    shutil.rmtree(wood / "old")
    (wood / "old/share").mkdir(parents=True)
    (wood / "old/NOT MOUNTED.txt").touch()
    assert ingest(wood, "--prune") == {"out_of_reach": "old/03 old/04"}


def test_a_share_that_has_gone_away_is_a_problem_and_no_crash(wood, monkeypatch):
    def disconnected(path, **options):
        raise OSError(errno.ESTALE, "Stale file handle")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "stat", disconnected)
        found = survey([wood])
    assert (found.problems, found.folders) == ({str(wood): "cannot read it: Stale file handle"}, {})


def test_a_subfolder_under_its_prefix_is_part_of_its_parent(ingest, client, wood):
    fill(wood, {"old/03.png": 9})
    assert ingest(wood / "old", "--prefix", "old/") == {"replaced": "old/03"}
    move(wood, "old/04", "04")
    assert ingest(wood, "--prune") == {"renamed": "04"}
    assert (tags(client)["old/03"], tags(client)["04"]) == ("old/03", "old/04")


def test_a_prefix_does_not_make_a_parents_file_own_a_subfolders(ingest, client, wood):
    fill(wood, {"03.png": 9})
    assert ingest(wood / "03.png", "--prefix", "old/", status=1) == {"failed": "old/03"}


def test_each_prefix_of_one_folder_is_kept_in_step_alone(ingest, client, wood):
    ingest(wood, "--prefix", "copy/")
    move(wood, "01", "oak")
    assert ingest(wood, "--prune") == {"renamed": "oak"}
    assert ingest(wood, "--prune", "--prefix", "copy/") == {"renamed": "copy/oak"}
    assert tags(client)["oak"] == "01"


def test_a_copy_kept_before_an_edit_does_not_take_the_metadata(ingest, client, wood):
    (wood / "02.png").unlink()
    fill(wood, {"01 backup.png": 1, "01.png": 9})
    assert ingest(wood) == {"created": "01 backup", "replaced": "01", "gone": "02"}
    assert (tags(client)["01"], tags(client)["01 backup"]) == ("01", None)


def test_a_moved_folder_is_the_same_folder(ingest, client, wood, tmp_path):
    fill(wood, {"05.png": 5})
    ingest(wood)
    moved = fill(wood.rename(tmp_path / "mounted"), {"01.png": 9})
    (moved / "02.png").unlink()
    assert ingest(moved) == {"replaced": "01", "gone": "02"}
    assert ingest(moved, "--prune") == {"deleted": "02"}
    assert tags(client)["01"] == "01"


def test_a_copy_of_a_folder_is_another_folder(ingest, client, wood, tmp_path):
    copy = fill(shutil.copytree(wood, tmp_path / "copy"), {"01.png": 9})
    assert ingest(copy, status=1) == {"failed": "01"}
    assert ingest(copy, "--replace") == {"replaced": "01"}
    assert tags(client)["01"] == "01"


def test_a_folder_does_not_inherit_from_one_that_has_gone(ingest, wood, stone):
    shutil.rmtree(wood)
    fill(stone, {"02.png": 2})
    assert ingest(stone, "--prune", status=1) == {"failed": "01", "created": "05"}


def test_textures_without_a_source_join_the_folder_they_match(ingest, client, stone, tmp_path):
    client.create_collection("lbp-basic", size=64)
    for number in (1, 2, 3):
        client.add(f"0{number}", image(number), {"was": "stored"})
    assert ingest(stone / "01.png", status=1) == {"failed": "01"}
    wood = fill(tmp_path / "wood", {"01.png": 9, "02.png": 2, "03.png": 3})
    assert ingest(wood) == {"replaced": "01"}
    (wood / "03.png").unlink()
    assert ingest(wood, "--prune") == {"deleted": "03"}
    assert tags(client) == {"01": "stored", "02": "stored"}


def test_a_dry_run_changes_nothing(ingest, client, wood, tmp_path):
    fill(wood, {"01.png": 9, "06.png": 6})
    (wood / "02.png").rename(wood / "07.png")
    (wood / "old/03.png").unlink()
    before = list(client.list_textures())
    plan = ingest(wood, "--prune", "--dry-run")
    assert list(client.list_textures()) == before
    assert plan == {"created": "06", "replaced": "01", "renamed": "07", "deleted": "old/03"}
    assert ingest(wood, "--prune") == plan

    arguments = ["ingest", str(wood), "--dry-run", "--data", str(tmp_path / "new")]
    assert "would create 06" in CliRunner().invoke(app, arguments).stdout
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("options", "ids"),
    [
        (["--include", "*.jpg"], "b old/c"),
        (["--include", "**/*.jpg", "--exclude", "old/"], "b"),
        (["--include", "old/*", "--include", "a.*"], "a old/c old/deep/d"),
        (["--exclude", "deep", "--exclude", "B.*"], "a old/c"),
    ],
)
def test_patterns_choose_the_files(ingest, tmp_path, options, ids):
    fill(tmp_path, {"a.png": 1, "b.JPG": 2, "old/c.jpg": 3, "old/deep/d.png": 4})
    assert ingest(tmp_path, *options) == {"created": ids}


def test_nas_and_bin_folders_are_skipped_and_named(run, client, tmp_path):
    names = ["@eaDir", "#recycle", "$RECYCLE.BIN", "__MACOSX"]
    fill(tmp_path, {"a.png": 1, **{f"x/{name}/a.png": 2 for name in names}})
    fill(tmp_path, {f"{n}.ext{n % 6}": 1 for n in range(12)})
    os.mkfifo(tmp_path / "pipe.png")
    printed = run("ingest", tmp_path, *CHEAP).stdout
    assert all(name in printed for name in names)
    assert list(tags(client)) == ["a"]


def test_both_forms_of_an_accent_are_one_name(ingest, client, tmp_path):
    decomposed = unicodedata.normalize("NFD", "chêne")
    fill(tmp_path, {f"{decomposed}.png": 1})
    options = ("--include", "chêne*", "--metadata", f"essence={decomposed}")
    assert ingest(tmp_path, *options) == {"created": "chêne"}
    (tmp_path / f"{decomposed}.png").rename(tmp_path / "chêne.png")
    assert ingest(tmp_path, *options, "--prune") == {}
    assert client.get_texture(decomposed).metadata == {"essence": "chêne"}


def test_a_material_is_searched_once_by_its_colour_map(run, ingest, client, tmp_path):
    fill(tmp_path, {"Wood049_2K_Color.png": 1, "plain_rough.png": 2, "query.png": 3})
    ingest(tmp_path)
    fill(tmp_path, {"Wood049_2K_NormalGL.png": 4, "tiles_diff_1k.png": 5, "tiles_disp_1k.png": 6})
    assert "4 files are the maps of 2 PBR materials" in run("ingest", tmp_path).stdout
    assert client.get_texture("Wood049_2K_Color").metadata == {
        "material": "Wood049",
        "map": "colour",
    }
    hits = json.loads(run("search", "--id", "query", "--materials", "--json").stdout)["hits"]
    assert {hit["id"] for hit in hits} == {"Wood049_2K_Color", "tiles_diff_1k", "plain_rough"}

    client.merge_metadata("Wood049_2K_Color", {"material": "oak"})
    for name in ("diff", "disp"):
        (tmp_path / f"tiles_{name}_1k.png").rename(tmp_path / f"slate_{name}_1k.png")
    assert ingest(tmp_path) == {"renamed": "slate_diff_1k slate_disp_1k"}
    hits = client.search(
        id="query", where={"material": ["oak", "slate"], "map": Not("colour")}
    ).hits
    assert [hit.id for hit in hits] == ["slate_disp_1k"]
    assert client.get_texture("Wood049_2K_Color").metadata["material"] == "oak"


def test_an_export_brings_its_metadata_from_any_depth(run, ingest, client, wood, tmp_path):
    client.merge_metadata("01", {"tags": ["oak", "matt"]})
    run("export", tmp_path / "all" / "copy")
    (tmp_path / "all" / "metadata.json").write_text('{"another": "program"}')
    ingest(tmp_path / "all")
    assert client.get_texture("copy/01").metadata == {"was": "01", "tags": ["oak", "matt"]}

    listing = tmp_path / "all" / "copy" / "metadata.json"
    listing.write_bytes(listing.read_bytes()[:-20])
    assert ingest(tmp_path / "all", status=1) == {"failed": str(listing)}


def test_watching_keeps_the_collection_in_step(server, client, wood):
    target = ["--server", server.address, "--collection", client.collection]
    command = [sys.executable, "-m", "texsim_cli", "ingest", wood, "--watch", "--prune", *target]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watcher:
        try:
            assert "4 unchanged" in watcher.stdout.readline()
            fill(wood, {"new/05.png": 5})
            (wood / "01.png").rename(wood / "oak.png")
            shutil.rmtree(wood / "old")
            until(lambda: tags(client) == {"oak": "01", "02": "02", "new/05": None})
        finally:
            watcher.send_signal(signal.SIGINT)
    assert watcher.returncode == 0
