# Every target installs what it needs first. ARGS goes to the target's main command.
PYTHON ?= python3
ARGS ?=

BIN := .venv/bin
NPM := npm --prefix frontend
PIP_INSTALL := -m pip install --quiet --disable-pip-version-check
PACKAGE := pyproject.toml constraints.txt $(wildcard server/opscope/formats/*/*.proto)
RUNTIME := .venv/.runtime
TOOLS := .venv/.tools
FRAMEWORKS := .venv-frameworks/.frameworks
PEERS := .venv-bench/.peers
MODULES := frontend/node_modules/.package-lock.json

.PHONY: run build test lint format test-frontend test-python test-image test-frameworks bench pictures dist constraints bytecode chromium servers
.NOTPARALLEL:

run: $(RUNTIME) build
	$(BIN)/opscope serve $(ARGS)

build: $(MODULES)
	$(NPM) run build

test: lint test-frontend test-python

lint: $(TOOLS) $(MODULES)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(NPM) run lint
	$(NPM) run typecheck

format: $(TOOLS) $(MODULES)
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	$(NPM) run format

test-frontend: $(MODULES)
	$(NPM) test

# One process more than two cores, because many tests wait for a server or a browser.
test-python: $(TOOLS) build bytecode chromium servers
	$(BIN)/pytest --numprocesses 3 --dist loadfile $(ARGS)

test-image: $(TOOLS)
	$(BIN)/pytest --capture no tests/image/check_image.py $(ARGS)

test-frameworks: $(FRAMEWORKS) build
	KERAS_BACKEND=torch .venv-frameworks/bin/pytest tests/frameworks/check_*.py $(ARGS)

bench: $(RUNTIME) $(PEERS) build bytecode
	scripts/install-chromium .venv-bench/bin
	.venv-bench/bin/python -m tests.bench --opscope $(BIN)/opscope $(ARGS)

pictures: $(TOOLS) build chromium
	$(BIN)/python -m scripts.pictures $(ARGS)

dist: $(TOOLS)
	$(BIN)/python -m build

# Keeps the pins that still fit. ARGS=--upgrade renews them all.
constraints: $(TOOLS)
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt $(ARGS)

# As an installation has it. Under PYTHONDONTWRITEBYTECODE, each server and worker would compile again.
bytecode: $(RUNTIME)
	$(BIN)/python -m compileall -q server

chromium: $(TOOLS)
	scripts/install-chromium $(BIN)

servers:
	scripts/install-servers

.venv/pyvenv.cfg .venv-bench/pyvenv.cfg .venv-frameworks/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(@D) || { rm -f $@; false; }

$(RUNTIME): $(PACKAGE) | .venv/pyvenv.cfg
	$(BIN)/python $(PIP_INSTALL) --constraint constraints.txt --editable '.[run]'
	touch $@

$(TOOLS): $(PACKAGE) | .venv/pyvenv.cfg
	$(BIN)/python $(PIP_INSTALL) --constraint constraints.txt --editable '.[dev]'
	touch $(RUNTIME) $@

$(PEERS): tests/bench/requirements.txt | .venv-bench/pyvenv.cfg
	.venv-bench/bin/python $(PIP_INSTALL) --requirement $<
	touch $@

$(FRAMEWORKS): $(PACKAGE) tests/frameworks/requirements.txt | .venv-frameworks/pyvenv.cfg
	.venv-frameworks/bin/python $(PIP_INSTALL) --editable . --requirement tests/frameworks/requirements.txt
	touch $@

$(MODULES): frontend/package-lock.json
	$(NPM) ci --include=dev --no-audit --no-fund
