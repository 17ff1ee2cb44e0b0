from tests.servers import pattern, png, texsim_json


def test_a_collection_that_needs_no_network_takes_more_files_without_weights(tmp_path):
    library, offline = tmp_path / "library", {"TEXSIM_BACKBONE": str(tmp_path)}
    library.mkdir()
    ingest = ["ingest", library, "--data", tmp_path / "data"]
    (library / "a.png").write_bytes(png(pattern(0)))
    texsim_json(*ingest, "--feature", "colour", env=offline)
    (library / "b.png").write_bytes(png(pattern(1)))
    assert texsim_json(*ingest, env=offline)["created"] == 1
