PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: report open-report test lab lint benchmark

report: $(VENV)/installed-test
	$(BIN)/storylab report

open-report: $(VENV)/installed-test
	$(BIN)/storylab report --data open

test: $(VENV)/installed-test
	$(BIN)/pytest -n auto --maxprocesses 4

lab: $(VENV)/installed-test
	$(BIN)/jupyter lab notebooks

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/installed-dev
	$(BIN)/python benchmarks/run.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
