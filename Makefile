PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
FOLDERS := api base cli configs corpus features frontend fusion hmm htk neural pipeline recipe recipes recogniser report scoring

.PHONY: demo test lint types bench scoreboard

demo: $(VENV)/.installed
	$(BIN)/avfuse run demo

test: $(VENV)/.installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy finds packages by folder name, so it gets a tree of links laid out as they are installed.
types: $(VENV)/.installed-dev
	mkdir -p build/types/avfuse
	for folder in $(FOLDERS); do ln -sfn ../../../$$folder build/types/avfuse/$$folder; done
	MYPYPATH=build/types $(BIN)/mypy -p avfuse

bench: $(VENV)/.installed-dev
	$(BIN)/python -m pip install --quiet --editable '.[bench]'
	$(BIN)/python benchmarks/run.py $(PARTS)

scoreboard: $(VENV)/.installed
	$(BIN)/python benchmarks/scoreboard/run.py $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.installed-dev: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ $(VENV)/.installed
