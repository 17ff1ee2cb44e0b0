import json

import numpy as np
import pytest
from typer.testing import CliRunner

from tests.servers import pattern, png
from texsim_cli.main import app
from texsim_features import Picture, decode
from texsim_features.stimuli import KINDS, stimulus


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    for seed in range(12):
        (tmp_path / "in" / f"v1.{seed}.png").write_bytes(png(pattern(seed)))
    return tmp_path / "in"


def stimuli(*arguments):
    return CliRunner().invoke(app, ["stimuli", "--size", "64", *map(str, arguments)])


def test_every_kind_is_written_as_the_library_makes_it(folder, tmp_path):
    assert stimuli(folder, "--to", tmp_path / "out", "--seed", 5).exit_code == 0
    for kind in KINDS:
        expected = stimulus(Picture.open(pattern(3), 64), kind, 5)
        np.testing.assert_array_equal(decode(tmp_path / "out" / kind / "v1.3.png"), expected)


def test_a_second_run_does_not_take_its_own_output_as_input(folder):
    for _ in range(2):
        assert stimuli(folder, "--to", folder, "--kind", "blocked").exit_code == 0
    assert len(list(folder.rglob("*.png"))) == 24


def test_another_image_is_never_overwritten(folder, tmp_path):
    kept = tmp_path / "out" / "original" / "v1.0.png"
    kept.parent.mkdir(parents=True)
    kept.write_bytes(png(pattern(99)))
    result = stimuli(folder, "--to", tmp_path / "out")
    assert result.exit_code == 1
    assert "holds another image" in result.stderr
    assert kept.read_bytes() == png(pattern(99))


def test_a_filter_bank_survives_the_loss_of_phase_but_not_of_power(folder):
    report = json.loads(stimuli(folder, "--feature", "lm:level=0", "--json").stdout)
    (result,) = report["results"]
    assert (report["images"], result["feature"]) == (12, "lm:level=0")
    assert result["survival"]["phase-randomised"] > 0.99
    assert result["survival"]["power-uniformised"] < 0.75


def test_a_damaged_file_is_named_and_the_rest_are_reported(folder):
    (folder / "broken.png").write_bytes(png(pattern(0))[:100])
    result = stimuli(folder, "--feature", "dct")
    assert result.exit_code == 1
    assert "error: broken:" in result.stderr
    assert "of 12 images" in result.stdout


def test_identical_images_give_no_figure(tmp_path):
    for name in "abc":
        (tmp_path / f"{name}.png").write_bytes(png(pattern(0)))
    assert stimuli(tmp_path, "--feature", "dct").stdout.count("tied") == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "give --to"),
        (["--kind", "shuffled", "--to", "out"], "no kind 'shuffled'"),
        (["--size", "5", "--to", "out"], "64 to 2048"),
        (["--feature", "gabor", "--to", "out"], "unknown feature"),
        (["--feature", "dct", "--to", "out"], "needs 3 to 5,000 images, not 1"),
    ],
)
def test_a_bad_request_is_refused_before_anything_is_written(folder, monkeypatch, options, message):
    monkeypatch.chdir(folder)
    result = stimuli("v1.0.png", *options)
    assert result.exit_code != 0
    assert message in result.stderr + str(result.exception)
    assert not (folder / "out").exists()
