import re

from PIL import Image

from tests.servers import texsim


def test_the_demo_runs_by_itself_and_leaves_the_users_data_alone(tmp_path):
    theirs = {"TEXSIM_DATA": str(tmp_path / "data"), "TEXSIM_WRITE_KEYS": "k" * 20}
    done = texsim("demo", "--sheet", "hits.png", env=theirs, cwd=tmp_path, timeout=600)
    assert done.returncode == 0, done.stderr
    for expected in ("family=knit", "synthetic", "lbp-basic", "texsim ingest"):
        assert expected in done.stdout
    assert "by the default ranker, look:" in done.stdout
    assert re.search(r"perceptual +the same pattern in any colour", done.stdout)
    assert [path.name for path in tmp_path.iterdir()] == ["hits.png"]
    assert Image.open(tmp_path / "hits.png").width > 256


def test_the_demo_goes_on_when_a_default_feature_has_no_weights(tmp_path):
    done = texsim("demo", env={"TEXSIM_BACKBONE": str(tmp_path)}, cwd=tmp_path, timeout=600)
    assert done.returncode == 0, done.stderr
    assert "TEXSIM_BACKBONE" in done.stderr
    assert "goes on without look" in done.stderr
    assert "by the default ranker, perceptual:" in done.stdout
    assert "family=knit" in done.stdout
