PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

define make_environment
@test -x $(BIN)/python || $(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("bayesie needs Python 3.11 or later, but $(PYTHON) is %d.%d. Install a newer one and name it, as in: make demo PYTHON=python3.12" % sys.version_info[:2])'
test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
endef

.PHONY: demo demo-lowest test lint docs messages examples validation

demo: $(VENV)/.has-all
	$(BIN)/bayesie demo

# The demo and the readers' tests, with the lowest versions that pyproject.toml allows.
demo-lowest:
	$(make_environment)
	$(BIN)/python .ci/lowest.py > $(VENV)/lowest.txt
	$(BIN)/python -m pip install --quiet --requirement $(VENV)/lowest.txt --editable . pytest
	$(BIN)/bayesie demo --out $(VENV)/demo
	$(BIN)/pytest -q tests/test_read_data.py tests/test_labels_and_codes.py

test: $(VENV)/.has-dev
	$(BIN)/pytest -n 2 --dist worksteal $(TESTS)

lint: $(VENV)/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.has-dev
	$(BIN)/python docs/generate.py
	$(BIN)/mkdocs build

# Add CODE=fr to start a catalogue.
messages: $(VENV)/.has-dev
	$(BIN)/python .ci/messages.py $(CODE)

examples: $(VENV)/.has-all
	rm -rf reports/exports priors/exports*
	$(BIN)/bayesie demo --out reports/exports
	rm -r reports/exports/exports-inputs
	cp bayesie/commands/files/exports_beans_made_up.csv priors/
	$(BIN)/bayesie priors fit priors/exports_beans_made_up.csv --out priors/exports.json --note "The beans are made up."

# The peers need an older Matplotlib, so they get an environment of their own.
validation:
	$(MAKE) VENV=.venv-benchmarks .venv-benchmarks/.has-benchmarks
	.venv-benchmarks/bin/python benchmarks/validate.py $(PARTS)

$(VENV)/.has-%: pyproject.toml
	$(make_environment)
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
