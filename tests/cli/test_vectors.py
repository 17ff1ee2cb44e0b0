import json

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from typer.testing import CliRunner

from tests.evaluation.files import saved, text, xlsx
from tests.server.quality.synthetic import IDS, POINTS, fill
from texsim_cli.main import app
from texsim_evaluation.errors import InputError
from texsim_evaluation.reading.vectors import read_vectors

ROWS = [[id, *row] for id, row in zip(IDS, POINTS.tolist(), strict=True)]
FILES = {
    "rows.npz": saved(np.savez, embeddings=POINTS, files=IDS, epoch=3),
    "each.npz": saved(np.savez, **dict(zip(IDS, POINTS, strict=True))),
    "bare.csv": text(ROWS),
    "pandas.csv": text([["", 0, 1, 2, 3], *ROWS]),
    "titled.csv": text([["My model"], ["id", *"wxyz"], *ROWS], ";").replace(b".", b","),
    "book.xlsx": xlsx(notes=[["Read me"]], data=[["texture", 1, 2, 3, 4], *ROWS]),
}


def read(tmp_path, name, content, **options):
    (tmp_path / name).write_bytes(content)
    return read_vectors(tmp_path / name, **options)


@pytest.mark.parametrize("name", FILES)
def test_vectors_are_the_same_however_they_are_saved(tmp_path, name):
    ids, vectors = read(tmp_path, name, FILES[name])
    assert ids == IDS
    np.testing.assert_array_equal(vectors, POINTS)


@pytest.mark.parametrize(
    ("name", "content", "options", "cause"),
    [
        ("v.npy", saved(np.save, POINTS), {}, "no ids"),
        ("v.npy", saved(np.save, POINTS), {"ids": IDS[1:]}, "39 ids for 40"),
        ("v.npz", saved(np.savez, v=POINTS, ids=np.array(IDS, object)), {}, "pickled"),
        ("v.npz", saved(np.savez, a=POINTS, b=POINTS, ids=IDS), {}, "'a', 'b' could be meant"),
        ("v.csv", text(POINTS.tolist()), {}, "line 1 starts with no id"),
        ("v.csv", b"x,1,2\ny,3\nz,4,5", {}, "line 2 has 1 values, not 2"),
        ("v.csv", b"x,1,2\ny,NA,3", {}, "'y' has a missing"),
        ("v.csv", b"x,1,oops\ny,2,3", {}, "line 1: 'oops'"),
    ],
    ids=range(8),
)
def test_doubtful_vectors_are_refused(tmp_path, name, content, options, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, name, content, **options)


def test_imported_vectors_are_scored_and_leave_the_textures_as_they_were(server, client, tmp_path):
    before = fill(client).evaluate("people", "good").results
    np.save(tmp_path / "mine.npy", np.vstack([POINTS[::-1], POINTS[:1]]))
    (tmp_path / "ids.txt").write_text("\n".join(f"{n}.png" for n in [*range(40, 0, -1), 99]))

    def add(name, *options):
        files = [str(tmp_path / "mine.npy"), "--ids", str(tmp_path / "ids.txt")]
        target = ["--server", server.address, "--collection", client.collection, "--json"]
        arguments = ["vectors", "add", name, *files, *options, *target]
        return json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)

    with pytest.raises(ValueError, match=r"'99\.png'.*--skip-unknown"):
        add("mine")
    assert len(client.get_collection().features) == 2
    assert add("mine", "--skip-unknown") == {"feature": "mine", "stored": 40, "skipped": 1}
    assert client.evaluate("people", "mine").results[0].g[10] == 1
    with pytest.raises(ValueError, match="--update"):
        add("good", "--skip-unknown")
    assert client.evaluate("people", "good").results == before
    assert client.get_texture("001").metadata.keys() == {"side"}

    add("angle", "--skip-unknown", "--metric", "cosine")
    nearest = np.argsort(cdist(POINTS[:1], POINTS, "cosine")[0])[1:11]
    hits = client.search(id="001", feature="angle").hits
    assert [hit.id for hit in hits] == [IDS[row] for row in nearest]
