PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test lint docs examples validation

demo: $(VENV)/.has-all
	$(BIN)/bayesie demo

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
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
