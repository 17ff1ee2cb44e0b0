PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
PROTOS ?= $(wildcard proto/texsim/v1/*.proto)

.PHONY: demo test lint stubs cluster

demo: .venv/installed
	$(BIN)/texsim demo

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

stubs:
	$(BIN)/python -m grpc_tools.protoc --proto_path=proto --python_out=proto \
		--plugin=$(BIN)/protoc-gen-mypy --mypy_out=quiet:proto $(PROTOS)

cluster: .venv/installed-dev
	$(BIN)/python deploy/local_cluster.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	touch $@ .venv/installed
