PYTHON ?= python$(shell cat .python-version)
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

.PHONY: demo test test-slow lint export manual reproduce docs lab bench

.venv/installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -e ".[dev]"
	touch $@

demo: .venv/installed
	$(BIN)/superseg demo --overwrite

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python scripts/check_export.py
	$(BIN)/python scripts/manual.py --check

# The tests run side by side, one per core, so each keeps its linear algebra to one thread.
test test-slow: export OMP_NUM_THREADS := 1
test test-slow: export OPENBLAS_NUM_THREADS := 1
test: lint
	$(BIN)/pytest -q -n auto -m "not slow"
	$(BIN)/nbdev-test --flags "$(NB_FLAGS)"

test-slow: .venv/installed
	$(BIN)/pytest -q -m slow

export: .venv/installed
	$(BIN)/nbdev-export

manual: .venv/installed
	$(BIN)/python scripts/reproduce.py --only
	$(BIN)/python scripts/manual.py

reproduce: .venv/installed
	$(BIN)/python scripts/reproduce.py $(ARGS)

docs: .venv/installed
	scripts/build_docs

lab: .venv/installed
	$(BIN)/python -m pip install --quiet -e ".[lab]"
	$(BIN)/jupyter lab nbs/tutorials

bench: .venv/installed
	$(BIN)/python -m pip install --quiet -e ".[bench]"
	$(BIN)/python benchmarks/run.py $(ARGS)
