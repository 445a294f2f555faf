PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= python$(PYTHON_VERSION)
BIN := .venv/bin
CREATED := .venv/created
INSTALLED := .venv/installed

.PHONY: translations faults install demo test lint bench contracts lock

install: $(INSTALLED)

$(CREATED): .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet uv
	touch $@

# A failure may come from the wrong Python, so the next try makes the environment again.
$(INSTALLED): pyproject.toml requirements.lock $(CREATED)
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --requirements requirements.lock --editable . \
		|| { rm $(CREATED); exit 1; }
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
	$(BIN)/pytest -q -m "not long" --numprocesses 2 --dist loadfile

# Adds a rolling restart and an outage of Kafka.
faults: install
	$(BIN)/pytest -q tests/faults

# Options go in BENCH, such as BENCH="--only replays --no-peers".
bench: install
	$(BIN)/python -m benchmarks.speed $(BENCH)

contracts: install
	$(BIN)/python -m tests.contracts

.PHONY: contracts-baseline contracts-node

contracts-baseline: install
	$(BIN)/python -m tests.contracts --baseline

contracts-node:
	contracts/check.sh

# Babel's own header has dates and placeholder names, so a fixed one replaces it.
translations: install
	set -e; work=$$(mktemp -d); trap 'rm -r "$$work"' EXIT; \
	$(BIN)/pybabel -q extract --mapping-file services/console/messages.cfg --no-location --sort-output \
		--output-file "$$work/messages.pot" services/console; \
	for language in de it; do \
		catalogue=services/console/greenroom_console/locales/$$language.po; \
		cp $$catalogue "$$work/updated.po"; \
		$(BIN)/pybabel -q update --input-file "$$work/messages.pot" --output-file "$$work/updated.po" \
			--locale $$language --no-fuzzy-matching --ignore-obsolete --no-wrap; \
		{ printf '%s\n' 'msgid ""' 'msgstr ""' "\"Language: $$language\\n\"" \
			'"Content-Type: text/plain; charset=utf-8\n"' '"Plural-Forms: nplurals=2; plural=(n != 1);\n"' ''; \
			sed '1,/^$$/d;$$d' "$$work/updated.po"; } > $$catalogue; \
	done

lock: $(CREATED)
	$(BIN)/uv pip compile --quiet --universal --python-version $(PYTHON_VERSION) --no-header --no-annotate \
		--group dev --output-file requirements.lock pyproject.toml
