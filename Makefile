PYTHON ?= python3
UV := .uv/bin/uv
BIN := .venv/bin
# System packages install while Python packages do.
MAKEFLAGS += --jobs=2

.PHONY: demo test lint system

demo: .venv/base-installed
	$(BIN)/holotype demo

test: lint system
	$(BIN)/pytest

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# The tests drive Chromium, read sidecars back with ExifTool, and emulate a processor without VNNI.
system:
	@scripts/install-test-tools.sh

# Any Python can install uv. It starts outside this directory, where pyenv would fail if it lacked the
# version in .python-version.
$(UV):
	cd / && $(PYTHON) -m venv --clear "$(CURDIR)/.uv"
	.uv/bin/python -m pip install --quiet "uv>=0.14.1"

# uv uses an installed Python of the version in .python-version, or else downloads one.
.venv/pyvenv.cfg: .python-version | $(UV)
	$(UV) venv --quiet --clear .venv

# Unlike pip, uv compiles no bytecode by default. Under PYTHONDONTWRITEBYTECODE, every import would then do so.
.venv/base-installed: pyproject.toml .venv/pyvenv.cfg | $(UV)
	$(UV) pip install --quiet --compile-bytecode --python .venv --editable .
	@touch $@

.venv/dev-installed: pyproject.toml .venv/pyvenv.cfg | $(UV)
	$(UV) pip install --quiet --compile-bytecode --python .venv --editable ".[dev]"
	@touch $@ .venv/base-installed
