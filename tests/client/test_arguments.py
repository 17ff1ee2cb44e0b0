import numpy as np
import pytest

from texsim_client import InvalidArgument, Item, SuppliedFeature


@pytest.fixture
def line(client):
    client.create_collection(supplied=[SuppliedFeature("v", "euclidean", np.int32(1))])
    client.ingest(
        Item(f"t{n}", metadata={"half": str(n // 3)}, vectors={"v": [n]}) for n in range(6)
    )
    return client


def test_numpy_scalars_and_arrays_stand_for_plain_values(line):
    hits = line.search(id=np.str_("t0"), n=np.int64(2), where={"half": np.array(["1"])}).hits
    assert [hit.id for hit in hits] == ["t3", "t4"]


def test_a_number_where_text_belongs_is_named(line):
    with pytest.raises(InvalidArgument, match="'half' in `where` must be a string, not 1"):
        line.search(id="t0", where={"half": 1})
    with pytest.raises(InvalidArgument, match="an id must be a string, not 0"):
        line.search(id=0)


def test_one_value_stands_for_a_list_of_one(line, tmp_path):
    line.create_truth("halves", metadata_key="half")
    assert list(line.evaluate("halves", n=np.int64(2)).results[0].g) == [2]
    with pytest.raises(FileNotFoundError, match=r"absent\.csv"):
        line.evaluate("halves", outside=str(tmp_path / "absent.csv"))
