PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint pins requirements

# make run ARGS="--https --port 8443"
run: .venv/installed
	@$(BIN)/python manage.py serve $(ARGS)

# make test ARGS="tests/jobs -x"
test: .venv/installed-dev
	$(BIN)/python -m pytest -n auto --dist loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/installed-dev node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	SPEECHLAB_DATA=.mypy_cache/data $(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python scripts/check_unused.py
	npx eslint .

pins: .venv/installed-dev
	$(BIN)/python scripts/check_pins.py

# Pin the dependencies again after a change to pyproject.toml.
COMPILE := $(BIN)/uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate
requirements: $(BIN)/pip
	$(BIN)/pip install --quiet uv
	$(COMPILE) -o requirements.txt
	$(COMPILE) --extra s3 --extra dev -c requirements.txt -o requirements-dev.txt

# Older Macs lack wheels for the newest Pythons.
TOO_NEW := import platform, sys; mac, _, chip = platform.mac_ver(); \
  newest = 13 if chip == "x86_64" else 14 if mac.startswith("13.") else 99; \
  sys.exit(sys.version_info[:2] > (3, newest) and f"On this Mac, SpeechLab needs Python 3.11 to 3.{newest}: make run PYTHON=python3.13" or 0)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "SpeechLab needs Python 3.11 or later." or 0)'
	@$(PYTHON) -c '$(TOO_NEW)'
	$(PYTHON) -m venv .venv

.venv/installed: requirements.txt pyproject.toml | $(BIN)/pip
	@echo "Installing into .venv, which takes a minute or two the first time."
	$(BIN)/pip install --quiet --no-deps -r requirements.txt -e .
	touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	$(BIN)/pip install --quiet --no-deps -r requirements-dev.txt
	touch $@

node_modules: package.json
	npm install --silent --no-package-lock
	touch $@
