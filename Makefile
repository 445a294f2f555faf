PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: faults install demo test lint bench contracts lock

install: $(INSTALLED)

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

$(INSTALLED): pyproject.toml requirements.lock | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --requirements requirements.lock --editable .
	$(BIN)/python -m compileall -q libs services
	touch $@

demo: install
	$(BIN)/greenroom demo

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(BIN)/pytest -q -m "not long"

# Adds a rolling restart and an outage of Kafka.
faults: install
	$(BIN)/pytest -q tests/faults

bench: install
	$(BIN)/python -m benchmarks.replay

contracts: install
	$(BIN)/python -m tests.contracts

.PHONY: contracts-baseline contracts-node

contracts-baseline: install
	$(BIN)/python -m tests.contracts --baseline

contracts-node:
	contracts/check.sh

lock: | $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--group dev --output-file requirements.lock pyproject.toml
