PYTHON ?= python3
BIN = .venv/bin
# --no-compile shortens the install. Python must then cache bytecode on import, or each process recompiles it.
INSTALL = $(BIN)/pip install --quiet --no-compile
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint clean

demo: .venv/demo.stamp
	$(BIN)/cotrack demo

test: .venv/test.stamp
	$(BIN)/pytest -q -n 2 --dist loadfile

lint: .venv/lint.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

clean:
	find cotrack -name '*.nb[ic]' -delete

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/demo.stamp: pyproject.toml | $(BIN)/pip
	$(INSTALL) --only-binary :all: --editable '.[gui]'
	touch $@

.venv/test.stamp .venv/lint.stamp: .venv/%.stamp: pyproject.toml | $(BIN)/pip
	$(INSTALL) --editable '.[cluster,gui]' --group $*
	touch $@
