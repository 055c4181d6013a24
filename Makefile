# Each target sets up what it needs in .venv. `make help` lists them.

PYTHON ?= python3
VENV ?= .venv
SEED ?= 0
RUN ?= runs/demo-$(SEED)
# On Linux, TORCH=cpu takes torch's small CPU build in place of the CUDA build of several GB.
TORCH ?= default
PINS ?= constraints.txt
# For test-latest: micromamba, mamba or conda, and the newest Python that PettingZoo allows.
CONDA ?= micromamba
LATEST ?= python=3.14

BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --no-compile --constraint $(PINS)
UPGRADE := .venv-latest/bin/python -m pip install --quiet --no-compile --prefer-binary --upgrade
PYTEST_ALL := pytest --quiet --numprocesses auto --dist loadfile
# The tests closest to the kernels. Numba checks no array bounds unless it is told to.
KERNEL_TESTS := tests/rules tests/agents/test_bots.py tests/training/test_moves_observation.py \
	tests/env/test_batch.py tests/env/test_observations.py tests/env/test_versus.py \
	tests/env/test_game_batch.py tests/env/test_history_observation.py tests/agents/test_turns.py \
	tests/agents/test_drivers.py tests/training/test_plane_policy.py

# With --no-compile, only the modules in use get compiled, on first import. Let Python keep them.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help demo setup lint format pins
.PHONY: test test-bounds test-notebook test-examples test-install test-firefox test-llm test-hosts test-lowest test-latest

help:
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-14s %s\n", $$1, $$2 }' Makefile

demo: $(VENV)/installed-all ## Train an agent, and score it against two bots
	$(BIN)/skipbo train quick --seed $(SEED) --out "$(RUN)" $$(test -d "$(RUN)" && echo --resume)
	$(BIN)/skipbo eval "$(RUN)" random --games 2000 --seed 1
	$(BIN)/skipbo eval "$(RUN)" greedy --games 2000 --seed 1
	@echo
	@echo "Your agent is in $(RUN). Run '. $(BIN)/activate', then try:"
	@echo "  skipbo play $(RUN)"
	@echo "  skipbo benchmark $(RUN)"
	@echo "  skipbo train selfplay --out runs/selfplay"

setup: $(VENV)/installed-dev ## Install the project and its tools, at the pinned versions

test: setup ## Run the tests
	$(BIN)/$(PYTEST_ALL)

lint: setup ## Check style, types and the layers
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	$(BIN)/mypy

format: setup ## Format the code
	$(BIN)/ruff check --select I --fix
	$(BIN)/ruff format

test-bounds: setup ## Run the kernels' tests with array bounds checked
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest --quiet $(KERNEL_TESTS)

test-notebook: setup ## Run the example notebook
	$(BIN)/pytest --quiet -m notebook tests/docs

test-install: setup ## Install from a wheel, an sdist and a git URL, and use the result
	$(BIN)/pytest --quiet -m install tests/install

test-examples: $(VENV)/examples ## Try other libraries: Tianshou, TorchRL, OpenEnv and more
	PYTHONPATH=$(VENV)/examples $(BIN)/pytest --quiet -m examples tests/examples tests/text

test-firefox: setup ## Play one game at the browser table in Firefox
	$(BIN)/pytest --quiet -m firefox tests/play

test-llm: $(VENV)/model-server ## Download a small language model, serve it and let it play
	PYTHONPATH=$(VENV)/model-server $(BIN)/python tests/text/real_model.py

test-hosts: setup ## Run a cluster in network namespaces, and cut a worker off (Linux)
	$(BIN)/python tests/scaling/across_hosts.py

test-lowest: .venv-lowest/pins.txt ## Run the tests on the lowest versions that we allow
	$(MAKE) test VENV=.venv-lowest PINS=$<

# Numba is upgraded past our bound on purpose: a pass says that the bound may be raised.
test-latest: ## Run the tests on the newest Python from conda-forge, with the newest libraries
	test -d .venv-latest || \
	  $(CONDA) create --yes --quiet --prefix ./.venv-latest --override-channels --channel conda-forge $(LATEST) pip
	$(UPGRADE) --upgrade-strategy eager --editable ".[dev]"
	$(UPGRADE) numba
	.venv-latest/bin/python --version
	.venv-latest/bin/python -m pip freeze --exclude-editable > .venv-latest/versions.txt
	.venv-latest/bin/python -m $(PYTEST_ALL)

pins: setup ## Write the versions in .venv to constraints.txt
	{ echo "# The versions that make installs and CI tests. Written by 'make pins'."; \
	  $(BIN)/python -m pip freeze --exclude-editable | sed 's/+.*//'; } > constraints.txt
	touch $(VENV)/installed-*

.venv-lowest/pins.txt: pyproject.toml
	mkdir -p $(@D)
	grep -oE '[a-z0-9-]+>=[0-9.]+' $< | sed 's/>=/==/' | sort -u > $@

# In a folder of their own, so that their versions constrain none of ours.
$(VENV)/examples: train/examples/requirements.txt
$(VENV)/model-server: tests/text/requirements.txt
$(VENV)/examples $(VENV)/model-server: | setup
	rm -rf $@
	$(BIN)/python -m pip install --quiet --no-compile --no-deps --target $@ --requirement $^

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
	  { echo "This needs Python 3.11 or later. Name one: make PYTHON=python3.12 $(MAKECMDGOALS)"; exit 1; }
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

$(VENV)/installed-%: pyproject.toml $(PINS) | $(BIN)/python
	@echo "Installing into $(VENV). This takes a minute or more, once."
ifeq ($(TORCH),cpu)
	$(PIP) --no-deps torch --index-url https://download.pytorch.org/whl/cpu
else ifeq ($(shell uname),Linux)
	@echo "With no NVIDIA GPU, 'make $(MAKECMDGOALS) TORCH=cpu' saves a download of several GB."
endif
	$(PIP) --editable ".[$*]"
	@touch $@
