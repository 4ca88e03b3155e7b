PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: run test lint

run: .venv/product
	$(BIN)/termsift serve --demo

test: .venv/test
	$(BIN)/termsift compile
	$(BIN)/pytest --numprocesses 3 --dist loadfile

lint: .venv/lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/hadolint Dockerfile
	$(BIN)/check-jsonschema --builtin-schema vendor.compose-spec docker-compose.yml

.venv/product: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	touch $@

.venv/test: .venv/product
	$(INSTALL) --upgrade "pip>=25.1"
	$(INSTALL) --editable ".[parquet,cluster]" --group test
	touch $@

.venv/lint: .venv/test
	$(INSTALL) --group lint
	touch $@
