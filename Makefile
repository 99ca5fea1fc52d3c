# The newest Python for which every library has a build. On a later one, pip has to compile OSQP.
PYTHON ?= $(or $(shell command -v python$$(cat .python-version)),python3)
BIN := .venv/bin

.PHONY: run test lint

run: .venv/run.stamp
	$(BIN)/sparsity-explorer $(ARGS)

test: .venv/dev.stamp
	$(BIN)/python -m pytest -n 2 --dist loadfile $(ARGS)

lint: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip: .python-version
	$(PYTHON) -m venv --clear .venv

.venv/run.stamp: requirements.txt pyproject.toml .python-version | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev.stamp: requirements.txt pyproject.toml .python-version | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/run.stamp
