SUITS := -c 'import sys; sys.exit(not (3, 14) <= sys.version_info[:2] <= (3, 15))'
# 3.14 comes first, because the tests need onnxruntime, which has no build for 3.15.
PYTHON ?= $(shell for each in python3.14 python3 python3.15; do \
	$$each $(SUITS) 2>/dev/null && echo $$each && exit; done; echo python3)
BIN := .venv/bin
LOWEST := .venv-lowest

.PHONY: run test test-lowest check bench rebuild setup

run: .venv/ready
	$(BIN)/streamlit run dashboard.py

test: setup
	$(BIN)/pytest

# The lower end of every range in pyproject.toml, Python's included. On Linux torch takes 5 GB.
test-lowest:
	python3.13 -m venv --clear $(LOWEST)
	$(LOWEST)/bin/pip install --quiet uv
	grep -Ev '^(ruff|mypy|import-linter)=' requirements-dev.txt > $(LOWEST)/tools.txt
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct \
		--editable . -r $(LOWEST)/tools.txt
	$(LOWEST)/bin/pytest $(ONLY)

check: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: setup
	$(BIN)/python -m benchmarks $(ONLY)

rebuild: .venv/ready
	$(BIN)/python -m digitviz.rebuild $(ONLY)

setup: .venv/tools-ready

# Where PIP_FIND_LINKS says where the wheels are, the link in requirements.txt is left out.
.venv/ready: requirements.txt pyproject.toml
	@$(PYTHON) $(SUITS) || { echo "digitviz needs Python 3.14 or 3.15, but $(PYTHON) is $$($(PYTHON) -V 2>&1)." \
		"Install one, then run make again, or name it: make PYTHON=/path/to/python3.14"; exit 1; }
	@$(BIN)/python $(SUITS) 2>/dev/null || rm -rf .venv  # one that another Python made
	$(PYTHON) -m venv .venv
	$(if $(PIP_FIND_LINKS),grep -v '^--find-links',cat) requirements.txt > .venv/requirements.txt
	$(BIN)/pip install --quiet -r .venv/requirements.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@

# The browser tests use the Chromium on PATH. Without one, Playwright fetches its own; failing that, they skip.
.venv/tools-ready: .venv/ready requirements-dev.txt
	$(BIN)/pip install --quiet -r requirements-dev.txt
	command -v chromium || $(BIN)/playwright install chromium || echo "No browser: the browser tests will skip."
	touch $@
