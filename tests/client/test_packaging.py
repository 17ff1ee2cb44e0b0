import ast
import subprocess
import sys
from pathlib import Path

import pytest
from grpc_tools import protoc

ROOT = Path(__file__).parents[2]
LAYERS = ["cli", "server", "client", "evaluation", "indexes", "features"]


def modules_loaded_by(statement):
    code = f"import sys; {statement}; print(*sys.modules)"
    listed = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, check=True, text=True
    )
    return {name.partition(".")[0] for name in listed.stdout.split()}


def test_the_client_needs_only_grpc_and_protobuf():
    assert not modules_loaded_by("import texsim_client") & {"numpy", "pydantic", "texsim_features"}


def test_help_loads_nothing_heavy():
    assert not modules_loaded_by("import texsim_cli.main") & {"numpy", "grpc", "pydantic"}


@pytest.mark.parametrize("layer", LAYERS[1:])
def test_imports_point_down_the_layers(layer):
    imported = set()
    for file in (ROOT / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                imported.add(node.module.partition(".")[0])
            elif isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
    assert not imported & {f"texsim_{above}" for above in LAYERS[: LAYERS.index(layer)]}


def test_the_stubs_match_the_proto_files(tmp_path):
    protos = sorted((ROOT / "proto").rglob("*.proto"))
    standard = Path(protoc.__file__).with_name("_proto")
    options = [f"-I{ROOT / 'proto'}", f"-I{standard}", f"--python_out={tmp_path}"]
    assert protoc.main(["protoc", *options, *map(str, protos)]) == 0
    for proto in protos:
        stub = f"texsim/v1/{proto.stem}_pb2.py"
        assert (tmp_path / stub).read_text() == (ROOT / "proto" / stub).read_text(), "make stubs"
