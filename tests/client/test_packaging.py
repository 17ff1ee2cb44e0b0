import ast
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import distribution
from pathlib import Path

import pytest
from grpc_tools import protoc
from packaging.requirements import Requirement

from tests.servers import local_server, pattern
from texsim_client import Client, Item, SuppliedFeature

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
    helping = "from texsim_cli.main import app; app(['--help'], standalone_mode=False)"
    assert not modules_loaded_by(helping) & {"numpy", "grpc", "pydantic"}


def test_a_search_on_a_data_folder_loads_no_other_service(tmp_path):
    with local_server(tmp_path) as server, Client(server.address) as client:
        client.create_collection(supplied=[SuppliedFeature("v", "euclidean", 1)])
        client.ingest(Item(str(n), vectors={"v": [n]}) for n in range(2))
    arguments = ["search", "--id", "0", "--data", str(tmp_path)]
    loaded = modules_loaded_by(
        f"from texsim_cli.main import app; app({arguments}, standalone_mode=False)"
    )
    assert "texsim_server" in loaded
    assert not loaded & {"starlette", "uvicorn", "texsim_evaluation", "skimage", "matplotlib"}


@pytest.mark.parametrize("ranker", ["look", "look perceptual colour"])
def test_a_search_by_id_loads_nothing_that_reads_images(ranker, tmp_path):
    with local_server(tmp_path) as server, Client(server.address) as client:
        client.create_collection()
        client.ingest(Item(str(n), pattern(n, 64)) for n in range(2))
    arguments = ["search", "--id", "0", "--feature", ranker, "--data", str(tmp_path)]
    loaded = modules_loaded_by(
        f"from texsim_cli.main import app; app({arguments}, standalone_mode=False)"
    )
    assert "texsim_server" in loaded
    assert not loaded & {"cv2", "PIL", "imagecodecs", "numba", "scipy", "onnxruntime", "faiss"}


def imports_in(folder):
    imported = set()
    for file in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                imported.add(node.module)
            elif isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
    return imported


def packages_imported_in(folder):
    return {name.partition(".")[0] for name in imports_in(folder)}


@pytest.mark.parametrize("layer", LAYERS[1:])
def test_imports_point_down_the_layers(layer):
    above = {f"texsim_{name}" for name in LAYERS[: LAYERS.index(layer)]}
    assert not packages_imported_in(layer) & above


def test_the_server_does_not_import_the_client():
    assert "texsim_client" not in packages_imported_in("server")


def test_the_console_imports_the_gateway_and_nothing_beneath_it():
    own = {name for name in imports_in("server/texsim_server/console") if "texsim_" in name}
    allowed = ("console.", "api.gateway", "serving.access", "serving.addresses", "rpc.listener")
    assert not [name for name in own if not name.removeprefix("texsim_server.").startswith(allowed)]


def project(folder):
    return tomllib.loads((ROOT / folder / "pyproject.toml").read_text())["project"]


def test_the_client_has_the_version_and_the_bounds_of_the_whole():
    assert project("client")["version"] == project(".")["version"]
    assert set(project("client")["dependencies"]) <= set(project(".")["dependencies"])


def link_dependencies(requirements, site):
    """Put these installed distributions, and what they need, in the folder `site`."""
    for requirement in map(Requirement, requirements):
        if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
            installed = distribution(requirement.name)
            for file in installed.files:
                if file.locate().exists() and ".." not in file.parts:
                    (site / file).parent.mkdir(parents=True, exist_ok=True)
                    (site / file).symlink_to(file.locate())
            link_dependencies(installed.requires or (), site)


@pytest.mark.parametrize("source", ["{clone}/client", "git+file://{clone}#subdirectory=client"])
def test_the_client_installs_alone_and_is_small(source, server, tmp_path):
    clone, site = tmp_path / "clone", tmp_path / "site"
    for folder in ("client", "proto"):
        shutil.copytree(ROOT / folder, clone / folder, ignore=shutil.ignore_patterns("*.pyc"))
    git = ["git", "-C", clone, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message", "Test"]):
        subprocess.run([*git, *step], check=True, capture_output=True)
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]
    install = ["pip", "install", *offline, "--target", site, source.format(clone=clone)]
    subprocess.run([sys.executable, "-m", *install], check=True, capture_output=True)
    link_dependencies(project("client")["dependencies"], site)

    assert sum(file.stat().st_size for file in site.rglob("*")) < 150e6
    code = f"from texsim_client import Client; print(Client({server.address!r}).list_formats())"
    alone = [sys.executable, "-E", "-S", "-c", code]  # it sees only the folder that it runs in
    assert (
        ".png" in subprocess.run(alone, cwd=site, check=True, capture_output=True, text=True).stdout
    )


def test_the_stubs_match_the_proto_files(tmp_path):
    protos = sorted((ROOT / "proto").rglob("*.proto"))
    standard = Path(protoc.__file__).with_name("_proto")
    options = [f"-I{ROOT / 'proto'}", f"-I{standard}", f"--python_out={tmp_path}"]
    assert protoc.main(["protoc", *options, *map(str, protos)]) == 0
    for proto in protos:
        stub = f"texsim/v1/{proto.stem}_pb2.py"
        assert (tmp_path / stub).read_text() == (ROOT / "proto" / stub).read_text(), "make stubs"
