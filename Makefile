PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: run test lint

run: .venv/product
	$(BIN)/termsift serve --demo

test: .venv/test
	$(BIN)/termsift compile
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/product: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	touch $@

.venv/test: .venv/product
	$(INSTALL) --upgrade "pip>=25.1"
	$(INSTALL) --editable ".[parquet,cluster]" --group test --group lint
	touch $@
