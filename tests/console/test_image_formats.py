"""Every kind of file, through the command line, the client and the console's upload."""

import numpy as np
from typer.testing import CliRunner

from tests.features.image_files import FILES, LOSSLESS, LOSSY, on_byte_scale
from texsim_cli.main import app
from texsim_features.decoding import decode, suffix_of
from texsim_features.thumbnails import thumbnail

CUT_SHORT = FILES["jpeg rgb"][:2000] + b"\xff\xd9"


def test_a_stored_file_that_would_be_refused_today_breaks_nothing(client, monkeypatch):
    client.create_collection("colour", size=64)
    client.add("whole", FILES["jpeg rgb"])
    with monkeypatch.context() as lenient:
        lenient.setattr("texsim_features.reading.formats.jpeg.StoredImage", bytes)
        client.add("cut short", CUT_SHORT)
    client.wait(client.update_collection(add="lbp-basic"))
    for region in (None, (0, 0, 0.5, 0.5)):
        hits = client.search(id="cut short", region=region, feature="lbp-basic").hits
        assert [hit.id for hit in hits] == ["whole"]
    assert decode(client.get_image("cut short", thumbnail=True)).shape == (256, 256, 3)


def test_every_interface_takes_every_format(server, client, api, tmp_path):
    client.create_collection("colour", size=64)
    for name, content in {**FILES, "cut short": CUT_SHORT}.items():
        (tmp_path / f"{name}{suffix_of(content).upper()}").write_bytes(content)
    target = ["--server", server.address, "--collection", client.collection]
    result = CliRunner().invoke(app, ["ingest", str(tmp_path), *target])
    assert f"{len(FILES)} created, 1 failed" in result.stdout
    assert "cut short: the JPEG file is truncated" in result.stderr
    assert "truncated" in api.put("texture?id=bad", content=CUT_SHORT).text

    for name, (content, clean) in (LOSSLESS | LOSSY).items():
        assert api.put("texture", params={"id": f"sent/{name}"}, content=bytes(content)).is_success
        assert client.compare(bytes(content), clean) < 2, name
        for id in (name, f"sent/{name}"):
            shown = decode(client.get_image(id, thumbnail=True))
            assert np.abs(on_byte_scale(shown) - decode(thumbnail(clean))).mean() < 4, id
