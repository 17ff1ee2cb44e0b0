"""Whatever is sent, the answer is a result or a named refusal, and never an internal error."""

import math
from contextlib import suppress

import grpc
import numpy as np
import pytest
from google.protobuf.descriptor import FieldDescriptor as Field
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from tests.servers import pattern, png
from texsim import wire
from texsim.v1.textures import Condition, Image, Query, Vector
from texsim_cli.main import app
from texsim_client import Client, InvalidArgument, Item, SuppliedFeature, TexsimError
from texsim_features import Feature, FeatureError, registry

FEATURE = "lbp-basic:level=0"
IDS = ["a/1", "a/2", "a/3", "b/1", "b/2", "b/3"]
TEXT = st.sampled_from([*IDS, "", "kept", "v", "kind", FEATURE, "\0", "|u1", "é" * 600]) | st.text()
FLOATS = st.sampled_from([0.0, 0.5, 1.0, 1e-320, 1e308, math.nan, math.inf]) | st.floats()
INTEGERS = st.integers(-1, 4) | st.integers(-(2**31), 2**31 - 1)
BYTES = st.sampled_from([png(pattern(0, 8)), bytes(16)]) | st.binary(max_size=24)
SCALARS = {
    Field.CPPTYPE_BOOL: st.booleans(),
    Field.CPPTYPE_DOUBLE: FLOATS,
    Field.CPPTYPE_INT32: INTEGERS,
    Field.CPPTYPE_INT64: INTEGERS,
    Field.CPPTYPE_ENUM: INTEGERS,
    Field.CPPTYPE_STRING: TEXT,
}


def fill(client):
    client.create_collection(FEATURE, size=64, supplied=[SuppliedFeature("v", "chi-square", 4)])
    client.ingest(
        Item(id, pattern(n), {"kind": id[0]}, {"v": [n, 1, 0, 2]}) for n, id in enumerate(IDS)
    )
    client.create_truth("kept", folders=True)


@pytest.fixture(scope="module")
def filled(server):
    with Client(server.address, collection="filled") as client:
        fill(client)
        yield client


def messages(descriptor):
    return st.fixed_dictionaries({}, optional={f.name: values(f) for f in descriptor.fields})


def values(field):
    kind = field.message_type
    if kind and kind.GetOptions().map_entry:
        return st.dictionaries(TEXT, values(kind.fields_by_name["value"]), max_size=2)
    one = messages(kind) if kind else SCALARS[field.cpp_type]
    one = BYTES if field.type == Field.TYPE_BYTES else one
    return st.lists(one, max_size=3) if field.is_repeated else one


def send(client, method, content):
    stream = client._channels[0].stream_stream(method.path)(iter([content]))
    try:
        answers = "".join(str(method.response.FromString(answer)) for answer in stream)
    except grpc.RpcError as error:
        answers = f"{error.code().name}: {error.details()}"
    assert not answers.startswith(("INTERNAL", "UNKNOWN")), answers
    assert '"INTERNAL"' not in answers


@pytest.mark.parametrize("name", wire.METHODS)
def test_any_request(client, name):
    method = wire.METHODS[name]
    fill(client)
    fields = method.request.DESCRIPTOR.fields_by_name
    own = "name" if name in ("UpdateCollection", "GetCollection") else "collection"

    @settings(max_examples=40 if "options" in fields or name == "Ingest" else 8)
    @given(messages(method.request.DESCRIPTOR), st.binary(min_size=1, max_size=12))
    def check(message, noise):
        message |= {own: client.collection} if own in fields else {}
        content = method.request(**message).SerializeToString()
        send(client, method, content)
        send(client, method, content + noise)

    check()
    client.delete_collection()


SETTINGS = st.tuples(
    st.sampled_from(["level", "textons", "angles", "segment", "radius", ""]),
    st.sampled_from(["=", " = ", "==", ""]),
    st.sampled_from(["1", "20", "-0", "1e1", "nan", "٣", "1_0", "9" * 5000, "multi"]) | st.text(),
).map("".join)


@settings(max_examples=200)
@given(st.sampled_from(registry.names()) | st.text(), st.lists(SETTINGS, max_size=3))
def test_any_feature_spec(name, parameters):
    with suppress(FeatureError):
        feature = Feature.parse(f"{name}:{','.join(parameters)}")
        assert Feature.parse(feature.spec).chosen == feature.chosen


@settings(max_examples=100)
@given(
    st.lists(st.floats(width=32) | st.sampled_from([0, 1]), max_size=4),
    st.lists(INTEGERS, max_size=4),
    st.sampled_from([4, 4, 4, 0, -4]),
)
def test_any_vector(filled, numbers, indices, length):
    vector = Vector(np.array(numbers, "<f4").tobytes(), length, np.array(indices, "<i4").tobytes())
    with suppress(InvalidArgument):
        hits = filled.search(vector=vector, feature="v").hits
        assert len(hits) == len(IDS)
        assert all(math.isfinite(hit.distance) for hit in hits)


@settings(max_examples=100)
@given(
    st.lists(st.integers(0, 5), min_size=1, max_size=4),
    st.sampled_from(["|u1", "|b1", ">u2", "<i8", "<u8", "<f2", ">f4", "<f8", "<c8", "|O", "|S1"]),
    st.data(),
)
def test_any_raw_pixels(filled, shape, dtype, data):
    size = math.prod(shape) * np.dtype(dtype).itemsize
    image = Image(data.draw(st.binary(min_size=size, max_size=size)), shape, dtype)
    with suppress(InvalidArgument):
        assert np.isfinite(filled.extract(Query(image))).all()


@given(st.lists(st.builds(Condition, TEXT, st.lists(TEXT | st.just("a")), st.booleans())))
def test_any_conditions(filled, conditions):
    def holds(id, condition):
        return (condition.key == "kind" and id[0] in condition.values) != condition.negate

    with suppress(InvalidArgument):
        hits = filled.search(vector=[1, 1, 1, 1], feature="v", where=conditions).hits
        expected = {id for id in IDS if all(holds(id, each) for each in conditions)}
        assert {hit.id for hit in hits} == expected


WORDS = st.sampled_from(["kind", "v", FEATURE, "=", "!=", ",", "|", ":", "0.5", "nan", "\udcff"])
OPTIONS = st.sampled_from(["--where", "--feature", "--region", "--collection", "--id"])


@given(OPTIONS, st.lists(WORDS | st.text(max_size=2), max_size=7).map("".join))
def test_any_option_of_the_search_command(server, filled, option, text):
    command = ["search", "--server", server.address, "--collection", "filled", "--id", "a/1"]
    error = CliRunner().invoke(app, [*command, f"{option}={text}"]).exception
    assert isinstance(error, SystemExit | ValueError | TexsimError | None)
    assert type(error) is not TexsimError
